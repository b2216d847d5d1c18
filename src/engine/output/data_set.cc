#include "engine/output/data_set.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/check.h"
#include "core/strings.h"
#include "engine/input/members.h"
#include "engine/input/table.h"
#include "formats/hive/hive.h"
#include "io/companions.h"
#include "io/store.h"
#include "io/wrapping.h"

namespace decant {
namespace {

bool lies_in_hidden(const std::string& path) {
  const std::string folder = parent_path(path);
  return std::ranges::any_of(path_steps(folder), [](auto step) { return is_hidden(step, true); });
}

bool is_marker(const std::string& path) {
  const std::string name = last_step(path);
  return name == kSuccess || name == "_metadata" || name == "_common_metadata" ||
         name == ".DS_Store" || (name.starts_with('.') && name.ends_with(".crc")) ||
         name.starts_with("_started_") || name.starts_with("_committed_") ||
         name.ends_with("_$folder$") || is_folder_companion(name);
}

/// `files` are in order.
bool accompanies(const std::string& path, const std::vector<std::string>& files) {
  const std::optional<std::string_view> stem = accompanied_file(path);
  if (!stem) return false;
  auto file = std::ranges::lower_bound(files, *stem, std::less());
  for (; file != files.end() && file->starts_with(*stem); ++file) {
    if (companion_stem(*file) == *stem) return true;
  }
  return false;
}

}  // namespace

std::optional<std::vector<PartitionValue>> partitions_of(const std::string& folder) {
  std::vector<PartitionValue> values;
  for (const std::string_view step : path_steps(folder)) {
    std::optional<PartitionValue> value = parse_partition_folder(step);
    if (!value || is_hidden(step, /*is_folder=*/true)) return std::nullopt;
    values.push_back(std::move(*value));
  }
  return values;
}

DataSet::DataSet(const FolderTarget& folder, const Format* written)
    : name_(folder.name()), written_(written), held_(folder.list(/*with_subfolders=*/true)) {
  std::vector<Entry> entries;
  for (const auto& [path, held] : held_) {
    entries.push_back({.path = path, .is_folder = held.kind == Held::Kind::kFolder});
  }
  refuse_logged_table(name_, entries);
  for (const auto& [path, held] : held_) {
    if (held.kind != Held::Kind::kFile || is_hidden(last_step(path), false) ||
        lies_in_hidden(path)) {
      continue;
    }
    const Format* const format = format_of(path);
    if (format == nullptr) continue;
    files_.push_back(path);
    examples_.try_emplace(format, path);
  }
}

const Format* DataSet::format_of(const std::string& path) const {
  const FileName name(last_step(path));
  // Notes and logs are data only where they are the format at hand.
  if (name.extension == "txt" || name.extension == "log") {
    return name.format == written_ ? written_ : nullptr;
  }
  // Hive's files have no extension, or Spark's counter in its place.
  const bool is_counter = name.extension.size() == 4 && name.extension.starts_with("c0");
  if (!name.extension.empty() && !is_counter) return name.format;
  const std::string whole = joined_path(name_, path);
  const std::shared_ptr<Source> source = open_source(whole, false);
  const auto found = std::ranges::find_if(formats(), [&](const Format& format) {
    return format.recognizes != nullptr && format.recognizes(*source);
  });
  if (found != formats().end() && !has_magic_as_first_field(*source, name)) return &*found;
  return is_hive_text(*decompressed(source, whole), name, {}) ? &format_named("hive") : nullptr;
}

std::vector<FoundFile> DataSet::found_files() const {
  std::vector<FoundFile> found;
  for (const std::string& path : files_) {
    found.push_back(
        {.path = joined_path(name_, path),
         .size = held_.at(path).size,
         .partitions = partitions_of(parent_path(path)).value_or(std::vector<PartitionValue>())});
  }
  return found;
}

const Format* DataSet::format() const {
  if (examples_.size() > 1) {
    throw Error(Problem{
        .reason = fmt::format("the folder holds files of several formats, such as {} and {}",
                              in_quotes(examples_.begin()->second),
                              in_quotes(examples_.rbegin()->second)),
        .hint = "move away those that are not the data set's",
        .file = name_});
  }
  const Format* const named = examples_.empty() ? nullptr : examples_.begin()->first;
  if (named != &format_named("json")) return named;
  // Spark and DuckDB write JSON Lines under this name, and would not read an array among them.
  const std::shared_ptr<Source> text = last_text();
  const std::string start = text ? text->read_text(0, 4096) : "";
  const bool is_array = start.find('[') < start.find('{');
  return is_array ? named : &format_named("jsonl");
}

FileName DataSet::last_name() const { return FileName(files_.empty() ? "" : files_.back()); }

std::shared_ptr<Source> DataSet::last_text() const {
  for (const std::string& path : std::views::reverse(files_)) {
    const std::string whole = joined_path(name_, path);
    std::shared_ptr<Source> text;
    const bool has_text = in_file(whole, [&] {
      text = decompressed(open_source(whole, /*single_pass=*/false), whole);
      return text->has_byte_at(0);
    });
    if (has_text) return text;
  }
  return nullptr;
}

std::optional<CsvHead> DataSet::head() const {
  const Format* const own = format();
  if (own == nullptr || !own->delimiter) return std::nullopt;
  const char usual = *own->delimiter;
  const std::shared_ptr<Source> text = last_text();
  if (!text) return std::nullopt;
  try {
    return sniff_csv(*text, {.header = true}, usual);
  } catch (const Error&) {
    return std::nullopt;  // Reading it takes options.
  }
}

std::vector<std::string> DataSet::keys() const {
  std::vector<std::string> keys;
  for (const std::string& path : files_) {
    const auto values = partitions_of(parent_path(path));
    if (!values) {
      throw Error(Problem{.reason = "this file is in a folder that is no partition's",
                          .file = joined_path(name_, path)});
    }
    std::vector<std::string> own;
    for (const PartitionValue& value : *values) own.push_back(value.name);
    if (path != files_[0] && own != keys) {
      throw Error(Problem{.reason = fmt::format("{} and {} are not partitioned alike",
                                                in_quotes(files_[0]), in_quotes(path)),
                          .file = name_});
    }
    keys = std::move(own);
  }
  return keys;
}

SchemaPtr DataSet::schema(const RunOptions& run) const {
  std::vector<FoundFile> files = found_files();
  // In a store each footer costs a round trip.
  constexpr int kSample = 16;
  if (is_url(name_) && files.size() > size_t{2} * kSample) {
    files.erase(files.begin() + kSample, files.end() - kSample);
  }
  const RunOptions quiet{.threads = run.threads, .memory = run.memory, .stop = run.stop};
  try {
    return Table({name_}, {}, quiet, {.files = &files}).schema();
  } catch (Error& error) {
    // The new files may be what mends it.
    error.problem().hint = "so the new files keep their own types";
    if (run.on_notice)
      run.on_notice("the data set does not read as one table: " + error.problem().describe());
  }
  arrow::FieldVector recorded;
  if (const SchemaPtr first = first_schema()) {
    for (const PartitionColumn& column : partition_entry(*first)) recorded.push_back(column.field);
  }
  return arrow::schema(std::move(recorded));
}

SchemaPtr DataSet::first_schema() const {
  const std::vector<FoundFile> files = found_files();
  const ReadOptions read;
  const RunOptions run;
  const ColumnChoice choice(read);
  TextInputs text_inputs(read, choice, run, /*keep_offsets=*/false);
  return Members(files, read, run, choice, text_inputs, nullptr).first_schema();
}

std::vector<std::string> DataSet::untyped_keys() const {
  std::vector<std::string> names = keys();
  const SchemaPtr first = names.empty() ? nullptr : first_schema();
  if (!first) return names;
  for (const PartitionColumn& column : partition_entry(*first))
    std::erase(names, column.field->name());
  for (const auto& field : first->fields()) std::erase(names, field->name());
  return names;
}

std::vector<PartitionColumn> DataSet::partitions_of_whole() const {
  if (files_.empty() || !parse_partition_folder(last_step(resolved_path(name_)))) return {};
  const SchemaPtr first = first_schema();
  return first ? partition_entry(*first) : std::vector<PartitionColumn>();
}

bool DataSet::is_removable(const std::string& path) const {
  const Held::Kind kind = held_.at(path).kind;
  if (kind == Held::Kind::kFolder) return partitions_of(path).has_value();
  return kind == Held::Kind::kFile && !lies_in_hidden(path) &&
         (is_marker(path) || std::ranges::binary_search(files_, path) || accompanies(path, files_));
}

void DataSet::require_removable(const std::string& path) const {
  if (is_removable(path)) return;
  const Held::Kind kind = held_.at(path).kind;
  throw Error(Problem{.reason = kind == Held::Kind::kOther
                                    ? "this link or special file would be deleted"
                                    : "this is no part of a data set, and would be deleted",
                      .hint = "move it away, or write to another folder",
                      .file = joined_path(name_, path)});
}

}  // namespace decant
