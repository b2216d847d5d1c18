#include "values/byte_scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "values/byte_scan.cc"
#include <hwy/foreach_target.h>

#include "core/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace decant::HWY_NAMESPACE {
namespace {

HWY_INLINE auto is_special(ByteVector v, char a, char b) {
  return hn::Or(hn::Or(hn::Eq(v, splat(a)), hn::Eq(v, splat(b))), hn::Lt(v, splat(' ')));
}

TextTally tally_text(const char* text, size_t size) {
  int64_t line_ends = 0;
  uint64_t high = 0;
  for (size_t i = 0; i < size; i += 64) {
    const uint64_t inside = low_bits(size - i);
    uint64_t ends = match_byte(text + i, '\n');
    const uint64_t returns = match_byte(text + i, '\r');
    if (returns != 0) ends |= returns & ~match_byte(text + i + 1, '\n');
    line_ends += std::popcount(ends & inside);
    high |= match_block(text + i, [](ByteVector v) HWY_ATTR { return hn::Gt(v, splat(0x7F)); });
  }
  return {.line_ends = line_ends, .is_ascii = high == 0};
}

size_t find_special(const char* text, size_t size, char a, char b) {
  const ByteTag d;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= size; i += hn::Lanes(d)) {
    const intptr_t found = hn::FindFirstTrue(d, is_special(hn::LoadU(d, bytes + i), a, b));
    if (found >= 0) return i + found;
  }
  // The lanes past the end load as zero, a control character, so the search stops there.
  return i + hn::FindKnownFirstTrue(d, is_special(hn::LoadN(d, bytes + i, size - i), a, b));
}

template <class Test>
HWY_INLINE size_t mark(const void* bytes, size_t size, uint64_t* marks, Test test) {
  size_t count = 0;
  for (size_t i = 0; i < size; i += 64) {
    marks[i / 64] = match_block(static_cast<const char*>(bytes) + i, test) & low_bits(size - i);
    count += hwy::PopCount(marks[i / 64]);
  }
  return count;
}

size_t mark_special(const char* text, size_t size, char a, char b, uint64_t* marks) {
  return mark(text, size, marks, [=](ByteVector v) HWY_ATTR { return is_special(v, a, b); });
}

size_t mark_equal(const uint8_t* bytes, size_t size, uint8_t value, uint64_t* marks) {
  return mark(bytes, size, marks,
              [=](ByteVector v) HWY_ATTR { return hn::Eq(v, hn::Set(ByteTag(), value)); });
}

size_t mark_at_least(const uint8_t* bytes, size_t size, uint8_t value, uint64_t* marks) {
  return mark(bytes, size, marks,
              [=](ByteVector v) HWY_ATTR { return hn::Ge(v, hn::Set(ByteTag(), value)); });
}

void mark_json_stops(const char* text, size_t blocks, uint64_t* string_stops,
                     uint64_t* literal_stops) {
  for (size_t i = 0; i < blocks; ++i, text += 64) {
    string_stops[i] =
        match_block(text, [](ByteVector v) HWY_ATTR { return is_special(v, '"', '\\'); });
    literal_stops[i] = match_block(text, [](ByteVector v) HWY_ATTR {
      const auto closes = hn::Eq(hn::Or(v, splat(0x20)), splat('}'));  // ']' differs by that bit.
      return hn::Or(hn::Or(closes, hn::Eq(v, splat(','))), hn::Le(v, splat(' ')));
    });
  }
}

}  // namespace
}  // namespace decant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace decant {

HWY_EXPORT(tally_text);
HWY_EXPORT(find_special);
HWY_EXPORT(mark_special);
HWY_EXPORT(mark_equal);
HWY_EXPORT(mark_at_least);
HWY_EXPORT(mark_json_stops);

TextTally tally_text(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(tally_text)(text.data(), text.size());
}

size_t find_special(std::string_view text, char a, char b) {
  return HWY_DYNAMIC_DISPATCH(find_special)(text.data(), text.size(), a, b);
}

size_t mark_equal(std::span<const uint8_t> bytes, uint8_t value, uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(mark_equal)(bytes.data(), bytes.size(), value, marks);
}

size_t mark_at_least(std::span<const uint8_t> bytes, uint8_t value, uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(mark_at_least)(bytes.data(), bytes.size(), value, marks);
}

size_t SpecialBytes::mark(std::string_view text, char a, char b) {
  text_ = text;
  uint64_t* const marks = marks_.reset(text.size() / 64 + 1);
  return count_ = HWY_DYNAMIC_DISPATCH(mark_special)(text.data(), text.size(), a, b, marks);
}

void mark_json_stops(const char* text, size_t blocks_of_64, uint64_t* string_stops,
                     uint64_t* literal_stops) {
  HWY_DYNAMIC_DISPATCH(mark_json_stops)(text, blocks_of_64, string_stops, literal_stops);
}

}  // namespace decant
#endif
