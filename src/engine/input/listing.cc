#include "engine/input/listing.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>
#include <set>

#include "core/check.h"
#include "core/strings.h"
#include "formats/format.h"
#include "formats/table_log.h"
#include "io/companions.h"
#include "io/store.h"
#include "io/target.h"

namespace decant {
namespace {

using Steps = std::span<const std::string_view>;

bool is_acid_folder(std::string_view name) {
  return std::ranges::any_of(std::array{"base_", "delta_", "delete_delta_"}, [&](const char* kind) {
    constexpr size_t kDigits = 7;
    if (!name.starts_with(kind)) return false;
    const std::string_view number = name.substr(std::strlen(kind), kDigits + 1);
    return number.starts_with('0') &&
           std::cmp_equal(std::ranges::count_if(number, is_digit), kDigits);
  });
}

std::string_view table_layout(const Entry& entry) {
  const std::vector<std::string_view> steps = path_steps(entry.path);
  const std::string_view name = steps.back();
  if (!entry.is_folder) {
    const bool is_iceberg = steps.size() > 1 && steps[steps.size() - 2] == "metadata" &&
                            name.contains(".metadata.json");
    if (is_iceberg) return "an Iceberg table";
    return name == "_orc_acid_version" ? "a Hive ACID table" : "";
  }
  if (name == ".hoodie") return "a Hudi table";
  if (name == "_spark_metadata") return "the output of a Spark stream";
  return is_acid_folder(name) ? "a Hive ACID table" : "";
}

/// The format whose log has this name, if any.
const Format* format_of_log(std::string_view name) {
  const auto found = std::ranges::find_if(formats(), [&](const Format& format) {
    return format.log != nullptr && format.log->folder == name;
  });
  return found == formats().end() ? nullptr : &*found;
}

/// The format of the table that the folder is, if it has a log that decant reads.
const Format* logged_format_of(const std::string& folder) {
  for (const Format& format : formats()) {
    if (format.log == nullptr) continue;
    const std::optional<Entry> log = find_entry(joined_path(folder, format.log->folder));
    if (log && log->is_folder) return &format;
  }
  return nullptr;
}

[[noreturn]] void refuse_loose_files(const Format& format, std::string_view table) {
  throw Error(Problem{
      .reason =
          fmt::format("this is {}, and only its log says which files count", format.log->title),
      .hint = fmt::format("name this folder itself: --where chooses partitions of it, and --to {} "
                          "writes to it",
                          format.name),
      .file = table.empty() ? "." : std::string(table)});
}

/// For a folder around what the user named.
void refuse_if_table(const std::string& folder) {
  const Format* format = nullptr;
  try {
    format = logged_format_of(folder);
  } catch (const Error&) {
    return;  // A store may grant access to nothing else.
  }
  if (format != nullptr) refuse_loose_files(*format, folder);
}

/// Its files lie in folders of partitions, or in one with a random name.
void refuse_within_table(const std::string& inner) {
  std::string folder = resolved_path(inner.empty() ? "." : inner);
  for (bool has_left_other = false;;) {
    const std::vector<std::string_view> steps = path_steps(folder);
    if (steps.size() <= (is_url(folder) ? 2 : 0) || is_hidden(steps.back(), true)) return;
    if (!parse_partition_folder(steps.back()) && std::exchange(has_left_other, true)) return;
    folder.resize(steps.back().data() - folder.data());
    refuse_if_table(folder);
  }
}

/// By name, with part-2 before part-10.
bool comes_before(std::string_view a, std::string_view b) {
  const auto take_number = [](std::string_view& text) {
    const auto length = std::ranges::find_if_not(text, is_digit) - text.begin();
    std::string_view digits = text.substr(0, length);
    text.remove_prefix(length);
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::pair(digits.size(), digits);
  };
  const auto take_letter = [](std::string_view& text) {
    const int letter = text[0] == '/' ? 0 : static_cast<uint8_t>(text[0]);
    text.remove_prefix(1);
    return letter;
  };
  std::string_view left = a;
  std::string_view right = b;
  while (!left.empty() && !right.empty()) {
    const auto order = is_digit(left[0]) && is_digit(right[0])
                           ? take_number(left) <=> take_number(right)
                           : take_letter(left) <=> take_letter(right);
    if (order != 0) return order < 0;
  }
  return left.empty() == right.empty() ? a < b : left.empty();
}

void add_folder(const std::string& folder, std::vector<FoundFile>& files) {
  if (const Format* const format = logged_format_of(folder)) {
    return files.push_back({.path = folder.empty() ? "." : folder, .logged_format = format});
  }
  const std::vector<Entry> entries = list_folder(folder, /*with_subfolders=*/true);
  refuse_logged_table(folder, entries);
  for (const Entry& entry : entries) {
    if (entry.is_folder || is_hidden(path_steps(entry.path).back(), false)) continue;
    files.push_back({.path = joined_path(folder, entry.path), .size = entry.size});
  }
}

void add_matches(const Entry& entry, Steps pattern, std::vector<FoundFile>& files) {
  if (pattern.empty() && !entry.is_folder) {
    return files.push_back({.path = entry.path, .size = entry.size});
  }
  if (!entry.is_folder) return;
  if (pattern.empty() || (pattern.size() == 1 && pattern[0] == "**")) {
    return add_folder(entry.path, files);
  }
  const std::string step(pattern[0]);
  if (!has_wildcards(step)) {
    if (!is_hidden(step, true)) refuse_if_table(entry.path);
    const std::optional<Entry> inner = find_entry(joined_path(entry.path, step));
    if (inner) add_matches(*inner, pattern.subspan(1), files);
    return;
  }
  const bool is_any_depth = step == "**";
  std::vector<Entry> entries = list_folder(entry.path, is_any_depth);
  refuse_logged_table(entry.path, entries);
  const std::string wanted(pattern[is_any_depth ? 1 : 0]);
  for (Entry& inner : entries) {
    const std::string name(path_steps(inner.path).back());
    if (is_hidden(name, inner.is_folder) && name[0] != wanted[0]) continue;
    if (::fnmatch(wanted.c_str(), name.c_str(), 0) != 0) continue;
    inner.path = joined_path(entry.path, inner.path);
    add_matches(inner, pattern.subspan(is_any_depth ? 2 : 1), files);
  }
}

/// The files of one input, and how many characters of their paths were not searched for.
size_t add_input(const std::string& input, std::vector<FoundFile>& files) {
  const std::optional<Entry> entry = input == "-" ? std::nullopt : find_entry(input);
  if (!entry && is_url(input) && !has_wildcards(input)) {
    throw Error(Problem{.reason = "there is no such object or folder",
                        .file = input,
                        .cause = std::errc::no_such_file_or_directory});
  }
  if (entry ? !entry->is_folder : !has_wildcards(input)) {
    files.push_back({.path = input, .size = entry ? entry->size : std::nullopt});
    return input.size();
  }
  const size_t fixed = entry ? input.size() : input.rfind('/', input.find_first_of("*?[")) + 1;
  const std::string folder = input.substr(0, fixed);
  if (!entry || logged_format_of(folder) == nullptr) refuse_inside_logged_table(folder);
  const auto first = std::ssize(files);
  if (entry || folder.empty() || find_entry(folder)) {
    add_matches({.path = folder, .is_folder = true},
                path_steps(std::string_view(input).substr(fixed)), files);
  }
  if (std::ssize(files) == first) {
    throw Error(Problem{.reason = entry ? "the folder has no data files" : "no file matches",
                        .file = input,
                        .cause = std::errc::no_such_file_or_directory});
  }
  const auto own = std::ranges::subrange(files.begin() + first, files.end());
  std::ranges::sort(own, comes_before, &FoundFile::path);
  files.erase(std::ranges::unique(own, {}, &FoundFile::path).begin(), files.end());
  return fixed;
}

/// The partition folders from `begin` on, and with `with_outer` those directly around them.
void add_partitions(FoundFile& file, size_t begin, bool with_outer) {
  std::vector<std::string_view> folders = path_steps(file.path);
  if (!folders.empty() && file.logged_format == nullptr) folders.pop_back();
  for (const std::string_view folder : std::views::reverse(folders)) {
    std::optional<PartitionValue> value = parse_partition_folder(folder);
    const bool is_outer = std::cmp_less(folder.end() - file.path.data(), begin + 1);
    if (is_outer && !(with_outer && value)) break;
    if (!value) continue;
    const auto same = std::ranges::find(file.partitions, value->name, &PartitionValue::name);
    if (same == file.partitions.end()) {
      file.partitions.insert(file.partitions.begin(), std::move(*value));
    } else if (*same != *value) {
      throw Error(Problem{.reason = "two folders of the path give it different values",
                          .file = file.path,
                          .column = value->name});
    }
  }
}

/// `events.pb.proto` is no data where `events.pb` is.
void pass_over_companions(std::vector<FoundFile>& files) {
  std::set<std::string, std::less<>> named;
  for (const FoundFile& file : files) {
    if (const auto data = accompanied_file(file.path)) named.emplace(*data);
  }
  if (named.empty()) return;
  std::set<std::string, std::less<>> present;
  for (const FoundFile& file : files) {
    const std::string_view stem = companion_stem(file.path);
    if (named.contains(stem)) present.emplace(stem);
  }
  std::erase_if(files, [&](const FoundFile& file) {
    return present.contains(accompanied_file(file.path).value_or(""));
  });
}

/// As a shell makes them of a glob. One file alone is read as what it is.
void refuse_files_of_tables(const Inputs& inputs, std::span<const FoundFile> files) {
  const std::set<std::string_view> named(inputs.begin(), inputs.end());
  std::set<std::string> folders;
  for (const FoundFile& file : files) {
    if (!file.size || !named.contains(file.path)) continue;
    const std::string folder = file.path.substr(0, file.path.rfind('/') + 1);
    if (!folders.insert(folder).second) continue;
    refuse_if_table(folder);
    refuse_within_table(folder);
  }
}

}  // namespace

bool has_wildcards(std::string_view path) {
  return path.find_first_of("*?[") != std::string_view::npos;
}

void refuse_logged_table(const std::string& folder, std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    const std::string_view name = path_steps(entry.path).back();
    if (const Format* const format = entry.is_folder ? format_of_log(name) : nullptr) {
      refuse_loose_files(*format, joined_path(folder, {entry.path.data(), name.data()}));
    }
    const std::string_view layout = table_layout(entry);
    if (layout.empty()) continue;
    throw Error(Problem{
        .reason = fmt::format("this is {}, as {} shows; only its log says which files count, and "
                              "decant does not read that",
                              layout, in_quotes(entry.path)),
        .file = folder.empty() ? "." : folder});
  }
}

void refuse_inside_logged_table(std::string folder) {
  refuse_within_table(folder);
  const auto go_up = [&](const auto& if_named) {
    const std::vector<std::string_view> steps = path_steps(folder);
    if (steps.empty() || !if_named(steps.back())) return false;
    folder.resize(steps.back().data() - folder.data());
    return true;
  };
  const auto refuse_by = [&](std::string_view name, bool with_contents) {
    const std::string path = joined_path(folder, name);
    const std::optional<Entry> found = find_entry(path);
    if (!found || !found->is_folder) return;
    std::vector<Entry> entries = with_contents ? list_folder(path, false) : std::vector<Entry>();
    for (Entry& entry : entries) entry.path = joined_path(name, entry.path);
    entries.push_back({.path = std::string(name), .is_folder = true});
    refuse_logged_table(folder, entries);
  };
  bool has_moved = false;
  while (go_up(parse_partition_folder)) has_moved = true;
  if (has_moved) refuse_by(".hoodie", false);
  const bool is_bucket = is_url(folder) && path_steps(folder).size() <= 2;
  if (!is_bucket && go_up([](std::string_view name) { return name == "data"; })) {
    refuse_by("metadata", true);
  }
}

std::vector<FoundFile> find_files(const Inputs& inputs) {
  if (inputs.empty()) throw Error("there is no input");
  if (std::ranges::count(inputs, "-") > 1) throw Error("standard input can be read only once");
  size_t shared = inputs[0].size();
  for (const std::string& input : inputs) {
    shared = std::min<size_t>(shared, std::ranges::mismatch(input, inputs[0]).in1 - input.begin());
  }
  std::vector<FoundFile> files;
  for (const std::string& input : inputs) {
    const size_t first = files.size();
    const size_t fixed = add_input(input, files);
    // One file or folder is read as it is. Among several, the folders around each tell them apart.
    const bool with_outer = inputs.size() > 1 || fixed < input.size();
    for (FoundFile& file : std::span(files).subspan(first)) {
      add_partitions(file, std::min(fixed, shared), with_outer);
    }
  }
  if (inputs.size() > 1) refuse_files_of_tables(inputs, files);
  pass_over_companions(files);
  return files;
}

}  // namespace decant
