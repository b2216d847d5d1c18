#include "core/strings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdutf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <unordered_map>
#include <unordered_set>

namespace decant {
namespace {

char lower_char(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }

bool is_control(std::string_view character) {
  const auto first = static_cast<uint8_t>(character[0]);
  const bool is_c1 = first == 0xC2 && static_cast<uint8_t>(character[1]) < 0xA0;
  // These reorder the rest of the line.
  const bool is_bidi = (character >= "\xE2\x80\xAA" && character <= "\xE2\x80\xAE") ||
                       (character >= "\xE2\x81\xA6" && character <= "\xE2\x81\xA9");
  return first < 0x20 || first == 0x7F || is_c1 || is_bidi;
}

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower_char);
  return result;
}

bool equals_ignoring_case(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {}, lower_char);
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

std::string listed(std::span<const std::string> items) {
  if (items.size() <= kMostListed) return join(items, ", ");
  return join(items.first(kMostListed), ", ") + ", ...";
}

std::string_view utf8_prefix(std::string_view text, size_t size) {
  if (text.size() <= size) return text;
  return text.substr(0, simdutf::trim_partial_utf8(text.data(), size));
}

std::string shortened(std::string_view text, size_t bytes) {
  return text.size() <= bytes ? std::string(text) : std::string(utf8_prefix(text, bytes - 1)) + "…";
}

std::string in_quotes(std::string_view text) {
  const std::string_view shown = utf8_prefix(text, 80);
  return fmt::format("'{}{}'", shown, shown.size() < text.size() ? "..." : "");
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto first = static_cast<uint8_t>(text[0]);
    const std::string_view character = text.substr(0, std::max(1, std::countl_one(first)));
    if (simdutf::validate_utf8(character.data(), character.size()) && !is_control(character)) {
      result += character;
      text.remove_prefix(character.size());
      continue;
    }
    switch (first) {
      case '\n': result += "\\n"; break;
      case '\r': result += "\\r"; break;
      case '\t': result += "\\t"; break;
      default: result += fmt::format("\\x{:02x}", first);
    }
    text.remove_prefix(1);
  }
  return result;
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string size_text(int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1000;
  std::string_view units = "kMGTPE";
  while (size >= 999.95) {
    size /= 1000;
    units.remove_prefix(1);
  }
  return fmt::format("{:.1f} {}B", size, units[0]);
}

std::string time_text(double seconds) {
  const bool is_short = seconds < 1;
  const double number = is_short ? seconds * 1000 : seconds;
  return fmt::format("{:.{}f} {}", number,
                     number < 1    ? 2
                     : number < 10 ? 1
                                   : 0,
                     is_short ? "ms" : "s");
}

std::string in_sql_quotes(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-+=:,./@%").contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  // These quotes take escapes, so a control character need not reach the terminal.
  const bool needs_escapes = printable(text) != text;
  std::string word = needs_escapes ? "$'" : "'";
  for (const char c : text) {
    const bool is_escaped = needs_escapes && (c < ' ' || c > '~' || c == '\\' || c == '\'');
    word += is_escaped  ? fmt::format("\\x{:02x}", static_cast<uint8_t>(c))
            : c == '\'' ? R"('\'')"
                        : std::string(1, c);
  }
  return word + "'";
}

std::vector<std::string> unique_names(std::span<const std::string> names) {
  // Every name as written is reserved first, so that a made-up one never displaces it.
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, int> uses;
  std::vector<std::string> result;
  for (const std::string& name : names) {
    const std::string stem = name.empty() ? fmt::format("column_{}", result.size() + 1) : name;
    int& use = uses[name.empty() ? "\n" + stem : stem];
    const auto next = [&] { return ++use == 1 ? stem : fmt::format("{}_{}", stem, use); };
    std::string candidate = next();
    if (candidate != name) {
      while (!taken.insert(candidate).second) candidate = next();
    }
    result.push_back(std::move(candidate));
  }
  return result;
}

}  // namespace decant
