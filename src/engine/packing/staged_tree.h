#pragma once

#include <string>
#include <string_view>

#include "decant/options.h"
#include "io/descriptor.h"
#include "io/work_folder.h"

namespace decant {

/// Files with names from anywhere, on their way into a folder. They are written to a stage, which
/// holds nothing but files and folders, so no name can lead out of it. Only `commit` touches the
/// folder, and it follows no link there.
class StagedTree {
 public:
  StagedTree(const std::string& folder, const RunOptions& run);

  /// Throws unless the name is a relative path without dots for steps, and is not taken.
  void add(std::string_view name, std::string_view contents);
  /// A new folder appears in one step. For one that exists, every name is checked first, and then
  /// each file or new subfolder appears in a step of its own.
  void commit();

 private:
  enum class Pass : bool { kCheck, kMove };

  void make_folders(const std::string& path);
  void merge(Pass pass, const Descriptor& staged, const Descriptor& live, const std::string& inner);
  void require_replaceable(bool is_folder, unsigned live_mode, const std::string& path) const;

  std::string name_;
  std::string root_;
  bool overwrite_;
  TemporaryFolder work_;
  std::string stage_path_;
  Descriptor stage_;
  std::string last_folder_;
};

}  // namespace decant
