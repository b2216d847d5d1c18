#include "values/copy_cells.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "values/copy_cells.cc"
#include <hwy/foreach_target.h>

#include "core/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace decant::HWY_NAMESPACE {
namespace {

using Offsets = std::array<int32_t, ParsedCells::kMost + 64>;

/// Each copy is `kStep` bytes, whatever the cell's length; the next one overwrites the excess.
template <size_t kStep>
HWY_INLINE void copy_steps(const char* text, const Offsets& befores, const int32_t* ends,
                           size_t count, int32_t start, char* out) {
  const hn::CappedTag<uint8_t, kStep> d;
  HWY_UNROLL(4)
  for (size_t i = 0; i < count; ++i) {
    const auto* const from = reinterpret_cast<const uint8_t*>(text + 1 + befores[i]);
    auto* const to = reinterpret_cast<uint8_t*>(out + start);
    HWY_UNROLL(4)
    for (size_t j = 0; j < kStep; j += hn::Lanes(d)) hn::StoreU(hn::LoadU(d, from + j), d, to + j);
    if (kStep == 64 && ends[i] - start > 64) std::memcpy(to + 64, from + 64, ends[i] - start - 64);
    start = ends[i];
  }
}

ParsedCells copy_cells(const Cells cells, Bytes& bytes, int32_t* ends) {
  alignas(64) Offsets befores;
  alignas(64) Offsets sizes;
  const auto start = static_cast<int32_t>(bytes.size());
  int32_t end = start;
  const int32_t* marks = cells.marks;
  HWY_UNROLL(4)
  for (size_t i = 0; i < cells.count; ++i, marks += cells.stride) {
    const int32_t size = marks[1] - marks[0] - 1;
    befores[i] = marks[0];
    sizes[i] = size;
    ends[i] = end += size;
  }
  std::fill_n(&sizes[cells.count], 64, 0);

  ParsedCells result;
  const hn::CappedTag<int32_t, 16> d;
  auto longest = hn::Zero(d);
  for (size_t block = 0; block < cells.count; block += 64) {
    uint64_t filled = 0;
    for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
      const auto size = hn::Load(d, &sizes[block + i]);
      longest = hn::Max(longest, size);
      filled |= hn::BitsFromMask(d, hn::Ne(size, hn::Zero(d))) << i;
    }
    for_each_bit(~filled & low_bits(cells.count - block),
                 [&](size_t i) { filled |= uint64_t{cells.text[befores[block + i]] == '"'} << i; });
    result.parsed[block / 64] = filled;
  }

  bytes.extend(end - start);
  if (const int32_t most = hn::ReduceMax(d, longest); most <= 16) {
    copy_steps<16>(cells.text, befores, ends, cells.count, start, bytes.data());
  } else if (most <= 32) {
    copy_steps<32>(cells.text, befores, ends, cells.count, start, bytes.data());
  } else {
    copy_steps<64>(cells.text, befores, ends, cells.count, start, bytes.data());
  }
  return result;
}

}  // namespace
}  // namespace decant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace decant {

HWY_EXPORT(copy_cells);

ParsedCells copy_cells(const Cells& cells, Bytes& bytes, int32_t* ends) {
  return HWY_DYNAMIC_DISPATCH(copy_cells)(cells, bytes, ends);
}

}  // namespace decant
#endif
