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
#include "engine/output/folder_plan.h"
#include "engine/output/output.h"
#include "engine/output/partition_files.h"
#include "io/folder_target.h"

namespace decant {

/// Writes the files of a data set, and commits them as its plan allows.
class FolderOutput final : public Output {
 public:
  FolderOutput(const std::string& path, const Inputs& inputs, const WriteOptions& options,
               const RunOptions& run);

  /// A path such as its files will have.
  [[nodiscard]] std::string sample_path() const;

  // For other machines that write the files.
  [[nodiscard]] const FileKind& kind() const { return plan_.kind; }
  [[nodiscard]] const EarlierColumns& earlier_columns() const { return plan_.earlier_columns; }
  [[nodiscard]] std::string scratch_path() const { return folder_->scratch_path(); }
  /// Makes the one `pour` that follows add these, which lie at their paths in a scratch folder.
  void adopt(std::vector<DataFile> files) { adopted_ = std::move(files); }

  [[nodiscard]] const Format& format() const override { return plan_.kind.format; }
  [[nodiscard]] bool can_restart() const override { return true; }
  [[nodiscard]] SchemaPtr demanded() const override;
  [[nodiscard]] const std::vector<FoundFile>* replaced() const override;
  [[nodiscard]] PartSize part_size() const override;
  Summary pour(const SchemaPtr& schema, const SchemaPtr& storable,
               OrderedWork::NextPart parts) override;
  void commit() override;

 private:
  Summary pour_files(const SchemaPtr& schema, const SchemaPtr& storable,
                     OrderedWork::NextPart parts);
  [[nodiscard]] Holdings removed() const;
  void notify(const std::string& text) const;

  const RunOptions& run_;
  std::unique_ptr<FolderTarget> folder_;
  FolderPlan plan_;

  std::vector<DataFile> adopted_;
  std::optional<FileNames> names_;
  std::vector<std::string> added_;
  std::optional<Companion> companion_;
  std::vector<std::string> notices_;
};

}  // namespace decant
