#include "engine/output/delta_output.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "core/check.h"
#include "core/strings.h"
#include "engine/output/delta_files.h"
#include "engine/output/delta_partitions.h"
#include "engine/output/folder_plan.h"
#include "engine/output/partition_notices.h"
#include "engine/output/partitioner.h"
#include "formats/delta/checkpoint_writer.h"
#include "formats/delta/commit.h"
#include "formats/delta/stored_columns.h"
#include "formats/delta/writer_features.h"
#include "io/folder.h"
#include "io/store.h"
#include "io/target.h"
#include "values/column_parser.h"

namespace decant {
namespace {

using Mode = FolderMode;
using Kind = delta::Change::Kind;

bool has_log(const std::string& folder) {
  std::error_code ignored;
  return std::filesystem::is_directory(joined_path(folder, delta::kLogFolder), ignored);
}

/// The log would not list it, and so VACUUM would delete it.
void refuse_inside_table(const std::string& path) {
  for (std::string folder = parent_path(resolved_path(path)); !folder.empty();
       folder = parent_path(folder)) {
    if (!has_log(folder)) continue;
    throw Error(Problem{.reason = "the output lies in the Delta table " + folder,
                        .hint = "name the table itself, with --append or --overwrite",
                        .file = path});
  }
}

/// Whether a folder whose log has no version holds only what another decant, running or killed, has
/// moved in for the first one. A new table would hide any other files, and VACUUM delete them.
bool awaits_first_commit(const std::string& folder) {
  const auto is_ours = [](const Entry& entry) {
    const std::string name = last_step(entry.path);
    return entry.is_folder ||
           ::fnmatch("part-*-*-*-4*-*-????????????.parquet", name.c_str(), 0) == 0;
  };
  const std::string log = joined_path(folder, delta::kLogFolder);
  return (!has_log(folder) || list_folder(log, /*with_subfolders=*/false).empty()) &&
         std::ranges::all_of(list_folder(folder, /*with_subfolders=*/true), is_ours);
}

/// The table's own codec, where it names one that decant has.
std::string usual_compression(const delta::Metadata& table) {
  const std::string name = lower(delta::property_text(table, "delta.parquet.compression.codec"));
  if (name == "uncompressed") return "none";
  if (name == "lz4_raw") return "lz4";
  return name == "none" || name == "snappy" || name == "gzip" ? name : "";
}

class DeltaOutput final : public Output {
 public:
  DeltaOutput(const std::string& path, const Inputs& inputs, const WriteOptions& options,
              const RunOptions& run)
      : run_(run),
        mode_(folder_mode(options, run)),
        kind_({}, as_delta(options)),
        folder_(path, delta::kLogFolder),
        reads_table_(std::ranges::any_of(
            inputs, [&](const std::string& input) { return is_same_path(input, path); })) {
    in_file(path, [&] {
      if (!folder_.is_empty()) open_table();
      if (!base_ && mode_ == Mode::kInPlace) throw Error("--in-place needs a table");
      if (keeps_columns()) follow_table();
    });
  }

  [[nodiscard]] const Format& format() const override { return kind_.format; }
  [[nodiscard]] bool can_restart() const override { return true; }
  [[nodiscard]] SchemaPtr demanded() const override { return demanded_; }
  [[nodiscard]] bool extends_demand() const override {
    return demanded_ && kind_.options.merge_schema && mode_ != Mode::kInPlace;
  }
  [[nodiscard]] PartSize part_size() const override { return partitioner_part_size(Budget(run_)); }

  void explain(Problem& problem) const override {
    if (!demanded_) return;
    if (problem.hint.starts_with(kUnknownColumnHint)) {
      problem.reason = "the table has no such column or field";
      problem.hint = extends_demand()
                         ? "text adds no field to a column that holds bytes or float32; convert "
                           "it to Parquet with --schema, and append that"
                         : "--merge-schema adds it, and --select leaves it out";
    } else if (problem.reason == missing_problem({}).reason ||
               problem.reason == no_default_problem({}).reason) {
      problem.reason = "a value is missing, and the table's schema says NOT NULL";
      problem.hint.clear();
    }
  }

  /// A compaction tells the table's readers that no row has changed.
  [[nodiscard]] ReadOptions reading(const ReadOptions& asked) const override {
    if (mode_ != Mode::kInPlace) return asked;
    const Transforms& steps = asked.transforms;
    const bool reshapes = steps.flatten || !steps.explode.empty() || !steps.renames.empty() ||
                          !steps.derives.empty() || !asked.select.empty() || !asked.casts.empty() ||
                          !asked.schema.empty() || !asked.filename_column.empty();
    const bool drops_rows = steps.distinct || !steps.distinct_on.empty() ||
                            !steps.group_by.empty() || !steps.aggregates.empty() ||
                            !asked.where.empty() || asked.limit || !asked.rejects.empty();
    if (reshapes || drops_rows || asked.version) {
      throw Error("--in-place only compacts a Delta table, and sorts it with --sort-by",
                  "to change its rows, name it as input and output, with --overwrite=all");
    }
    // What other writers add meanwhile stays in their files.
    ReadOptions read = asked;
    read.version = base_->version;
    return read;
  }

  Summary pour(const SchemaPtr& schema, const SchemaPtr& storable,
               OrderedWork::NextPart parts) override {
    folder_.restart();
    const SchemaPtr rows = extends_demand() ? delta::with_new_fields(*demanded_, *schema)
                           : demanded_      ? demanded_
                                            : storable;
    layout_ = std::make_unique<delta::TableLayout>(lay_out(rows));
    files_ = write_delta_files({.schema = schema,
                                .extended = extends_demand() ? rows : nullptr,
                                .table = *layout_,
                                .options = kind_.options,
                                .folder = folder_,
                                .run = run_},
                               std::move(parts));
    const bool is_compacted = mode_ == Mode::kInPlace;
    const bool is_typed = !is_compacted || delta::has_original_types(*base_);
    Summary summary{.rows = files_.rows,
                    .columns = rows->num_fields(),
                    .files = std::ssize(files_.adds),
                    .is_folder = true};
    for (delta::FileAction& add : files_.adds) {
      add.data_change = !is_compacted;
      if (is_typed) add.tags.emplace_back(delta::kTypedTag, "true");
      summary.bytes_written += add.size.value_or(0);
    }
    return summary;
  }

  void commit() override {
    const std::optional<PartitionSet> written =
        mode_ == Mode::kReplacePartitions && !layout_->schema.partitions.empty()
            ? std::make_optional<PartitionSet>(layout_->schema, files_.adds)
            : std::nullopt;
    const delta::Change change{
        .kind = change_kind(),
        .base = base_.get(),
        .layout = *layout_,
        .adds = std::move(files_.adds),
        .replaces = [&](const delta::FileAction& file) { return !written || written->has(file); },
        .reads_table = reads_table_};
    if (in_file(folder_.name(), [&] { return delta::is_idle(change); })) {
      return notify("there are no rows, so the table is as it was");
    }
    if (!base_) require_empty_or_table();
    folder_.place(files_.paths);
    const int64_t version = delta::commit(change, folder_);
    if (base_ && base_->protocol.min_reader_version < layout_->protocol.min_reader_version) {
      notify(
          "a timestamp without a zone gave the table the feature timestampNtz, which old "
          "readers and writers lack");
    }
    if (base_ && change.kind == Kind::kOverwrite && change.adds.empty() && !written) {
      notify("there are no rows, so the table is now empty");
    }
    if (files_.oversized > 0) notify(oversized_notice(files_.oversized));
    if (delta::wants_checkpoint(layout_->metadata, version)) try_checkpoint(version);
  }

 private:
  static WriteOptions as_delta(WriteOptions options) {
    if (options.max_file_size.value_or(1) < 1) throw Error("--max-file-size must be at least 1");
    options.to = "delta";
    options.verify |= options.in_place;
    return options;
  }

  void notify(const std::string& text) const {
    if (run_.on_notice) run_.on_notice(text);
  }

  [[nodiscard]] bool keeps_columns() const { return base_ && mode_ != Mode::kReplaceAll; }

  [[nodiscard]] Kind change_kind() const {
    switch (mode_) {
      case Mode::kNew: return Kind::kCreate;
      case Mode::kAppend: return Kind::kAppend;
      case Mode::kInPlace: return Kind::kCompact;
      default: return Kind::kOverwrite;
    }
  }

  /// In this order, since another writer makes the log before anything else.
  void require_empty_or_table() const {
    if (folder_.is_empty() || folder_.has_log()) return;
    throw Error(Problem{.reason = "the folder is not empty, and is no Delta table",
                        .hint = "write to a new folder",
                        .file = folder_.name()});
  }

  void load_base() {
    std::optional<delta::Snapshot> latest = delta::load_snapshot(folder_.name());
    if (latest) base_ = std::make_unique<delta::Snapshot>(std::move(*latest));
  }

  void open_table() {
    require_empty_or_table();
    load_base();
    if (!base_ && awaits_first_commit(folder_.name())) return;
    if (!base_) load_base();  // It may have come just now.
    if (!base_) {
      throw Error("the folder is not empty, and its Delta log has no version",
                  "write to a new folder");
    }
    if (mode_ == Mode::kNew) {
      throw Error(
          Problem{.reason = "the table exists",
                  .hint = "--append adds rows, --overwrite replaces the partitions written, and "
                          "--overwrite=all the rows and the columns",
                  .cause = std::errc::file_exists});
    }
    delta::require_writable(*base_);
    if (change_kind() == Kind::kOverwrite &&
        delta::is_enabled(base_->metadata, "delta.appendOnly")) {
      throw Error("the table has the feature 'appendOnly', so no row may be replaced",
                  "--append adds rows");
    }
    std::string& compression = kind_.options.compression;
    if (compression.empty()) compression = usual_compression(base_->metadata);
  }

  void follow_table() {
    demanded_ = mode_ == Mode::kInPlace ? delta::restored_schema(*base_)
                                        : delta::appendable_schema(base_->schema);
    std::vector<std::string> keys;
    for (const int place : base_->schema.partitions)
      keys.push_back(demanded_->field(place)->name());
    const std::vector<std::string>& asked = kind_.options.partition_by;
    if (asked.empty() || asked == keys) return;
    throw Error(keys.empty() ? "the table is not partitioned"
                             : "the table is partitioned by " + join(keys, ","),
                "leave out --partition-by; --overwrite=all replaces the table's layout too");
  }

  [[nodiscard]] delta::TableLayout lay_out(const SchemaPtr& rows) const {
    if (mode_ == Mode::kInPlace) return delta::TableLayout(*base_);
    if (keeps_columns()) return delta::TableLayout::extending(*base_, *rows);
    const std::vector<std::string>& keys = kind_.options.partition_by;
    std::ignore = FileColumns(rows, rows, keys, {});  // It refuses those that cannot be keys.
    return delta::TableLayout::replacing(base_.get(), *rows, keys);
  }

  /// The rows are committed, so nothing may now make the command fail.
  void try_checkpoint(int64_t version) const {
    try {
      delta::write_checkpoint(folder_.name(), version);
    } catch (const std::exception&) {
      notify(fmt::format("version {} is committed, but has no checkpoint: {}", version,
                         current_error().problem().describe()));
    }
  }

  const RunOptions& run_;
  Mode mode_;
  FileKind kind_;
  LoggedFolder folder_;
  bool reads_table_;
  std::unique_ptr<delta::Snapshot> base_;  // Null for a new table.
  SchemaPtr demanded_;

  std::unique_ptr<delta::TableLayout> layout_;
  DeltaFiles files_;
};

}  // namespace

bool names_delta_table(const std::string& path, const WriteOptions& options) {
  const bool is_on_disk = path != "-" && !is_url(path);
  const bool is_table = is_on_disk && has_log(path);
  if (is_on_disk && !is_table) refuse_inside_table(path);
  const Format* const format = options.to.empty()
                                   ? FileName(path.substr(0, path.find_last_not_of('/') + 1)).format
                                   : &format_named(options.to);
  const bool is_named = format == &format_named("delta");
  if (is_table && !is_named && !options.to.empty()) {
    throw Error(Problem{
        .reason =
            fmt::format("this is a Delta table, whose log would not list {} files", format->name),
        .hint = "leave out --to, or write to another folder",
        .file = path});
  }
  if (is_named && path == "-") {
    throw Error("a Delta table is a folder, and cannot be written to standard output",
                "`decant convert INPUT FOLDER --to delta` writes one");
  }
  return is_table || is_named;
}

std::unique_ptr<Output> open_delta_output(const std::string& path, const Inputs& inputs,
                                          const WriteOptions& options, const RunOptions& run) {
  return std::make_unique<DeltaOutput>(path, inputs, options, run);
}

}  // namespace decant
