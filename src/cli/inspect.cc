#include <fmt/format.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "core/strings.h"

namespace decant::cli {
namespace {

std::string column_json(const ColumnReport& column) {
  Members members{{"path", json_name(column.path)},
                  {"type", json_name(column.type)},
                  {"bytes", json_or_null(column.bytes)},
                  {"encodings", json_strings(column.encodings)},
                  {"nulls", json_or_null(column.nulls)}};
  if (column.min)
    members.emplace_back(column.min->is_exact ? "min" : "lower_bound", column.min->value);
  if (column.max)
    members.emplace_back(column.max->is_exact ? "max" : "upper_bound", column.max->value);
  return json_object(members);
}

std::string table_json(const TableReport& table) {
  return json_object({{"name", json_name(table.name)},
                      {"kind", json_name(table.kind)},
                      {"rows", json_or_null(table.rows)},
                      {"columns", json_or_null(table.columns)}});
}

std::string listing_json(const Listing& listing) {
  std::vector<std::string> rows;
  for (const std::vector<std::string>& row : listing.rows) {
    Members members;
    for (size_t i = 0; i < row.size(); ++i) members.emplace_back(listing.heading[i], row[i]);
    rows.push_back(json_object(members));
  }
  return json_lines(rows);
}

Members log_json(const LogReport& log) {
  Members properties;
  for (const auto& [name, value] : log.properties) properties.emplace_back(name, json_name(value));
  return {{"version", std::to_string(log.version)},
          {"protocol", json_object({{"reader", std::to_string(log.reader_version)},
                                    {"writer", std::to_string(log.writer_version)},
                                    {"reader_features", json_strings(log.reader_features)},
                                    {"writer_features", json_strings(log.writer_features)}})},
          {"properties", json_object(properties)},
          {"checkpoint", json_or_null(log.checkpoint)},
          {"deleted_rows", std::to_string(log.deleted_rows)},
          {"history", listing_json(log.history)}};
}

std::string as_json(const Inspection& found) {
  Members partitioned_by;
  for (const auto& [name, values] : found.partitioned_by) {
    partitioned_by.emplace_back(name, std::to_string(values));
  }
  Members units;
  for (const auto& [name, count] : found.units) units.emplace_back(name, std::to_string(count));
  std::vector<std::string> columns;
  for (const ColumnReport& column : found.columns) columns.push_back(column_json(column));
  Members members{{"files", std::to_string(found.files)},
                  {"partitions", std::to_string(found.partitions)},
                  {"partitioned_by", json_object(partitioned_by)},
                  {"formats", json_strings(found.formats)},
                  {"writers", json_strings(found.writers)},
                  {"codecs", json_strings(found.codecs)},
                  {"bytes", json_or_null(found.bytes)},
                  {"rows", json_or_null(found.rows)},
                  {"units", json_object(units)},
                  {"splits", fmt::to_string(found.splits)},
                  {"column_bytes", found.has_decoded_sizes ? "\"decoded\"" : "\"stored\""},
                  {"columns", json_lines(columns)}};
  std::vector<std::string> tables;
  for (const TableReport& table : found.tables) tables.push_back(table_json(table));
  if (!tables.empty()) members.emplace_back("tables", json_lines(tables));
  for (const Listing& listing : found.listings)
    members.emplace_back(listing.title, listing_json(listing));
  if (found.log) members.append_range(log_json(*found.log));
  return json_report(members);
}

std::string summary(const Inspection& found) {
  std::vector<Columns::Row> rows;
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) rows.push_back({name, value});
  };
  if (found.files > 1 || found.partitions > 0 || found.log) add("files", digits(found.files));
  std::vector<std::string> levels;
  for (const auto& [name, values] : found.partitioned_by) {
    levels.push_back(fmt::format("{} ({})", name, counted(values, "value")));
  }
  if (!levels.empty()) add("partitions", digits(found.partitions) + ", by " + listed(levels));
  add("format", listed(found.formats));
  if (const std::optional<LogReport>& log = found.log) {
    add("version", std::to_string(log->version));
    add("checkpoint", log->checkpoint ? std::to_string(*log->checkpoint) : "");
    add("protocol", fmt::format("reader {}, writer {}", log->reader_version, log->writer_version));
    add("reader features", join(log->reader_features, ", "));
    add("writer features", join(log->writer_features, ", "));
    for (const auto& [name, value] : log->properties) add("property", name + "=" + value);
  }
  add("writer", listed(found.writers));
  add("codec", listed(found.codecs));
  add("size", found.bytes.transform(size_text).value_or(""));
  add("rows", found.rows.transform(digits).value_or(""));
  if (found.log && found.log->deleted_rows > 0)
    add("deleted rows", digits(found.log->deleted_rows));
  for (const auto& [name, count] : found.units) {
    add(name + (name.ends_with("ch") ? "es" : "s"), digits(count));
  }
  add("splits", found.splits ? "yes" : "no");
  return Columns({false, false}, 200).lay_out(rows);
}

/// Only a string keeps its quotes.
std::string bound_text(const std::optional<Bound>& bound, const std::string& type,
                       std::string_view sign) {
  constexpr size_t kWidest = 30;
  if (!bound) return "";
  std::string_view value = bound->value;
  if (value.starts_with('"') && !type.contains("string")) value = value.substr(1, value.size() - 2);
  return std::string(bound->is_exact ? "" : sign) + shortened(value, kWidest);
}

std::string column_table(const Inspection& found) {
  constexpr size_t kBarWidth = 10;
  double total = 0;
  double largest = 1;
  for (const ColumnReport& column : found.columns) {
    total += static_cast<double>(column.bytes.value_or(0));
    largest = std::max(largest, static_cast<double>(column.bytes.value_or(0)));
  }
  std::vector<Columns::Row> rows{{"column", "type", found.has_decoded_sizes ? "decoded" : "size",
                                  "share", "", "nulls", "min", "max", "encodings"}};
  for (const ColumnReport& column : found.columns) {
    const auto bytes = static_cast<double>(column.bytes.value_or(0));
    rows.push_back({column.path, column.type, column.bytes.transform(size_text).value_or(""),
                    column.bytes ? fmt::format("{:.0f}%", 100 * bytes / std::max(total, 1.0)) : "",
                    bar(bytes / largest, kBarWidth), column.nulls.transform(digits).value_or(""),
                    bound_text(column.min, column.type, "≥ "),
                    bound_text(column.max, column.type, "≤ "), join(column.encodings, ", ")});
  }
  return table_text(std::move(rows), {false, false, true, true, false, true, false, false, false});
}

std::string tables_text(const Inspection& found) {
  std::vector<Columns::Row> rows{{"table", "kind", "rows", "columns"}};
  for (const TableReport& table : found.tables) {
    rows.push_back({table.name, table.kind, table.rows.transform(digits).value_or(""),
                    table.columns.transform(digits).value_or("")});
  }
  return table_text(std::move(rows), {false, false, true, true});
}

std::string listing_text(const Listing& listing) {
  constexpr size_t kWidest = 70;
  std::vector<Columns::Row> rows{listing.heading};
  std::vector<bool> are_numbers(listing.heading.size(), true);
  for (const std::vector<std::string>& values : listing.rows) {
    Columns::Row& row = rows.emplace_back();
    for (std::string_view value : values) {
      if (value == "null") value = {};
      if (value.starts_with('"')) {
        value = value.substr(1, value.size() - 2);
        are_numbers[row.size()] = false;
      }
      row.push_back(shortened(value, kWidest));
    }
  }
  return listing.title + "\n" + table_text(std::move(rows), std::move(are_numbers));
}

std::string history_text(Listing history) {
  constexpr size_t kMostCommits = 20;
  if (history.rows.size() <= kMostCommits) return listing_text(history);
  history.title += fmt::format(": the last {} of {}; --json has all", kMostCommits,
                               counted(std::ssize(history.rows), "commit"));
  history.rows.resize(kMostCommits);
  return listing_text(history);
}

std::string as_text(const Inspection& found) {
  std::string text = summary(found) + (found.columns.empty() ? "" : "\n" + column_table(found));
  if (!found.tables.empty()) text += "\n" + tables_text(found);
  for (const Listing& listing : found.listings) {
    if (!listing.rows.empty()) text += "\n" + listing_text(listing);
  }
  if (found.log && !found.log->history.rows.empty())
    text += "\n" + history_text(found.log->history);
  return text;
}

void run(Arguments& arguments) {
  const Inspection found = inspect(arguments.paths, arguments.scan, arguments.read, arguments.run);
  Report report{.text = as_text(found), .json = as_json(found)};
  const auto has_range = [](const ColumnReport& column) { return column.min.has_value(); };
  if (!arguments.scan && std::ranges::none_of(found.columns, has_range)) {
    report.remark =
        "note: the metadata has no ranges of values; --scan reads the rows to find them";
  }
  arguments.show(report);
}

}  // namespace

const Command kInspect{
    .name = "inspect",
    .summary = "Show the layout, sizes and statistics of files",
    .details =
        R"(Only metadata is read, unless --scan is given. A min or max after ≥ or ≤ is a bound, and may be no value of
the column; a blank is not known.

Examples:
  decant inspect trips.parquet
  decant inspect trips/ --select fare,tip
  decant inspect trips.csv.gz --scan --json)",
    .takes = kInputs | kReport | kScan,
    .run = run,
};

}  // namespace decant::cli
