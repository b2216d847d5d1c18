#pragma once

// What a job may do to a folder, decided before any row is written; see docs/folders.md.

#include <cstdint>
#include <vector>

#include "engine/output/data_set.h"
#include "engine/output/encoding.h"
#include "engine/output/file_columns.h"
#include "io/folder_target.h"

namespace decant {

enum class FolderMode : uint8_t { kNew, kAppend, kReplacePartitions, kReplaceAll, kInPlace };

FolderMode folder_mode(const WriteOptions& options, const RunOptions& run);

class FolderPlan {
  FolderTarget& folder_;

 public:
  /// Throws if the new files would not fit in, or if anything else would be lost.
  FolderPlan(FolderTarget& folder, const Inputs& inputs, FolderMode asked,
             const WriteOptions& options, const RunOptions& run);

  FolderMode mode;  ///< What the one asked for comes to, given what the folder holds.
  DataSet earlier;
  FileKind kind;
  EarlierColumns earlier_columns;
  std::vector<FoundFile> compacted;  ///< By `--in-place`.

 private:
  [[nodiscard]] FileKind choose_kind(WriteOptions options) const;
  void plan_beside_earlier(const RunOptions& run);
  void plan_replacing(const Inputs& inputs);
  void plan_in_place();
  void follow_earlier_files();
  void follow_earlier_schema();
};

}  // namespace decant
