#include "formats/json/value_end.h"

#include <utility>

#include "core/strings.h"

namespace decant {

RecordEnd json_value_end() {
  return record_end_by([depth = int64_t{0}, in_string = false, is_escaped = false](char c) mutable {
    if (in_string) {
      if (std::exchange(is_escaped, false)) return false;
      is_escaped = c == '\\';
      in_string = c != '"';
      return is_newline(c) || (!in_string && depth == 0);
    }
    switch (c) {
      case '"': in_string = true; return false;
      case '{':
      case '[': ++depth; return false;
      case '}':
      case ']': return --depth <= 0;
      default: return depth == 0 && (c == ',' || c == ' ' || is_newline(c));
    }
  });
}

}  // namespace decant
