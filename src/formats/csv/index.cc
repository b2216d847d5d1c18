#include "formats/csv/index.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/index.cc"
#include <hwy/foreach_target.h>

#include "core/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace decant::HWY_NAMESPACE {
namespace {

/// Bit i is the parity of bits 0 to i: set from each opening quote until before its closing one.
HWY_INLINE uint64_t prefix_xor(uint64_t bits) {
  HWY_UNROLL(6)
  for (int step = 0; step < 6; ++step) bits ^= bits << (1 << step);
  return bits;
}

void index_csv(const char* text, int32_t begin, int32_t end, Dialect dialect, CsvIndex& index) {
  index.irregular_cells.clear();
  int32_t* const first = index.marks.reset(end - begin + 1);
  int32_t* out = first;
  *out++ = begin - 1;

  size_t line_marks = 0;
  uint64_t all_quotes = dialect.spaced ? 1 : 0;
  // Carried from one block of 64 bytes to the next.
  uint64_t in_quotes = 0;  // All ones or all zeros.
  uint64_t at_start = 1;
  uint64_t after_closing = 0;

  for (int32_t at = begin; at < end; at += 64) {
    const uint64_t in_piece = low_bits(end - at);
    uint64_t lines = in_piece & match_block(text + at, [](ByteVector v) HWY_ATTR {
                       return hn::Or(hn::Eq(v, splat('\n')), hn::Eq(v, splat('\r')));
                     });
    uint64_t marks = lines | (in_piece & match_byte(text + at, dialect.delimiter));
    uint64_t quotes = dialect.quotes ? in_piece & match_byte(text + at, '"') : 0;
    uint64_t starts = marks << 1 | std::exchange(at_start, marks >> 63);

    // Once there were quotes this is always taken, which is cheaper than mispredicting it.
    if ((quotes | all_quotes) != 0) {
      if (dialect.spaced) [[unlikely]] {
        // The sum's carry runs from a cell's start through the spaces there.
        const uint64_t spaces = match_byte(text + at, ' ');
        starts |= (spaces + (starts & spaces)) ^ spaces;
        at_start |= (starts & spaces) >> 63;
      }
      uint64_t inside = 0;
      uint64_t follows_closing = 0;
      for (;;) {
        inside = prefix_xor(quotes) ^ in_quotes;
        follows_closing = (quotes & ~inside) << 1 | after_closing;
        // A quote opens only at a cell's start, or as the second of a doubled pair. Any other is an
        // ordinary character, which changes the meaning of those after it.
        const uint64_t stray = quotes & inside & ~(starts | follows_closing);
        if (stray == 0) [[likely]]
          break;
        quotes ^= stray & -stray;
      }
      marks &= ~inside;
      lines &= ~inside;
      for (uint64_t odd = follows_closing & ~marks & in_piece; odd != 0; odd &= odd - 1) {
        const auto marks_before = static_cast<int32_t>(hwy::PopCount(marks & ((odd & -odd) - 1)));
        index.irregular_cells.push(static_cast<int32_t>(out - first) - 1 + marks_before);
      }
      all_quotes |= quotes;
      after_closing = (quotes & ~inside) >> 63;
      in_quotes = 0 - (inside >> 63);
    }
    line_marks += hwy::PopCount(lines);
    out = write_positions(marks, at, out);
  }
  index.marks.end_at(out);
  index.line_marks = line_marks;
  index.has_quotes = all_quotes != 0;
}

void strip_quotes(const char* text, const int32_t* marks, size_t count, Marks* cells) {
  const hn::CappedTag<int32_t, 16> d;
  const hn::Rebind<uint8_t, decltype(d)> d8;
  constexpr size_t kRun = 512;
  std::array<uint8_t, kRun> firsts{};
  for (size_t run = 0; run < count; run += kRun) {
    const size_t size = std::min(kRun, count - run);
    HWY_UNROLL(8)
    for (size_t i = 0; i < size; ++i) firsts[i] = text[marks[run + i] + 1];
    for (size_t i = 0; i < size; i += hn::Lanes(d)) {
      const auto first = hn::PromoteTo(d, hn::LoadU(d8, &firsts[i]));
      const auto minus_one = hn::VecFromMask(d, hn::Eq(first, hn::Set(d, '"')));
      hn::StoreInterleaved2(hn::Sub(hn::LoadU(d, marks + run + i), minus_one),
                            hn::Add(hn::LoadU(d, marks + run + i + 1), minus_one), d,
                            reinterpret_cast<int32_t*>(cells + run + i));
    }
  }
}

}  // namespace
}  // namespace decant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace decant {

HWY_EXPORT(index_csv);
HWY_EXPORT(strip_quotes);

void strip_quotes(const char* text, const int32_t* marks, size_t count, Marks* cells) {
  HWY_DYNAMIC_DISPATCH(strip_quotes)(text, marks, count, cells);
}

void index_csv(const char* text, int32_t begin, int32_t end, const Dialect& dialect,
               CsvIndex& index) {
  HWY_DYNAMIC_DISPATCH(index_csv)(text, begin, end, dialect, index);
}

}  // namespace decant
#endif
