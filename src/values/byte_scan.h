#pragma once

// Vector searches over bytes.

#include <cstdint>
#include <string_view>

namespace decant {

struct TextTally {
  int64_t line_ends = 0;  ///< LF, CRLF and CR count as one each.
  bool is_ascii = true;
};

/// `text` must lie in a TextBlock: a final CR is not counted if an LF follows it there.
TextTally tally_text(std::string_view text);

/// The position of the first `a`, `b` or control character, or else the size.
size_t find_special(std::string_view text, char a, char b);

/// Sets a bit for each byte that interrupts a JSON string, and each that ends a number or a word.
void mark_json_stops(const char* text, size_t blocks_of_64, uint64_t* string_stops,
                     uint64_t* literal_stops);

}  // namespace decant
