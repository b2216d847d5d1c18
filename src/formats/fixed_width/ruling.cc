#include "formats/fixed_width/ruling.h"

#include <algorithm>

#include "core/strings.h"

namespace decant::fixed_width {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

}  // namespace

std::string_view without_end_spaces(std::string_view line) {
  for (;; line.remove_suffix(kNoBreakSpace.size())) {
    line = line.substr(0, line.find_last_not_of(' ') + 1);
    if (!line.ends_with(kNoBreakSpace)) return line;
  }
}

bool is_rule(std::string_view line) {
  return (line.contains("--") || line.contains("==")) &&
         outline_of(line).find_first_not_of("-=+|: ") == kNowhere;
}

bool underlines(std::string_view rule, std::string_view header) {
  if (!is_rule(rule)) return false;
  const std::string dashes = outline_of(without_end_spaces(rule));
  const auto lies_under = [&](Unit unit) {
    for (size_t i = 0; const char c : outline_of(header, unit)) {
      if (c != ' ' && (i >= dashes.size() || dashes[i] == ' ')) return false;
      ++i;
    }
    return true;
  };
  return lies_under(Unit::kCharacters) || lies_under(Unit::kCells);
}

std::optional<Places> places_of_rule(std::string_view line, Unit unit) {
  const std::string rule = outline_of(without_end_spaces(line));
  const bool has_bars = rule.find_first_of("+|") != kNowhere;
  const std::string_view separators = has_bars ? "+|" : " ";
  Places places{.origin = has_bars ? Places::Origin::kBars : Places::Origin::kInferred,
                .unit = unit};
  const auto first = static_cast<int32_t>(rule.find_first_not_of(' '));
  for (int32_t i = first; i < std::ssize(rule); ++i) {
    if (separators.contains(rule[i])) {
      if (has_bars) places.gaps.push_back({.begin = i, .end = i + 1});
      continue;
    }
    if (i == first || separators.contains(rule[i - 1])) {
      places.columns.push_back({.begin = i == first ? 0 : i});
    }
    places.columns.back().end = i + 1;
  }
  if (!has_bars) return places.columns.size() > 1 ? std::optional(places) : std::nullopt;
  if (separators.contains(rule.back())) {
    places.end = static_cast<int32_t>(rule.size());
  } else {
    places.columns.back().end = INT32_MAX;
  }
  return places;
}

bool is_row_count(std::string_view line) {
  line = trim(line);
  const bool is_bracketed = line.starts_with('(') && line.ends_with(')');
  if (is_bracketed) line = line.substr(1, line.size() - 2);
  const size_t digits = line.find_first_not_of("0123456789");
  if (digits == 0 || digits == kNowhere) return false;
  line.remove_prefix(digits);
  for (const std::string_view noun : {" rows", " row(s)", " row", " record(s)"}) {
    if (!line.starts_with(noun)) continue;
    line.remove_prefix(noun.size());
    return is_bracketed
               ? line.empty() || line == " affected"
               : line == " selected." || line == " in set" || line.starts_with(" in set (");
  }
  return false;
}

}  // namespace decant::fixed_width
