#include "engine/output/folder_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/check.h"
#include "core/strings.h"
#include "engine/output/companion.h"
#include "engine/output/hive_folder.h"
#include "io/folder.h"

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

DataSet survey(FolderTarget& folder, FolderMode mode, const WriteOptions& options) {
  if (mode == FolderMode::kNew && !folder.list(/*with_subfolders=*/false).empty()) {
    throw Error(Problem{.reason = "the folder is not empty",
                        .hint = "--append adds files, --overwrite replaces the partitions written, "
                                "and --overwrite=all the data set",
                        .file = folder.name(),
                        .cause = std::errc::file_exists});
  }
  return {folder, named_format(folder.name(), options)};
}

}  // namespace

FolderMode folder_mode(const WriteOptions& options, const RunOptions& run) {
  if (options.append && (options.in_place || run.overwrite_all)) {
    throw Error(fmt::format("--append does not go with {}",
                            options.in_place ? "--in-place" : "--overwrite=all"));
  }
  // With these two, --overwrite is still of use for --rejects.
  if (options.in_place) return FolderMode::kInPlace;
  if (options.append) return FolderMode::kAppend;
  if (run.overwrite_all) return FolderMode::kReplaceAll;
  return run.overwrite ? FolderMode::kReplacePartitions : FolderMode::kNew;
}

FolderPlan::FolderPlan(FolderTarget& folder, const Inputs& inputs, FolderMode asked,
                       const WriteOptions& options, const RunOptions& run)
    : folder_(folder),
      mode(asked),
      earlier(survey(folder, asked, options)),
      kind(choose_kind(options)) {
  if (earlier.held().empty() && mode != FolderMode::kInPlace) mode = FolderMode::kNew;
  if (mode == FolderMode::kAppend || mode == FolderMode::kReplacePartitions)
    plan_beside_earlier(run);
  if (mode == FolderMode::kReplacePartitions || mode == FolderMode::kReplaceAll)
    plan_replacing(inputs);
  if (mode == FolderMode::kInPlace) plan_in_place();
  const bool is_continued =
      mode == FolderMode::kInPlace
          ? options.to.empty()
          : mode == FolderMode::kAppend || mode == FolderMode::kReplacePartitions;
  if (is_continued) follow_earlier_files();
  if (mode == FolderMode::kAppend || mode == FolderMode::kReplacePartitions)
    follow_hive_files(folder_.name(), earlier, kind, earlier_columns);
  if (mode == FolderMode::kAppend) refuse_unknown_text(folder_.name(), earlier, kind);
  if (kind.format.companion != nullptr) follow_earlier_schema();
  earlier_columns.partitions = earlier.partitions_of_whole();
}

FileKind FolderPlan::choose_kind(WriteOptions options) const {
  std::string name = own_name(folder_.name());
  const Format* format = named_format(name, options);
  const bool continues = mode == FolderMode::kAppend || mode == FolderMode::kInPlace;
  if (continues && options.to.empty() && !earlier.files().empty()) {
    const Format* const held = earlier.format();
    if (held != format) name.clear();
    format = held;
  }
  if (format == nullptr) format = &format_named("parquet");
  options.to = format->name;
  const std::optional<Codec> codec = earlier.last_name().codec;
  if (continues && format->is_wrapped() && options.compression.empty() && codec) {
    options.compression = codec_name(*codec);
  }
  if (mode == FolderMode::kInPlace && options.partition_by.empty())
    options.partition_by = earlier.keys();
  if (!options.avro_schema.empty() && !options.partition_by.empty()) {
    throw Error("--avro-schema does not go with partitions, whose columns are not in the files",
                "--schema gives the columns its types");
  }
  options.verify |= options.in_place;
  options.append = false;  // No file is appended to.
  return {FileName(name).format != nullptr ? name : "", std::move(options)};
}

void FolderPlan::plan_beside_earlier(const RunOptions& run) {
  const std::vector<std::string>& files = earlier.files();
  const std::vector<std::string>& keys = kind.options.partition_by;
  if (files.empty()) return;
  const auto refuse = [&](std::string_view theirs, std::string_view ours, std::string_view remedy) {
    throw Error(Problem{
        .reason = fmt::format("the data set is {}, and the new files would be {}", theirs, ours),
        .hint = fmt::format("{} to match it; --overwrite=all deletes it first", remedy),
        .file = folder_.name()});
  };
  if (const Format* const held = earlier.format(); held != &kind.format) {
    refuse(held->name, kind.options.to, fmt::format("use --to {}", held->name));
  }

  const bool is_placeholder =
      files.size() == 1 && !files[0].contains('/') && !keys.empty() &&
      files[0].starts_with("part-") &&
      count_rows({joined_path(folder_.name(), files[0])}, {.limit = 1}) == 0;
  if (is_placeholder) {
    mode = FolderMode::kReplaceAll;
    return;
  }
  if (const std::vector<std::string> held = earlier.keys(); held != keys) {
    refuse(layout_text(held), layout_text(keys),
           held.empty() ? "leave out --partition-by" : "use --partition-by " + join(held, ","));
  }
  const bool some_stay = mode == FolderMode::kAppend || !keys.empty();
  if (!some_stay || kind.format.is_text()) return;
  earlier_columns.schema = earlier.schema(run);
  earlier_columns.untyped = earlier.untyped_keys();
}

/// Whatever reads the files that are there, by a glob or with options, must read the new ones too.
void FolderPlan::follow_earlier_files() {
  const FileName last = earlier.last_name();
  if (last.format != nullptr) kind.extension = last.extension;
  const std::optional<CsvHead> head = earlier.head();
  if (!head) return;
  if (mode != FolderMode::kInPlace) earlier_columns.header = head->names;
  const char delimiter = head->dialect.delimiter;
  if (kind.options.delimiter || delimiter == kind.format.delimiter) return;
  throw Error(Problem{
      .reason = fmt::format("the data set's delimiter is {}, and the new files would have another",
                            in_quotes({&delimiter, 1})),
      .hint = "--out-delimiter says which to write",
      .file = folder_.name()});
}

void FolderPlan::follow_earlier_schema() {
  const bool some_stay = mode == FolderMode::kAppend || mode == FolderMode::kReplacePartitions;
  if (some_stay || (mode == FolderMode::kInPlace && earlier.format() == &kind.format)) {
    FolderCompanion(folder_, earlier, kind.format).follow(kind.options, some_stay);
  }
}

void FolderPlan::plan_replacing(const Inputs& inputs) {
  const std::string place = resolved_path(folder_.name());
  for (const FoundFile& file : inputs.empty() ? std::vector<FoundFile>() : find_files(inputs)) {
    if (!lies_in(resolved_path(file.path == "-" ? "/dev/stdin" : file.path), place)) continue;
    throw Error(Problem{.reason = "this input is in the folder to overwrite",
                        .hint = "--in-place compacts a folder",
                        .file = file.path});
  }
  const bool is_flat = kind.options.partition_by.empty();
  if (mode == FolderMode::kReplacePartitions && !is_flat) return;
  for (const auto& [path, held] : earlier.held()) earlier.require_removable(path);
  std::ignore = earlier.format();
  // `convert a.csv data/ --overwrite` may well be meant as `cp` would take it.
  const bool is_written_set = earlier.held().contains(std::string(kSuccess)) ||
                              std::ranges::all_of(earlier.files(), [](const std::string& path) {
                                return path.starts_with("part-");
                              });
  if (mode == FolderMode::kReplacePartitions && !is_written_set) {
    throw Error(Problem{.reason = "every file in the folder would be deleted",
                        .hint = "--overwrite=all does that; or name a file as the output",
                        .file = folder_.name()});
  }
  mode = FolderMode::kReplaceAll;
}

void FolderPlan::plan_in_place() {
  if (earlier.keys() != kind.options.partition_by) {
    throw Error(Problem{
        .reason = "--in-place keeps the layout, and the data set is " + layout_text(earlier.keys()),
        .hint = "write to another folder to change it",
        .file = folder_.name()});
  }
  for (const auto& [path, held] : earlier.held()) {
    // What readers pass over stays where it is.
    const bool is_passed_over = std::ranges::any_of(path_steps(path), [&](std::string_view step) {
      return is_hidden(step,
                       held.kind == Held::Kind::kFolder || step.end() != path.data() + path.size());
    });
    if (!is_passed_over) earlier.require_removable(path);
  }
  // In the order that the folder is read in. Whatever has come since the survey stays.
  const std::string prefix = joined_path(folder_.name(), "x");
  for (FoundFile& file : find_files({folder_.name()})) {
    if (earlier.held().contains(file.path.substr(prefix.size() - 1)))
      compacted.push_back(std::move(file));
  }
  if (compacted.size() != earlier.files().size()) {
    throw Error(Problem{.reason = "files went from the folder while it was listed",
                        .file = folder_.name()});
  }
}

}  // namespace decant
