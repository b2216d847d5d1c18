#include "engine/spread/share_output.h"

#include <arrow/filesystem/filesystem.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <utility>

#include "core/check.h"
#include "engine/output/delta_output.h"
#include "engine/output/file_demands.h"
#include "engine/output/partitioner.h"
#include "engine/part_around.h"
#include "engine/spread/task.h"
#include "io/store.h"
#include "io/target.h"
#include "io/upload.h"

namespace decant::cluster {
namespace {

/// It is there for as long as the job runs.
std::string marker_of(const std::string& scratch) { return joined_path(scratch, "open"); }

/// If so, a worker takes each part all the way to a chunk, which saves a quarter of the time.
bool makes_one_file(const WriteOptions& options) {
  return options.partition_by.empty() && !options.max_file_size;
}

FileKind kind_of(const Job& job, const Destination& destination, WriteOptions options) {
  options.to = destination.to;
  options.compression = destination.compression;
  options.serde = destination.serde;
  options.schema = destination.schema;
  options.append = false;
  anchor(options.schema, job);
  anchor(options.avro_schema, job);
  FileKind kind({}, std::move(options));
  kind.compression = destination.codec;
  kind.extension = destination.extension;
  return kind;
}

}  // namespace

std::unique_ptr<FolderOutput> open_folder(const std::string& path, const Inputs& inputs,
                                          const WriteOptions& write, const RunOptions& run) {
  if (write.in_place) throw Error("--in-place is not for many machines", "write to another folder");
  if (path.empty() || path == "-") throw Error("many machines need a folder to write to");
  if (names_delta_table(path, write)) {
    throw Error(Problem{.reason = "decant writes a Delta Lake table only from one machine",
                        .hint = "write a folder of Parquet files, or use decant.convert",
                        .file = path});
  }
  auto output = std::make_unique<FolderOutput>(path, inputs, write, run);
  refuse_among_inputs("the output", path, output->sample_path(), inputs);
  return output;
}

Destination destination_of(const FolderOutput& output, const std::string& path) {
  const FileKind& kind = output.kind();
  return {.name = path,
          .to = kind.options.to,
          .compression = kind.options.compression,
          .serde = kind.options.serde,
          .schema = kind.options.schema,
          .codec = kind.compression,
          .extension = kind.extension,
          .earlier = output.earlier_columns()};
}

void open_scratch(const std::string& scratch, const std::string& output) {
  if (!is_url(scratch)) {
    if (::mkdir(scratch.c_str(), 0777) != 0) fail_system("cannot create", scratch);
    copy_permissions(output, scratch);
  }
  Target(marker_of(scratch), /*overwrite=*/false).commit();
}

void close_scratch(const std::string& scratch, const RunOptions& run) {
  try {
    if (is_url(scratch)) {
      if (!find_entry(scratch)) return;
      const StorePath place(scratch);
      return check(place.store->DeleteDir(place.path));
    }
    // An attempt that still runs then deletes what it writes.
    std::filesystem::remove(marker_of(scratch));
    std::filesystem::remove_all(scratch);
  } catch (const std::exception&) {
    if (!run.on_notice) return;
    run.on_notice(scratch +
                  " is left over, and may be deleted: " + current_error().problem().reason);
  }
}

SchemaPtr with_timed_dates(const arrow::Schema& schema) {
  return arrow::schema(dates_as_timestamps(arrow::struct_(schema.fields()))->fields(),
                       schema.metadata());
}

ShareOutput::ShareOutput(const Job& job, const WriteOptions& write, const RunOptions& run)
    : destination_(job.destination.value()),  // NOLINT(bugprone-unchecked-optional-access)
      run_(run),
      kind_(kind_of(job, destination_, write)),
      folder_(joined_path(destination_.scratch, random_name())),
      spool_(is_url(folder_) ? FolderTarget::open(folder_, {}) : nullptr),
      stage_(spool_ ? spool_->stage() : folder_),
      written_{.has_timed_dates = job.has_timed_dates} {
  require_scratch();
}

ShareOutput::~ShareOutput() {
  if (is_committed_ || spool_) return;
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
  // Only if this attempt has outlived the job, and made the folder anew.
  ::rmdir(destination_.scratch.c_str());
}

void ShareOutput::require_scratch() const {
  if (find_entry(marker_of(destination_.scratch))) return;
  throw Error(Problem{.reason = "a task does not find the folder that the driver made for it",
                      .hint = "all machines must see the output's folder at the same path",
                      .file = destination_.scratch});
}

SchemaPtr ShareOutput::demanded() const { return demanded_of_table(kind_); }

PartSize ShareOutput::part_size() const {
  const Budget budget(run_);
  return makes_one_file(kind_.options) ? kind_.chunk_size(budget) : partitioner_part_size(budget);
}

Summary ShareOutput::pour(const SchemaPtr& schema, const SchemaPtr& storable,
                          OrderedWork::NextPart parts) {
  written_.has_timed_dates |= !storable->Equals(*schema);
  return pour_as_demanded(kind_, schema,
                          written_.has_timed_dates ? with_timed_dates(*schema) : schema,
                          std::move(parts), std::bind_front(&ShareOutput::pour_files, this));
}

Summary ShareOutput::pour_files(const SchemaPtr& schema, const SchemaPtr& storable,
                                OrderedWork::NextPart parts) {
  if (needs_no_partition(kind_, *schema, parts, run_)) return {};
  const FileColumns columns(schema, storable, kind_.options.partition_by, destination_.earlier);
  PartitionFiles files(
      {.kind = kind_,
       .schema = columns.schema(),
       .storable = columns.storable(),
       .stage = stage_,
       .name = destination_.name,
       .path_of = [this](const std::string& partition,
                         int64_t count) { return joined_path(partition, file_name(kind_, count)); },
       .run = run_});
  if (makes_one_file(kind_.options)) {
    files.pour(with_batches_changed(std::move(parts), [&](const BatchPtr& batch) {
      return arrow::RecordBatch::Make(columns.schema(), batch->num_rows(),
                                      columns.arrange(*batch)->column_data());
    }));
  } else {
    write_partitions(std::move(parts), columns, kind_, Budget(run_), files);
  }
  written_.files = files.written();
  return {.rows = files.rows()};
}

void ShareOutput::commit() {
  for (DataFile& file : written_.files) {
    const std::string staged = joined_path(stage_, file.path);
    file.path = joined_path(folder_, file.path);
    if (!spool_) continue;
    require_scratch();
    upload(*open_source(staged, /*single_pass=*/false), file.path);
  }
  require_scratch();
  is_committed_ = true;
}

}  // namespace decant::cluster
