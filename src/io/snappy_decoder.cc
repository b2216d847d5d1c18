#include "io/snappy_decoder.h"

#include <array>
#include <cstdint>
#include <utility>

#include "core/buffer.h"

namespace decant {
namespace {

constexpr size_t kLongestCopy = 64;
/// A longer literal's length follows its first byte.
constexpr size_t kLongestInTag = 60;

enum Kind : uint8_t { kLiteral, kNearCopy, kCopy, kFarCopy };

/// What an element's first byte says.
struct Tag {
  uint32_t mask;  // Of the distance's bytes, which follow.
  uint16_t high_distance;
  uint16_t length;
};

constexpr auto kTags = [] {
  std::array<Tag, 256> tags{};
  constexpr std::array<uint32_t, 4> kMasks{0, 0xFF, 0xFFFF, 0xFFFFFFFF};
  for (size_t byte = 0; byte < tags.size(); ++byte) {
    const bool is_near = byte % 4 == kNearCopy;
    tags[byte] = {.mask = kMasks[byte % 4],
                  .high_distance = static_cast<uint16_t>(is_near ? byte >> 5 << 8 : 0),
                  .length = static_cast<uint16_t>(is_near ? (byte >> 2 & 7) + 4 : (byte >> 2) + 1)};
  }
  return tags;
}();

struct Cursor {
  const char* in;
  char* out;
};

/// All is read before any is written, so the two may overlap.
[[gnu::always_inline]] inline void move_longest(char* to, const char* from) {
  using Quarter [[gnu::vector_size(kLongestCopy / 4)]] = char;
  const std::array quarters{load<Quarter>(from), load<Quarter>(from + 16), load<Quarter>(from + 32),
                            load<Quarter>(from + 48)};
#pragma GCC unroll 4
  for (size_t i = 0; i < quarters.size(); ++i) store(to + 16 * i, quarters[i]);
}

/// A copy that overlaps itself repeats its first `distance` bytes.
void repeat(char* out, size_t distance, size_t length) {
  const char* const from = out - distance;
  for (const char* const end = out + length; out < end; out += out - from) {
    move_longest(out, from);
  }
}

/// Takes any one element, with every check. Its `in` is null if the element is damaged.
[[gnu::noinline]] Cursor take_element(Cursor at, const char* in_end, std::span<char> whole) {
  const auto byte = static_cast<uint8_t>(*at.in++);
  const Tag tag = kTags[byte];
  const bool is_literal = byte % 4 == kLiteral;
  const size_t extra = is_literal ? std::max<size_t>(tag.length, kLongestInTag) - kLongestInTag
                                  : size_t{1} << (byte % 4 - 1);
  if (std::cmp_greater(extra, in_end - at.in)) return {};
  size_t number = 0;
  for (size_t i = 0; i < extra; ++i) number |= size_t{static_cast<uint8_t>(*at.in++)} << 8 * i;

  const size_t length = is_literal && extra > 0 ? number + 1 : tag.length;
  const size_t written = at.out - whole.data();
  if (written + length > whole.size()) return {};
  if (is_literal) {
    if (std::cmp_greater(length, in_end - at.in)) return {};
    std::memcpy(at.out, at.in, length);
    return {.in = at.in + length, .out = at.out + length};
  }
  const size_t distance = number + tag.high_distance;
  if (distance == 0 || distance > written) return {};
  repeat(at.out, distance, length);
  return {.in = at.in, .out = at.out + length};
}

}  // namespace

bool decode_snappy(std::string_view elements, std::span<char> whole) {
  const char* in = elements.data();
  const char* const in_end = in + elements.size();
  char* out = whole.data();
  const char* const out_end = out + whole.size();
  const char* const in_limit = in_end - std::min(elements.size(), kLongestCopy + 2);
  while (in < in_end) {
    // Literals and copies come in no order that a branch could predict, so they share one path.
    while (in < in_limit && out < out_end) {
      const size_t byte = static_cast<uint8_t>(*in);
      const Tag tag = kTags[byte];
      const size_t kind = byte % 4;
      const size_t distance = (load<uint32_t>(in + 1) & tag.mask) + size_t{tag.high_distance};
      const size_t if_literal = -size_t{kind == kLiteral};
      if (byte >= 4 * kLongestInTag && kind == kLiteral) [[unlikely]]
        break;
      if (kind == kFarCopy || distance > static_cast<size_t>(out - whole.data()) ||
          (distance | if_literal) < tag.length) [[unlikely]]
        break;
      const char* const from =
          __builtin_expect_with_probability(kind == kLiteral, 0, 0.5) ? in + 1 : out - distance;
      move_longest(out, from);
      out += tag.length;
      in += (((byte >> 2) + 1) & if_literal) + kind + 1;
    }
    const Cursor next = take_element({.in = in, .out = out}, in_end, whole);
    if (next.in == nullptr) return false;
    in = next.in;
    out = next.out;
  }
  return out == out_end;
}

}  // namespace decant
