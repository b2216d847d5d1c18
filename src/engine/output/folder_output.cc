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
#include "formats/hadoop/header.h"
#include "io/folder.h"
#include "io/source.h"
#include "io/wrapping.h"

namespace decant {
namespace {

/// "out.csv.gz/" is named as a file would be.
std::string own_name(const std::string& path) {
  return path.substr(0, path.find_last_not_of('/') + 1);
}

const Format* named_format(const std::string& path, const WriteOptions& options) {
  return options.to.empty() ? FileName(own_name(path)).format : &format_named(options.to);
}

std::string layout_text(const std::vector<std::string>& keys) {
  return keys.empty() ? "not partitioned" : "partitioned by " + join(keys, ",");
}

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
      mode_(mode_of(options, run)),
      folder_(open_folder(path, options, std::bind_front(&FolderOutput::notify, this))),
      earlier_(survey(options)),
      kind_(choose_kind(options)) {
  if (earlier_.held().empty() && mode_ != Mode::kInPlace) mode_ = Mode::kNew;
  if (mode_ == Mode::kAppend || mode_ == Mode::kReplacePartitions) plan_beside_earlier();
  if (mode_ == Mode::kReplacePartitions || mode_ == Mode::kReplaceAll) plan_replacing(inputs);
  if (mode_ == Mode::kInPlace) plan_in_place();
  const bool is_continued = mode_ == Mode::kInPlace
                                ? options.to.empty()
                                : mode_ == Mode::kAppend || mode_ == Mode::kReplacePartitions;
  if (is_continued) follow_earlier_files();
  if (mode_ == Mode::kAppend || mode_ == Mode::kReplacePartitions) follow_hive_files();
  if (mode_ == Mode::kAppend) refuse_unknown_text();
  if (kind_.format.companion != nullptr) follow_earlier_schema();
  earlier_columns_.partitions = earlier_.partitions_of_whole();
}

FolderOutput::Mode FolderOutput::mode_of(const WriteOptions& options, const RunOptions& run) {
  if (options.append && (options.in_place || run.overwrite_all)) {
    throw Error(fmt::format("--append does not go with {}",
                            options.in_place ? "--in-place" : "--overwrite=all"));
  }
  // With these two, --overwrite is still of use for --rejects.
  if (options.in_place) return Mode::kInPlace;
  if (options.append) return Mode::kAppend;
  if (run.overwrite_all) return Mode::kReplaceAll;
  return run.overwrite ? Mode::kReplacePartitions : Mode::kNew;
}

void FolderOutput::notify(const std::string& text) const {
  if (run_.on_notice) run_.on_notice(text);
}

DataSet FolderOutput::survey(const WriteOptions& options) const {
  if (mode_ == Mode::kNew && !folder_->list(/*with_subfolders=*/false).empty()) {
    throw Error(Problem{.reason = "the folder is not empty",
                        .hint = "--append adds files, --overwrite replaces the partitions written, "
                                "and --overwrite=all the data set",
                        .file = folder_->name(),
                        .cause = std::errc::file_exists});
  }
  return {*folder_, named_format(folder_->name(), options)};
}

FileKind FolderOutput::choose_kind(WriteOptions options) const {
  std::string name = own_name(folder_->name());
  const Format* format = named_format(name, options);
  const bool continues = mode_ == Mode::kAppend || mode_ == Mode::kInPlace;
  if (continues && options.to.empty() && !earlier_.files().empty()) {
    const Format* const held = earlier_.format();
    if (held != format) name.clear();
    format = held;
  }
  if (format == nullptr) format = &format_named("parquet");
  options.to = format->name;
  const std::optional<Codec> codec = earlier_.last_name().codec;
  if (continues && format->is_wrapped() && options.compression.empty() && codec) {
    options.compression = codec_name(*codec);
  }
  if (mode_ == Mode::kInPlace && options.partition_by.empty())
    options.partition_by = earlier_.keys();
  if (!options.avro_schema.empty() && !options.partition_by.empty()) {
    throw Error("--avro-schema does not go with partitions, whose columns are not in the files",
                "--schema gives the columns its types");
  }
  options.verify |= options.in_place;
  options.append = false;  // No file is appended to.
  return {FileName(name).format != nullptr ? name : "", std::move(options)};
}

void FolderOutput::plan_beside_earlier() {
  const std::vector<std::string>& files = earlier_.files();
  const std::vector<std::string>& keys = kind_.options.partition_by;
  if (files.empty()) return;
  const auto refuse = [&](std::string_view theirs, std::string_view ours, std::string_view remedy) {
    throw Error(Problem{
        .reason = fmt::format("the data set is {}, and the new files would be {}", theirs, ours),
        .hint = fmt::format("{} to match it; --overwrite=all deletes it first", remedy),
        .file = folder_->name()});
  };
  if (const Format* const held = earlier_.format(); held != &kind_.format) {
    refuse(held->name, kind_.options.to, fmt::format("use --to {}", held->name));
  }

  const bool is_placeholder =
      files.size() == 1 && !files[0].contains('/') && !keys.empty() &&
      files[0].starts_with("part-") &&
      count_rows({joined_path(folder_->name(), files[0])}, {.limit = 1}) == 0;
  if (is_placeholder) {
    mode_ = Mode::kReplaceAll;
    return;
  }
  if (const std::vector<std::string> held = earlier_.keys(); held != keys) {
    refuse(layout_text(held), layout_text(keys),
           held.empty() ? "leave out --partition-by" : "use --partition-by " + join(held, ","));
  }
  const bool some_stay = mode_ == Mode::kAppend || !keys.empty();
  if (!some_stay || kind_.format.is_text()) return;
  earlier_columns_.schema = earlier_.schema(run_);
  earlier_columns_.untyped = earlier_.untyped_keys();
}

/// Whatever reads the files that are there, by a glob or with options, must read the new ones too.
void FolderOutput::follow_earlier_files() {
  const FileName last = earlier_.last_name();
  if (last.format != nullptr) kind_.extension = last.extension;
  const std::optional<CsvHead> head = earlier_.head();
  if (!head) return;
  if (mode_ != Mode::kInPlace) earlier_columns_.header = head->names;
  const char delimiter = head->dialect.delimiter;
  if (kind_.options.delimiter || delimiter == kind_.format.delimiter) return;
  throw Error(Problem{
      .reason = fmt::format("the data set's delimiter is {}, and the new files would have another",
                            in_quotes({&delimiter, 1})),
      .hint = "--out-delimiter says which to write",
      .file = folder_->name()});
}

/// Hive reads all of a table's files with one SerDe, and their columns by position.
void FolderOutput::follow_hive_files() {
  const bool is_rcfile = kind_.format.name == "rcfile";
  if (!is_rcfile && kind_.format.name != "sequencefile") return;
  const std::vector<std::string>& files = earlier_.files();
  const auto model = std::ranges::find_if(
      files, [&](const std::string& file) { return earlier_.held().at(file).size > 0; });
  if (model == files.end()) return;
  std::string serde;
  try {
    const auto source = open_source(joined_path(folder_->name(), *model), /*single_pass=*/false);
    using Kind = hadoop::Header::Kind;
    hadoop::Header header =
        hadoop::Header::read(*source, is_rcfile ? Kind::kRcFile : Kind::kSequenceFile);
    serde = header.metadata["serialization.lib"];
  } catch (const Error&) {
    return;  // A notice has said so, and the new files may be what mends it.
  }
  if (!serde.empty() && earlier_columns_.schema) {
    earlier_columns_.header = earlier_columns_.schema->field_names();
  }
  if (!is_rcfile || !kind_.options.serde.empty()) return;
  if (serde.empty()) {
    throw Error(Problem{.reason = "the data set's files do not say which SerDe the table has",
                        .hint = "--out-serde text (ColumnarSerDe) or --out-serde binary says it",
                        .file = folder_->name()});
  }
  kind_.options.serde = serde.ends_with(".LazyBinaryColumnarSerDe") ? "binary" : "text";
}

/// Hive's text with a delimiter of its own shows no format, and so is not among the data files.
void FolderOutput::refuse_unknown_text() const {
  const bool is_hive = kind_.format.name == "hive";
  if (is_hive ? kind_.options.delimiter.has_value() : kind_.format.is_text()) return;
  for (const auto& [path, held] : earlier_.held()) {
    const std::string name = last_step(path);
    const bool is_named_so =
        (name.starts_with("000") || name.starts_with("part-")) && FileName(name).format == nullptr;
    if (!is_named_so || held.kind != Held::Kind::kFile || held.size == 0 ||
        !partitions_of(parent_path(path)) || std::ranges::binary_search(earlier_.files(), path)) {
      continue;
    }
    // A compressed file of no rows is not empty.
    const std::string whole = joined_path(folder_->name(), path);
    const bool has_text = in_file(whole, [&] {
      return decompressed(open_source(whole, /*single_pass=*/false), whole)->has_byte_at(0);
    });
    if (!has_text) continue;
    throw Error(
        Problem{.reason = "this file does not show its format, so the new ones might differ",
                .hint = "for Hive's text, give --to hive and --out-delimiter",
                .file = whole});
  }
}

void FolderOutput::follow_earlier_schema() {
  const bool some_stay = mode_ == Mode::kAppend || mode_ == Mode::kReplacePartitions;
  if (some_stay || (mode_ == Mode::kInPlace && earlier_.format() == &kind_.format)) {
    FolderCompanion(*folder_, earlier_, kind_.format).follow(kind_.options, some_stay);
  }
}

void FolderOutput::plan_replacing(const Inputs& inputs) {
  const std::string place = resolved_path(folder_->name());
  for (const FoundFile& file : inputs.empty() ? std::vector<FoundFile>() : find_files(inputs)) {
    if (!lies_in(resolved_path(file.path == "-" ? "/dev/stdin" : file.path), place)) continue;
    throw Error(Problem{.reason = "this input is in the folder to overwrite",
                        .hint = "--in-place compacts a folder",
                        .file = file.path});
  }
  const bool is_flat = kind_.options.partition_by.empty();
  if (mode_ == Mode::kReplacePartitions && !is_flat) return;
  for (const auto& [path, held] : earlier_.held()) earlier_.require_removable(path);
  std::ignore = earlier_.format();
  // `convert a.csv data/ --overwrite` may well be meant as `cp` would take it.
  const bool is_written_set = earlier_.held().contains(std::string(kSuccess)) ||
                              std::ranges::all_of(earlier_.files(), [](const std::string& path) {
                                return path.starts_with("part-");
                              });
  if (mode_ == Mode::kReplacePartitions && !is_written_set) {
    throw Error(Problem{.reason = "every file in the folder would be deleted",
                        .hint = "--overwrite=all does that; or name a file as the output",
                        .file = folder_->name()});
  }
  mode_ = Mode::kReplaceAll;
}

void FolderOutput::plan_in_place() {
  if (earlier_.keys() != kind_.options.partition_by) {
    throw Error(Problem{.reason = "--in-place keeps the layout, and the data set is " +
                                  layout_text(earlier_.keys()),
                        .hint = "write to another folder to change it",
                        .file = folder_->name()});
  }
  for (const auto& [path, held] : earlier_.held()) {
    // What readers pass over stays where it is.
    const bool is_passed_over = std::ranges::any_of(path_steps(path), [&](std::string_view step) {
      return is_hidden(step,
                       held.kind == Held::Kind::kFolder || step.end() != path.data() + path.size());
    });
    if (!is_passed_over) earlier_.require_removable(path);
  }
  // In the order that the folder is read in. Whatever has come since the survey stays.
  const std::string prefix = joined_path(folder_->name(), "x");
  for (FoundFile& file : find_files({folder_->name()})) {
    if (earlier_.held().contains(file.path.substr(prefix.size() - 1)))
      compacted_.push_back(std::move(file));
  }
  if (compacted_.size() != earlier_.files().size()) {
    throw Error(Problem{.reason = "files went from the folder while it was listed",
                        .file = folder_->name()});
  }
}

std::string FolderOutput::sample_path() const {
  std::string path = folder_->name();
  for (const std::string& key : kind_.options.partition_by) {
    path = joined_path(path, partition_folder({.name = key}));
  }
  return joined_path(path, file_name(kind_, 0));
}

const std::vector<FoundFile>* FolderOutput::replaced() const {
  return mode_ == Mode::kInPlace ? &compacted_ : nullptr;
}

PartSize FolderOutput::part_size() const { return partitioner_part_size(Budget(run_)); }

SchemaPtr FolderOutput::demanded() const { return demanded_of_table(kind_); }

Summary FolderOutput::pour(const SchemaPtr& schema, const SchemaPtr& storable,
                           OrderedWork::NextPart parts) {
  return pour_as_demanded(kind_, schema, storable, std::move(parts),
                          std::bind_front(&FolderOutput::pour_files, this));
}

Summary FolderOutput::pour_files(const SchemaPtr& schema, const SchemaPtr& storable,
                                 OrderedWork::NextPart parts) {
  folder_->restart();
  notices_.clear();
  const bool keeps_files =
      (mode_ == Mode::kAppend || mode_ == Mode::kReplacePartitions) && !earlier_.files().empty();
  const bool is_blank = keeps_files && needs_no_partition(kind_, *schema, parts, run_);
  const FileColumns columns(schema, storable,
                            is_blank ? std::vector<std::string>() : kind_.options.partition_by,
                            earlier_columns_);
  names_.emplace(kind_, columns.keys(), mode_ == Mode::kReplaceAll ? nullptr : &earlier_,
                 /*follows=*/mode_ == Mode::kAppend);
  PartitionFiles::Plan plan{.kind = kind_,
                            .schema = columns.schema(),
                            .storable = columns.storable(),
                            .stage = folder_->stage(),
                            .name = folder_->name(),
                            .path_of = std::bind_front(&FileNames::path_of, &*names_),
                            .run = run_};
  std::optional<PartitionFiles> files(plan);
  write_partitions(std::move(parts), columns, kind_, Budget(run_), *files);
  for (const DataFile& file : adopted_) folder_->adopt(file.path, file.bytes, files->adopt(file));

  if (files->rows() == 0 && keeps_files) {
    notices_.emplace_back("there are no rows, so the data set is as it was");
  } else if (files->rows() == 0) {
    if (!earlier_.files().empty()) {
      notices_.push_back(fmt::format("an empty file took the place of {}",
                                     counted(std::ssize(earlier_.files()), "file")));
    }
    if (!columns.keys().empty()) {
      if (kind_.options.schema.empty()) {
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
  notices_.append_range(partition_notices(added_, columns.keys(), !kind_.format.is_text()));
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
  for (const auto& [path, held] : earlier_.held()) {
    const bool is_folder = held.kind == Held::Kind::kFolder;
    bool goes = mode_ == Mode::kReplaceAll;
    if (mode_ == Mode::kInPlace) goes = earlier_.is_removable(path);
    if (mode_ == Mode::kReplacePartitions) goes = is_replaced(is_folder ? path : parent_path(path));
    // Parquet's summary lists the row groups, and a reader that trusts it would miss the new ones.
    if (path == kSuccess || (!goes && path != "_metadata")) continue;
    earlier_.require_removable(path);
    removed.emplace(path, held);
  }
  return removed;
}

void FolderOutput::commit() {
  if (!added_.empty()) {
    FolderChange change{.added = added_, .removed = removed()};
    if (kind_.format.companion != nullptr) {
      FolderCompanion(*folder_, earlier_, kind_.format).settle(companion_, kind_.options, change);
    }
    folder_->commit(change);
  }
  for (const std::string& text : notices_) notify(text);
}

}  // namespace decant
