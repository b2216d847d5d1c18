// Shared by the vector kernels. Highway includes this once for each instruction set.

#if defined(DECANT_CORE_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DECANT_CORE_SIMD_INL_H
#undef DECANT_CORE_SIMD_INL_H
#else
#define DECANT_CORE_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace decant::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using ByteTag = hn::CappedTag<uint8_t, 64>;
using ByteVector = hn::Vec<ByteTag>;

HWY_INLINE ByteVector splat(char c) { return hn::Set(ByteTag(), static_cast<uint8_t>(c)); }

/// Bit i tells whether `test` holds for byte i of the 64 at `block`.
template <class Test>
HWY_INLINE uint64_t match_block(const void* block, Test test) {
  const ByteTag d;
  uint64_t bits = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
    bits |= hn::BitsFromMask(d, test(hn::LoadU(d, static_cast<const uint8_t*>(block) + i))) << i;
  }
  return bits;
}

HWY_INLINE uint64_t match_byte(const void* block, char c) {
  return match_block(block, [c](ByteVector v) HWY_ATTR { return hn::Eq(v, splat(c)); });
}

/// Writes `base` plus the position of each set bit, and up to 16 more values of no meaning.
HWY_INLINE int32_t* write_positions(uint64_t bits, int32_t base, int32_t* out) {
  const size_t count = hwy::PopCount(bits);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  // One instruction compresses all 64 bytes here; on other targets it is a slow emulation.
  const ByteTag d8;
  const hn::ScalableTag<int32_t> d32;
  const hn::Rebind<uint8_t, decltype(d32)> quarter;
  auto packed = hn::Compress(hn::Iota(d8, 0), hn::Mask512<uint8_t>{bits});
  for (size_t i = 0;;) {
    const auto positions = hn::PromoteTo(d32, hn::ResizeBitCast(quarter, packed));
    hn::StoreU(hn::Add(positions, hn::Set(d32, base)), d32, out + i);
    i += 16;
    if (i >= count) break;
    packed = hn::SlideDownBlocks<1>(d8, packed);
  }
#else
  // Eight at a time whatever the count, which keeps the loop's branch predictable.
  for (size_t i = 0; i < count; i += 8) {
    HWY_UNROLL(8)
    for (size_t j = 0; j < 8; ++j, bits &= bits - 1) {
      out[i + j] = base + std::countr_zero(bits);
    }
  }
#endif
  return out + count;
}

}  // namespace decant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
