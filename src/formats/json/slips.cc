#include "formats/json/slips.h"

#include <algorithm>
#include <initializer_list>

#include "core/strings.h"

namespace decant {

std::optional<std::string_view> name_slip(std::string_view rest) {
  const auto starts = [rest](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [rest](auto word) { return rest.starts_with(word); });
  };
  if (starts({"//", "/*"})) return "JSON has no comments";
  if (starts({"“", "”", "„", "‘", "’", "\x93", "\x94"})) {
    return "JSON takes straight double quotes, not curly ones";
  }
  if (starts({"True", "False", "None", "TRUE", "FALSE", "NULL", "undefined"})) {
    return "JSON spells its words true, false and null";
  }
  if (starts({"\xC2\xA0"})) return "this is a no-break space, and JSON takes only plain ones";
  if (starts({"\xEF\xBB\xBF"})) return "a byte order mark lies here, as where files were joined";
  if (starts({"```"})) return "this is Markdown's fence, not JSON";
  if (rest.size() > 1 && rest[0] == '0' && is_digit(rest[1])) {
    return "a number with a leading zero must be a string in JSON";
  }
  return std::nullopt;
}

}  // namespace decant
