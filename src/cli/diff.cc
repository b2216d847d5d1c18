#include <fmt/format.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "core/strings.h"

namespace decant::cli {
namespace {

constexpr Both<std::string_view> kSides{"a", "b"};

std::string both_json(const std::string& a, const std::string& b) {
  return json_object({{kSides[0], a}, {kSides[1], b}});
}

std::string both_json(const Both<int64_t>& counts) {
  return both_json(std::to_string(counts[0]), std::to_string(counts[1]));
}

std::string difference_json(const Difference& difference) {
  Members members;
  if (difference.row) members.emplace_back("row", std::to_string(*difference.row));
  if (!difference.key.empty()) members.emplace_back("key", difference.key);
  if (difference.column) members.emplace_back("column", json_name(*difference.column));
  for (const int side : {0, 1}) {
    if (!difference.values[side].empty())
      members.emplace_back(kSides[side], difference.values[side]);
  }
  return json_object(members);
}

std::string as_json(const Comparison& result) {
  std::vector<std::string> columns;
  for (const Comparison::Column& column : result.columns) {
    if (column.changed == 0) continue;
    columns.push_back(json_object(
        {{"name", json_name(column.name)},
         {"rows", std::to_string(column.changed)},
         {"types", both_json(json_name(column.types[0]), json_name(column.types[1]))}}));
  }
  std::vector<std::string> differences;
  for (const Difference& one : result.first_differences)
    differences.push_back(difference_json(one));
  std::vector<std::string> repeats;
  for (const auto& [key, rows] : result.first_repeated_keys) {
    repeats.push_back(json_object({{"key", key}, {"rows", both_json(rows)}}));
  }
  return json_report({{"same", fmt::to_string(result.are_same())},
                      {"rows", both_json(result.rows)},
                      {"columns_only_in", both_json(json_strings(result.own_columns[0]),
                                                    json_strings(result.own_columns[1]))},
                      {"rows_only_in", both_json(result.own_rows)},
                      {"changed_rows", std::to_string(result.changed_rows)},
                      {"changed_columns", json_lines(columns)},
                      {"first_differences", json_lines(differences)},
                      {"repeated_keys", std::to_string(result.repeated_keys)},
                      {"first_repeated_keys", json_lines(repeats)}});
}

/// Long values are shown from a little before the place where they part.
Both<std::string> excerpts(const Both<std::string>& values) {
  constexpr size_t kWidest = 60;
  const size_t shared = std::ranges::mismatch(values[0], values[1]).in1 - values[0].begin();
  const bool fit = std::max(values[0].size(), values[1].size()) <= kWidest;
  const size_t start =
      fit || shared < kWidest / 2 ? 0 : utf8_prefix(values[0], shared - kWidest / 3).size();
  const auto excerpt = [&](std::string_view value) {
    return (start > 0 ? "…" : "") + shortened(value.substr(start), kWidest);
  };
  return {excerpt(values[0]), excerpt(values[1])};
}

std::string differences_text(const Comparison& result, const Inputs& paths) {
  constexpr size_t kWidestRow = 160;
  const bool has_keys = !result.first_differences[0].key.empty();
  std::vector<Columns::Row> changed{{has_keys ? "key" : "row", "column", paths[0], paths[1]}};
  std::vector<Columns::Row> own{{"only in", has_keys ? "key" : "row", "values"}};
  for (const auto& [row, key, column, values] : result.first_differences) {
    const std::string place = row ? digits(*row) : shortened(key, kWidestRow);
    if (column) {
      const auto [a, b] = excerpts(values);
      changed.push_back({place, *column, a, b});
    } else {
      const int side = values[0].empty() ? 1 : 0;
      own.push_back({paths[side], place, shortened(values[side], kWidestRow)});
    }
  }
  std::string text;
  if (changed.size() > 1) text += table_text(changed, {!has_keys, false, false, false}) + "\n";
  if (own.size() > 1) text += table_text(own, {false, !has_keys, false}) + "\n";
  return text;
}

std::string repeats_text(const Comparison& result, const Inputs& paths) {
  std::vector<Columns::Row> rows{{"repeated key", "rows in " + paths[0], "rows in " + paths[1]}};
  for (const auto& [key, counts] : result.first_repeated_keys) {
    rows.push_back({shortened(key, 160), digits(counts[0]), digits(counts[1])});
  }
  return table_text(rows, {false, true, true}) + "\n";
}

std::string column_line(const Comparison::Column& column) {
  std::string line =
      fmt::format("{} in {}", in_quotes(column.name), counted(column.changed, "row"));
  if (column.types[0] != column.types[1]) {
    line +=
        fmt::format(" ({} and {})", shortened(column.types[0], 60), shortened(column.types[1], 60));
  }
  return line;
}

/// Also where text has strings for what the other side has as plain values.
bool calls_for_cast(const Comparison::Column& column, const Comparison& result) {
  const auto& [a, b] = column.types;
  return column.are_other_kinds || (column.changed == result.rows[0] && column.changed > 0 &&
                                    (a == "string") != (b == "string") && !(a + b).contains('<'));
}

std::string counts_text(const Comparison& result, const Inputs& paths) {
  std::vector<std::string> lines;
  if (result.are_same()) {
    lines.push_back(fmt::format("same: {}, {}", counted(result.rows[0], "row"),
                                counted(std::ssize(result.columns), "column")));
  } else {
    lines.push_back(fmt::format("different: {} in {}, {} in {}", counted(result.rows[0], "row"),
                                paths[0], digits(result.rows[1]), paths[1]));
  }
  if (result.changed_rows > 0)
    lines.push_back("  " + counted(result.changed_rows, "row") + " changed");
  for (const Comparison::Column& column : result.columns) {
    if (column.changed > 0) lines.push_back("    " + column_line(column));
  }
  for (const int side : {0, 1}) {
    const auto add = [&](int64_t count, std::string_view noun, const std::string& more) {
      if (count > 0)
        lines.push_back(fmt::format("  {} only in {}{}", counted(count, noun), paths[side], more));
    };
    add(result.own_rows[side], "row", "");
    add(std::ssize(result.own_columns[side]), "column", ": " + listed(result.own_columns[side]));
  }
  if (result.repeated_keys > 0) {
    lines.push_back(fmt::format("  {}, whose rows match only their equals",
                                counted(result.repeated_keys, "repeated key")));
  }
  for (const Comparison::Column& column : result.columns) {
    if (result.are_same() || !calls_for_cast(column, result)) continue;
    lines.push_back(fmt::format("  {} is {} in one and {} in the other; --cast gives it one type",
                                in_quotes(column.name), column.types[0], column.types[1]));
  }
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n") + "\n";
}

void run(Arguments& arguments) {
  const Inputs& paths = arguments.paths;
  if (paths.size() != 2) {
    throw Error("diff takes two inputs, not " + std::to_string(paths.size()),
                "a folder, or a glob in quotes, is one input");
  }
  const Comparison result =
      diff({paths[0]}, {paths[1]}, arguments.diff, arguments.read, arguments.run);
  const std::string text =
      (result.first_differences.empty() ? "" : differences_text(result, paths)) +
      (result.first_repeated_keys.empty() ? "" : repeats_text(result, paths)) +
      counts_text(result, paths);
  arguments.show(
      {.text = arguments.quiet ? "" : text, .json = as_json(result), .is_yes = result.are_same()});
}

}  // namespace

const Command kDiff{
    .name = "diff",
    .summary = "Compare two tables by column name and value",
    .details =
        R"(The two may be of any formats, or folders. Values are compared exactly, by what they mean: 20 equals 20.0, and
"20" does not. Options for reading apply to both. The exit status is 1 if they differ; --quiet gives only that.

Examples:
  decant diff trips.csv trips.parquet
  decant diff trips.parquet trips/ --unordered
  decant diff monday.parquet tuesday.parquet --key id --show 50
  decant diff users.jsonl users.avro --cast age=int64 --json)",
    .takes = kInputs | kReport | kMatching,
    .run = run,
};

}  // namespace decant::cli
