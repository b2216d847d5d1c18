#pragma once

// Avro's binary encoding. Every buffer here has a Buffer's slack, so a number is read first and its
// end checked afterwards.

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "schema/avro_schema.h"

namespace decant::avro {

constexpr size_t kLongestLong = 10;
constexpr uint64_t kHighBits = 0x8080808080808080;

/// Values that take no bytes cannot be held to the size of their block.
constexpr int64_t kMostEmptyValues = int64_t{1} << 24;

struct Long {
  int64_t value;
  const char* end;
};

Long read_long_bytewise(const char* at);

inline int64_t read_long(const char*& at) {
  auto word = load<uint64_t>(at);
  const uint64_t stops = ~word & kHighBits;
  if (stops == 0) [[unlikely]] {
    const Long result = read_long_bytewise(at);
    at = result.end;
    return result.value;
  }
  at += std::countr_zero(stops) / 8 + 1;
  word &= stops ^ (stops - 1);
  word = (word & 0x007F007F007F007F) | (word & 0x7F007F007F007F00) >> 1;
  word = (word & 0x00003FFF00003FFF) | (word & 0x3FFF00003FFF0000) >> 2;
  return from_zigzag((word & 0x000000000FFFFFFF) | (word & 0x0FFFFFFF00000000) >> 4);
}

inline char* put_long(char* out, int64_t value) {
  uint64_t word = to_zigzag(value);
  for (; word >> 56 != 0; word >>= 7) *out++ = static_cast<char>(word | 0x80);
  const auto more_bytes = static_cast<unsigned>(std::bit_width(word | 1) - 1) * 37 >> 8;  // By 7.
  word = (word & 0x000000000FFFFFFF) | (word & 0x00FFFFFFF0000000) << 4;
  word = (word & 0x00003FFF00003FFF) | (word & 0x0FFFC0000FFFC000) << 2;
  word = (word & 0x007F007F007F007F) | (word & 0x3F803F803F803F80) << 1;
  store(out, word | (kHighBits >> 8 >> (56 - 8 * more_bytes)));
  return out + more_bytes + 1;
}

inline void append_long(int64_t value, Bytes& out) {
  out.end_at(put_long(out.room(kLongestLong), value));
}

[[noreturn, gnu::cold]] void refuse_damaged(std::string_view detail);
[[noreturn, gnu::cold]] void refuse_size(int64_t size);

/// The size of a string or of bytes, which must fit before `end`.
inline size_t read_size(const char*& at, const char* end) {
  const int64_t size = (*at & 0x81) == 0 ? *at++ >> 1 : read_long(at);
  if (size < 0 || size > end - at) refuse_size(size);
  return size;
}

/// Whether all values of the type take no bytes.
bool is_empty(const AvroType& type);

/// A map's entry is encoded as a record of these.
std::vector<AvroType::Field> entry_fields(const AvroType& map);

/// How many items of an array or a map come next; 0 at its end.
int64_t read_item_count(const char*& at, const char* end, bool items_are_empty);

/// Which of `count` branches a union's value takes.
size_t read_tag(const char*& at, size_t count);

/// The position after one value, which is at most `end`.
const char* skip_value(const AvroType& type, const char* at, const char* end);

}  // namespace decant::avro
