#include "formats/csv/preamble.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "core/strings.h"

namespace decant {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kSeparatorLine = "sep=";
constexpr std::string_view kTypeLine = "#TYPE ";

bool starts_in_any_case(std::string_view text, std::string_view lower_case) {
  return equals_ignoring_case(text.substr(0, lower_case.size()), lower_case);
}

std::optional<char> named_delimiter(std::string_view line, std::string_view rest) {
  const bool is_quoted = line.size() > 2 && line.starts_with('"') && line.ends_with('"');
  if (is_quoted) line = line.substr(1, line.size() - 2);
  if (line.size() != kSeparatorLine.size() + 1 || !starts_in_any_case(line, kSeparatorLine)) {
    return std::nullopt;
  }
  if (!is_quoted) return line.back();
  // In quotes it may as well be the name of the only column.
  const std::optional<SplitRecord> next = split_record(rest, 0, {.delimiter = line.back()});
  const bool splits =
      std::string_view(",;|\t").contains(line.back()) && next && next->fields.size() > 1;
  return splits ? std::optional(line.back()) : std::nullopt;
}

}  // namespace

Preamble preamble_of(std::string_view text, bool has_header) {
  size_t at = 0;
  while (has_header && text.substr(at).starts_with(kByteOrderMark)) at += kByteOrderMark.size();
  const size_t end = text.find_first_of("\r\n", at);
  if (end == std::string_view::npos) return {.size = at};
  const std::string_view line = text.substr(at, end - at);
  const size_t next = after_line_end(text, end);
  const std::string_view rest = text.substr(next);
  if (const std::optional<char> delimiter = named_delimiter(line, rest)) {
    return {.size = next, .delimiter = delimiter};
  }
  // Export-Csv quotes every name.
  return {.size = has_header && line.starts_with(kTypeLine) && rest.starts_with('"') ? next : at};
}

std::optional<std::string_view> other_document(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kStarts{{
      {"<!doctype html", "a web page"},
      {"<html", "a web page"},
      {"{\\rtf1", "rich text"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook or another Office file"},
  }};
  for (const auto& [start, what] : kStarts) {
    if (starts_in_any_case(text, start)) return what;
  }
  return std::nullopt;
}

bool passes_for_preamble(std::string_view text) {
  return text.starts_with(kByteOrderMark) || text.starts_with("# ") ||
         text.starts_with(kTypeLine) || starts_in_any_case(text, kSeparatorLine) ||
         other_document(text);
}

bool is_dashes(std::string_view text) {
  return text.find_first_not_of("-: ") == std::string_view::npos && text.contains("--");
}

bool is_rule(const SplitRecord& record, const SplitRecord& header) {
  const auto underlines = [](const auto& pair) {
    const auto& [cell, name] = pair;
    const std::string_view text = trim(cell.text);
    return !cell.quoted &&
           (text.empty() ? trim(name.text).empty() : text == "-" || is_dashes(text));
  };
  return record.fields.size() == header.fields.size() &&
         std::ranges::any_of(record.fields, is_dashes, &SplitField::text) &&
         std::ranges::all_of(std::views::zip(record.fields, header.fields), underlines);
}

}  // namespace decant
