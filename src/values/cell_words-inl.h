// For kernels that convert one cell in each 64-bit lane. Included once for each instruction set.

#if defined(DECANT_VALUES_CELL_WORDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DECANT_VALUES_CELL_WORDS_INL_H
#undef DECANT_VALUES_CELL_WORDS_INL_H
#else
#define DECANT_VALUES_CELL_WORDS_INL_H
#endif

#include "core/simd-inl.h"
#include "values/cells.h"

HWY_BEFORE_NAMESPACE();
namespace decant::HWY_NAMESPACE {

using WordTag = hn::CappedTag<int64_t, 8>;
using Words = hn::Vec<WordTag>;
using WordMask = hn::Mask<WordTag>;

HWY_INLINE Words words(int64_t value) { return hn::Set(WordTag(), value); }

template <class T>
HWY_INLINE auto as(Words v) {
  return hn::BitCast(hn::Repartition<T, WordTag>(), v);
}

template <class V>
HWY_INLINE Words as_words(V v) {
  return hn::BitCast(WordTag(), v);
}

/// `kWords` words from each cell, lined up for vector loads. Scalar loads do that faster than
/// gather instructions.
template <size_t kWords>
class StagedCells {
 public:
  /// `locate(begin, end)` gives the addresses of a cell's words.
  template <class Locate>
  HWY_INLINE StagedCells(const Cells cells, Locate locate) : count_(cells.count) {
    const int32_t* marks = cells.marks;
    HWY_UNROLL(4)
    for (size_t i = 0; i < cells.count; ++i, marks += cells.stride) {
      const auto addresses = locate(cells.text + marks[0] + 1, cells.text + marks[1]);
      marks_[i] = load<int64_t>(marks);
      for (size_t word = 0; word < kWords; ++word) words_[word][i] = load<int64_t>(addresses[word]);
    }
    hn::StoreU(words(std::bit_cast<int64_t>(Marks{})), WordTag(), &marks_[count_]);
    for (Column& column : words_) hn::StoreU(words(0), WordTag(), &column[count_]);
  }

  [[nodiscard]] HWY_INLINE Words word(size_t which, size_t i) const {
    return hn::Load(WordTag(), &words_[which][i]);
  }

  [[nodiscard]] HWY_INLINE int64_t longest() const {
    Words most = words(0);
    for (size_t i = 0; i < count_; i += hn::Lanes(WordTag())) most = hn::Max(most, length_at(i));
    return hn::ReduceMax(WordTag(), most);
  }

  /// Calls `lanes(i, length)` for each vector of cells; it returns which of them it parsed.
  template <class Convert>
  HWY_INLINE void convert(ParsedCells& result, Convert lanes) const {
    const WordTag d;
    const size_t count = count_;
    for (size_t block = 0; block < count; block += 64) {
      uint64_t parsed = 0;
      uint64_t filled = 0;
      for (size_t i = block; i < std::min(count, block + 64); i += hn::Lanes(d)) {
        const Words length = length_at(i);
        parsed |= hn::BitsFromMask(d, lanes(i, length)) << (i - block);
        filled |= hn::BitsFromMask(d, hn::Ne(length, words(0))) << (i - block);
      }
      result.parsed[block / 64] = parsed;
      result.other[block / 64] = filled & ~parsed;
    }
  }

 private:
  using Column = std::array<int64_t, ParsedCells::kMost + 8>;

  [[nodiscard]] HWY_INLINE Words length_at(size_t i) const {
    const Words pair = hn::Load(WordTag(), &marks_[i]);
    const Words end = as_words(hn::ShiftRight<32>(as<uint64_t>(pair)));
    return hn::And(hn::Add(end, hn::Not(pair)), words(0xFFFFFFFF));
  }

  alignas(64) Column marks_;
  alignas(64) std::array<Column, kWords> words_;
  size_t count_;
};

}  // namespace decant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
