#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/query/query.h"
#include "engine/spread/messages.h"

namespace decant::cluster {

/// One share, on the machine that reads it.
class OpenShare {
 public:
  /// `job` outlives it.
  OpenShare(const Job& job, Task task, ReadOptions read, RunOptions run);

  /// Throws if a file has changed since it was listed, or since any task first looked at it.
  const std::vector<int64_t>& check_stamps();
  /// Whether it is a later portion of a file that cannot be divided.
  [[nodiscard]] bool is_idle() const;
  Query& open();
  /// Opens no file.
  bool may_have_rows();

  [[nodiscard]] const Portion& portion() const { return task_.portion; }
  /// Names the file in an error that lacks one, if the share has only one.
  void locate(Problem& problem) const;

 private:
  const Job& job_;
  Task task_;
  ReadOptions read_;
  RunOptions run_;
  Listed listed_;
  std::vector<FoundFile> files_;
  Sharing sharing_;
  std::optional<Query> query_;
};

/// The same on the driver and in every task.
Purpose purpose_of(const Job& job, const std::vector<FoundFile>& files, const Sharing& sharing);

/// Equal where two plans give a share the same rows and types.
uint64_t fingerprint_of(Query& query);

/// Makes an option's relative path start from the driver's folder.
void anchor(std::string& path, const Job& job);

[[noreturn]] void refuse_changed(const std::string& file);

}  // namespace decant::cluster
