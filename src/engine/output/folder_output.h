#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/output/companion.h"
#include "engine/output/data_set.h"
#include "engine/output/encoding.h"
#include "engine/output/file_columns.h"
#include "engine/output/file_names.h"
#include "engine/output/output.h"
#include "engine/output/partition_files.h"
#include "io/folder_target.h"

namespace decant {

/// A data set: docs/folders.md says what each option may do to one.
class FolderOutput final : public Output {
 public:
  enum class Mode : uint8_t { kNew, kAppend, kReplacePartitions, kReplaceAll, kInPlace };
  static Mode mode_of(const WriteOptions& options, const RunOptions& run);

  FolderOutput(const std::string& path, const Inputs& inputs, const WriteOptions& options,
               const RunOptions& run);

  /// A path such as its files will have.
  [[nodiscard]] std::string sample_path() const;

  // For other machines that write the files.
  [[nodiscard]] const FileKind& kind() const { return kind_; }
  [[nodiscard]] const EarlierColumns& earlier_columns() const { return earlier_columns_; }
  [[nodiscard]] std::string scratch_path() const { return folder_->scratch_path(); }
  /// Makes the one `pour` that follows add these, which lie at their paths in a scratch folder.
  void adopt(std::vector<DataFile> files) { adopted_ = std::move(files); }

  [[nodiscard]] const Format& format() const override { return kind_.format; }
  [[nodiscard]] bool can_restart() const override { return true; }
  [[nodiscard]] SchemaPtr demanded() const override;
  [[nodiscard]] const std::vector<FoundFile>* replaced() const override;
  [[nodiscard]] PartSize part_size() const override;
  Summary pour(const SchemaPtr& schema, const SchemaPtr& storable,
               OrderedWork::NextPart parts) override;
  void commit() override;

 private:
  [[nodiscard]] DataSet survey(const WriteOptions& options) const;
  [[nodiscard]] FileKind choose_kind(WriteOptions options) const;
  void plan_beside_earlier();
  void plan_replacing(const Inputs& inputs);
  void plan_in_place();
  void follow_earlier_files();
  void follow_hive_files();
  void refuse_unknown_text() const;
  void follow_earlier_schema();
  Summary pour_files(const SchemaPtr& schema, const SchemaPtr& storable,
                     OrderedWork::NextPart parts);
  [[nodiscard]] Holdings removed() const;
  void notify(const std::string& text) const;

  const RunOptions& run_;
  Mode mode_;
  std::vector<FoundFile> compacted_;
  std::unique_ptr<FolderTarget> folder_;
  DataSet earlier_;
  FileKind kind_;
  EarlierColumns earlier_columns_;

  std::vector<DataFile> adopted_;
  std::optional<FileNames> names_;
  std::vector<std::string> added_;
  std::optional<Companion> companion_;
  std::vector<std::string> notices_;
};

}  // namespace decant
