#include "engine/output/folder_output.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/check.h"
#include "core/strings.h"
#include "engine/output/file_demands.h"
#include "engine/output/partition_notices.h"
#include "engine/output/partitioner.h"
#include "io/folder.h"

namespace decant {
namespace {

std::unique_ptr<FolderTarget> open_folder(const std::string& path, const WriteOptions& options,
                                          const FolderTarget::Notify& notify) {
  if (options.in_place && !find_entry(path).value_or(Entry()).is_folder) {
    throw Error(Problem{.reason = "--in-place needs a folder", .file = path});
  }
  if (options.max_file_size.value_or(1) < 1) throw Error("--max-file-size must be at least 1");
  refuse_inside_logged_table(resolved_path(path));
  return FolderTarget::open(path, notify);
}

}  // namespace

FolderOutput::FolderOutput(const std::string& path, const Inputs& inputs,
                           const WriteOptions& options, const RunOptions& run)
    : run_(run),
      folder_(open_folder(path, options, std::bind_front(&FolderOutput::notify, this))),
      plan_(*folder_, inputs, folder_mode(options, run), options, run) {}

void FolderOutput::notify(const std::string& text) const {
  if (run_.on_notice) run_.on_notice(text);
}

std::string FolderOutput::sample_path() const {
  std::string path = folder_->name();
  for (const std::string& key : plan_.kind.options.partition_by) {
    path = joined_path(path, partition_folder({.name = key}));
  }
  return joined_path(path, file_name(plan_.kind, 0));
}

const std::vector<FoundFile>* FolderOutput::replaced() const {
  return plan_.mode == FolderMode::kInPlace ? &plan_.compacted : nullptr;
}

PartSize FolderOutput::part_size() const { return partitioner_part_size(Budget(run_)); }

SchemaPtr FolderOutput::demanded() const { return demanded_of_table(plan_.kind); }

Summary FolderOutput::pour(const SchemaPtr& schema, const SchemaPtr& storable,
                           OrderedWork::NextPart parts) {
  return pour_as_demanded(plan_.kind, schema, storable, std::move(parts),
                          std::bind_front(&FolderOutput::pour_files, this));
}

Summary FolderOutput::pour_files(const SchemaPtr& schema, const SchemaPtr& storable,
                                 OrderedWork::NextPart parts) {
  folder_->restart();
  notices_.clear();
  const bool keeps_files =
      (plan_.mode == FolderMode::kAppend || plan_.mode == FolderMode::kReplacePartitions) &&
      !plan_.earlier.files().empty();
  const bool is_blank = keeps_files && needs_no_partition(plan_.kind, *schema, parts, run_);
  const FileColumns columns(schema, storable,
                            is_blank ? std::vector<std::string>() : plan_.kind.options.partition_by,
                            plan_.earlier_columns);
  names_.emplace(plan_.kind, columns.keys(),
                 plan_.mode == FolderMode::kReplaceAll ? nullptr : &plan_.earlier,
                 /*follows=*/plan_.mode == FolderMode::kAppend);
  PartitionFiles::Plan plan{.kind = plan_.kind,
                            .schema = columns.schema(),
                            .storable = columns.storable(),
                            .stage = folder_->stage(),
                            .name = folder_->name(),
                            .path_of = std::bind_front(&FileNames::path_of, &*names_),
                            .run = run_};
  std::optional<PartitionFiles> files(plan);
  write_partitions(std::move(parts), columns, plan_.kind, Budget(run_), *files);
  for (const DataFile& file : adopted_) folder_->adopt(file.path, file.bytes, files->adopt(file));

  if (files->rows() == 0 && keeps_files) {
    notices_.emplace_back("there are no rows, so the data set is as it was");
  } else if (files->rows() == 0) {
    if (!plan_.earlier.files().empty()) {
      notices_.push_back(fmt::format("an empty file took the place of {}",
                                     counted(std::ssize(plan_.earlier.files()), "file")));
    }
    if (!columns.keys().empty()) {
      if (plan_.kind.options.schema.empty()) {
        plan.schema = schema;
        plan.storable = storable;
      }
      notices_.emplace_back(
          "there are no rows, so there are no partitions: one empty file has the columns");
    }
    files.emplace(plan).close("");
  }
  added_ = files->paths();
  companion_ = files->companion();
  std::ranges::sort(added_);
  if (files->oversized() > 0) notices_.push_back(oversized_notice(files->oversized()));
  notices_.append_range(partition_notices(added_, columns.keys(), !plan_.kind.format.is_text()));
  return {.rows = files->rows(),
          .columns = schema->num_fields(),
          .bytes_written = files->bytes(),
          .files = std::ssize(added_),
          .is_folder = true};
}

Holdings FolderOutput::removed() const {
  std::set<std::string> written;
  for (const std::string& path : added_) written.insert(parent_path(path));
  const auto is_replaced = [&](std::string folder) {
    while (!folder.empty() && !written.contains(names_->written_folder(folder)))
      folder = parent_path(folder);
    return !folder.empty();
  };
  Holdings removed;
  for (const auto& [path, held] : plan_.earlier.held()) {
    const bool is_folder = held.kind == Held::Kind::kFolder;
    bool goes = plan_.mode == FolderMode::kReplaceAll;
    if (plan_.mode == FolderMode::kInPlace) goes = plan_.earlier.is_removable(path);
    if (plan_.mode == FolderMode::kReplacePartitions)
      goes = is_replaced(is_folder ? path : parent_path(path));
    // Parquet's summary lists the row groups, and a reader that trusts it would miss the new ones.
    if (path == kSuccess || (!goes && path != "_metadata")) continue;
    plan_.earlier.require_removable(path);
    removed.emplace(path, held);
  }
  return removed;
}

void FolderOutput::commit() {
  if (!added_.empty()) {
    FolderChange change{.added = added_, .removed = removed()};
    if (plan_.kind.format.companion != nullptr) {
      FolderCompanion(*folder_, plan_.earlier, plan_.kind.format)
          .settle(companion_, plan_.kind.options, change);
    }
    folder_->commit(change);
  }
  for (const std::string& text : notices_) notify(text);
}

}  // namespace decant
