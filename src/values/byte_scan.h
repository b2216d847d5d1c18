#pragma once

// Vector searches over bytes.

#include <cstdint>
#include <string_view>

#include "core/buffer.h"

namespace decant {

struct TextTally {
  int64_t line_ends = 0;  ///< LF, CRLF and CR count as one each.
  bool is_ascii = true;
};

/// `text` must lie in a TextBlock: a final CR is not counted if an LF follows it there.
TextTally tally_text(std::string_view text);

/// The position of the first `a`, `b` or control character, or else the size.
size_t find_special(std::string_view text, char a, char b);

/// Sets a bit for each byte that is `value`, and returns how many are. They need a Buffer's slack.
size_t mark_equal(std::span<const uint8_t> bytes, uint8_t value, uint64_t* marks);

size_t mark_at_least(std::span<const uint8_t> bytes, uint8_t value, uint64_t* marks);

/// Where `find_special` would stop in a text that holds many short strings.
class SpecialBytes {
 public:
  /// Returns how many there are. The text needs a Buffer's slack, and must outlast the other calls.
  size_t mark(std::string_view text, char a, char b);

  [[nodiscard]] std::string_view text() const { return text_; }

  [[nodiscard]] bool has_any(size_t at, size_t size) const {
    uint64_t found = 0;
    for (size_t done = 0; count_ > 0 && done < size; done += kStep)
      found |= bits(at + done, size - done);
    return found != 0;
  }

  /// Copies a part of the text, with `put(out, byte)` writing each special byte. Like `put`, it
  /// returns the end of what it wrote, and it needs slack after that.
  template <class Put>
  char* copy(char* out, size_t at, size_t size, Put put) const {
    const char* const text = text_.data();
    size_t next = at;
    const auto copy_up_to = [&](size_t end) {
      copy_with_slack(out, text + next, end - next);
      return out + (end - next);
    };
    for (size_t done = 0; count_ > 0 && done < size; done += kStep) {
      for_each_bit(bits(at + done, size - done), [&](size_t bit) {
        out = put(copy_up_to(at + done + bit), text[at + done + bit]);
        next = at + done + bit + 1;
      });
    }
    return copy_up_to(at + size);
  }

 private:
  static constexpr size_t kStep = 56;  // One load gives this many bits from any position.

  [[nodiscard]] uint64_t bits(size_t at, size_t size) const {
    return load<uint64_t>(marks_.bytes().data() + at / 8) >> at % 8 &
           low_bits(std::min(size, kStep));
  }

  std::string_view text_;
  Buffer<uint64_t> marks_;
  size_t count_ = 0;
};

/// Sets a bit for each byte that interrupts a JSON string, and each that ends a number or a word.
void mark_json_stops(const char* text, size_t blocks_of_64, uint64_t* string_stops,
                     uint64_t* literal_stops);

}  // namespace decant
