#include "formats/text/dialect.h"

#include <algorithm>

#include "core/strings.h"
#include "formats/text/field_count.h"

namespace decant {
namespace {

/// Reads from the opening quote at `at` to after the closing one.
bool take_quoted(std::string_view text, size_t& at, std::string& out) {
  for (;; out += '"') {
    const size_t quote = text.find('"', at + 1);
    if (quote == std::string_view::npos) return false;
    out += text.substr(at + 1, quote - at - 1);
    at = quote + 1;
    if (at == text.size() || text[at] != '"') return true;
  }
}

}  // namespace

bool SplitRecord::is_blank() const {
  return fields.empty() || (fields.size() == 1 && !fields[0].quoted && filled() == 0);
}

size_t SplitRecord::filled() const {
  return std::ranges::count_if(fields,
                               [](const SplitField& field) { return !trim(field.text).empty(); });
}

std::optional<SplitRecord> split_record(std::string_view text, size_t begin,
                                        const Dialect& dialect) {
  SplitRecord record{.begin = begin};
  for (size_t at = begin; at < text.size(); ++at) {
    if (dialect.spaced) {
      const size_t filled = text.find_first_not_of(' ', at);
      if (filled != std::string_view::npos && text[filled] == '"') at = filled;
    }
    SplitField field{.quoted = dialect.quotes && text[at] == '"'};
    if (field.quoted && !take_quoted(text, at, field.text)) return std::nullopt;
    const size_t start = at;
    while (at < text.size() && text[at] != dialect.delimiter && !is_newline(text[at])) ++at;
    if (at == text.size()) return std::nullopt;

    const std::string_view rest = text.substr(start, at - start);
    if (field.quoted) {
      record.has_text_after_quote |= !trim(rest).empty();
    } else {
      record.has_stray_quote |= dialect.quotes && rest.contains('"');
      field.text = rest;
    }
    const bool is_field = !dialect.runs || field.quoted || !rest.empty();
    if (is_field && std::ssize(record.fields) <= kMostTextFields)
      record.fields.push_back(std::move(field));
    if (is_newline(text[at])) {
      record.end = after_line_end(text, at);
      return record;
    }
  }
  return std::nullopt;
}

}  // namespace decant
