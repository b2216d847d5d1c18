#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/temporary.h"

namespace decant {

/// A folder on disk whose log says which of its files count, and which any number of programs write
/// at once. Files are written to a stage, moved in under names that nobody else has, and made to
/// count by a log entry that only one writer can create.
class LoggedFolder {
 public:
  /// Refuses a place where two writers could both create one entry. `log` is the log's folder.
  LoggedFolder(std::string path, std::string log);
  LoggedFolder(const LoggedFolder&) = delete;
  LoggedFolder& operator=(const LoggedFolder&) = delete;
  /// Takes back all that no entry made count.
  ~LoggedFolder();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& stage() const { return stage_; }
  /// Whether it has neither a log nor anything else, apart from stages.
  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] bool has_log() const;

  /// Empties the stage.
  void restart() const;
  /// Moves staged files in, after the log's folder, and returns once they would outlast a power
  /// cut.
  void place(std::span<const std::string> paths);
  /// Creates the entry whole, or returns false if one of that name is there.
  bool put_if_absent(const std::string& entry, std::string_view text);

 private:
  void make_folders(const std::string& path);
  /// Calls `create`, which sets `errno` if it fails, with the folders around `path` in place.
  template <class Create>
  bool create_in_folders(const std::string& path, Create create);

  std::string name_;
  std::string log_;
  std::string root_;
  TemporaryFolder work_;
  std::string stage_;
  std::vector<std::string> made_;  // Files and folders that do not count yet, in order.
};

}  // namespace decant
