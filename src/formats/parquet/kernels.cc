#include "formats/parquet/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/parquet/kernels.cc"
#include <hwy/foreach_target.h>

#include "core/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace decant::HWY_NAMESPACE {
namespace {

void raise_levels(const uint8_t* levels, uint8_t level, const uint8_t* valid, size_t count,
                  uint8_t* out) {
  const ByteTag d;
  const ByteVector current = hn::Set(d, level);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const ByteVector before = levels == nullptr ? current : hn::LoadU(d, levels + i);
    auto rises = hn::Eq(before, current);
    if (valid != nullptr) rises = hn::And(rises, hn::LoadMaskBits(d, valid + i / 8));
    hn::StoreU(hn::MaskedAddOr(before, rises, before, hn::Set(d, 1)), d, out + i);
  }
}

size_t select_level(const uint8_t* levels, uint8_t level, size_t count, int32_t* out) {
  int32_t* end = out;
  for (size_t i = 0; i < count; i += 64) {
    const uint64_t bits = match_byte(levels + i, static_cast<char>(level)) & low_bits(count - i);
    end = write_positions(bits, static_cast<int32_t>(i), end);
  }
  return end - out;
}

/// Closes the gaps between the numbers in each word: neighbours first, then pairs, and so on.
template <class T>
HWY_INLINE void squeeze_words(const T* numbers, size_t words, int width, uint64_t* out) {
  const hn::CappedTag<uint64_t, 8> d;
  constexpr size_t kPerWord = 8 / sizeof(T);
  for (size_t i = 0; i < words; i += hn::Lanes(d)) {
    auto word =
        hn::BitCast(d, hn::LoadU(hn::Repartition<T, decltype(d)>(), numbers + i * kPerWord));
    HWY_UNROLL(3)
    for (int field = 8 * sizeof(T), used = width; field < 64; field *= 2, used *= 2) {
      const auto low_fields = hn::Set(d, ~uint64_t{0} / ((uint64_t{1} << field) + 1));
      word = hn::Or(hn::And(word, low_fields),
                    hn::ShiftRightSame(hn::AndNot(low_fields, word), field - used));
    }
    hn::StoreU(word, d, out + i);
  }
}

/// A group of eight numbers takes `width` bytes.
template <class T>
HWY_INLINE void append_groups(const T* numbers, size_t groups, int width, Bytes& bytes) {
  if (groups == 0) return;
  append_varint(groups << 1 | 1, bytes);
  char* out = bytes.extend(groups * width);
  constexpr size_t kRun = 128;
  std::array<uint64_t, kRun * sizeof(T)> words;
  for (size_t first = 0; first < groups; first += kRun) {
    const size_t count = std::min(kRun, groups - first);
    squeeze_words(numbers + 8 * first, count * sizeof(T), width, words.data());
    for (size_t i = 0; i < count; ++i, out += width) {
      if constexpr (sizeof(T) == 1) {
        store(out, words[i]);
      } else {
        const int half = 4 * width;
        store(out, words[2 * i] | words[2 * i + 1] << 1 << (half - 1));
        store(out + 8, words[2 * i + 1] >> (64 - half));
      }
    }
  }
}

template <class T>
HWY_INLINE size_t run_length(const T* numbers, size_t count) {
  const hn::CappedTag<T, 32> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const intptr_t other =
        hn::FindFirstTrue(d, hn::Ne(hn::LoadU(d, numbers + i), hn::Set(d, numbers[0])));
    if (other >= 0) return std::min(i + other, count);
  }
  return count;
}

template <class T>
HWY_INLINE size_t append_hybrid_of(T* numbers, size_t count, int width, bool is_end, Bytes& out) {
  // Shorter runs would save a few bytes, and cost writer and reader a mispredicted branch each.
  const size_t shortest_run = width <= 2 ? 128 : 32;
  std::fill_n(numbers + count, 8, T{0});
  size_t packed_from = 0;
  for (size_t i = 0; i < count;) {
    const size_t run = run_length(numbers + i, count - i);
    if (run < shortest_run && run < count) {
      i += 32;
      continue;
    }
    append_groups(numbers + packed_from, (i - packed_from) / 8, width, out);
    append_varint(run << 1, out);
    store(out.extend((width + 7) / 8), numbers[i]);
    packed_from = i += run;
  }
  append_groups(numbers + packed_from, (count - packed_from + (is_end ? 7 : 0)) / 8, width, out);
  return (count - packed_from) % 8;
}

size_t append_hybrid8(uint8_t* numbers, size_t count, int width, bool is_end, Bytes& out) {
  return append_hybrid_of(numbers, count, width, is_end, out);
}

void append_hybrid16(uint16_t* numbers, size_t count, int width, Bytes& out) {
  append_hybrid_of(numbers, count, width, /*is_end=*/true, out);
}

template <class T>
HWY_INLINE void unpack_as(const char* packed, size_t first, size_t count, size_t width, T* out) {
  const auto one_by_one = [&](size_t from, size_t to) {
    for (size_t i = from, bit = (first + from) * width; i < to; ++i, bit += width) {
      out[i] = static_cast<T>(load<uint64_t>(packed + bit / 8) >> bit % 8 & low_bits(width));
    }
  };
  const hn::CappedTag<uint32_t, 8> d;
  if (width > 16 || hn::Lanes(d) < 4 || HWY_TARGET == HWY_SSE2) return one_by_one(0, count);
  const size_t head = std::min(count, (8 - first % 8) % 8);
  one_by_one(0, head);

  // A group of eight lies within 16 bytes. Each lane picks the three that its number touches.
  const hn::Repartition<uint8_t, decltype(d)> d8;
  const auto mask = hn::Set(d, static_cast<uint32_t>(low_bits(width)));
  for (size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
    const auto bits = hn::Mul(hn::Iota(d, lane), hn::Set(d, static_cast<uint32_t>(width)));
    const auto bytes =
        hn::MulAdd(hn::ShiftRight<3>(bits), hn::Set(d, 0x010101), hn::Set(d, 0x020100));
    const auto picks = hn::Min(hn::BitCast(d8, bytes), hn::Set(d8, 15));
    const auto shifts = hn::And(bits, hn::Set(d, 7));
    const auto* group = reinterpret_cast<const uint8_t*>(packed) + (first + head) / 8 * width;
    for (size_t i = head; i < count; i += 8, group += width) {
      const auto words = hn::BitCast(d, hn::TableLookupBytes(hn::LoadDup128(d8, group), picks));
      const auto numbers = hn::And(hn::Shr(words, shifts), mask);
      if constexpr (sizeof(T) == 4) {
        hn::StoreU(numbers, d, out + i + lane);
      } else {
        const hn::Rebind<T, decltype(d)> narrow;
        hn::StoreU(hn::TruncateTo(narrow, numbers), narrow, out + i + lane);
      }
    }
  }
}

void unpack8(const char* packed, size_t first, size_t count, int width, uint8_t* out) {
  unpack_as(packed, first, count, width, out);
}

void unpack32(const char* packed, size_t first, size_t count, int width, uint32_t* out) {
  unpack_as(packed, first, count, width, out);
}

size_t match_few(const char* values, size_t count, const uint64_t* entries, size_t entry_count,
                 uint16_t* indices) {
  const hn::ScalableTag<uint64_t> d;
  const hn::Rebind<uint16_t, decltype(d)> d16;
  constexpr size_t kVectors = 4;
  const size_t step = kVectors * hn::Lanes(d);
  const auto none = hn::Set(d, UINT64_MAX);
  size_t done = 0;
  for (; done + step <= count; done += step) {
    std::array<hn::Vec<decltype(d)>, kVectors> wanted;
    std::array found{none, none, none, none};
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      wanted[v] = hn::LoadU(d, reinterpret_cast<const uint64_t*>(values) + done + v * hn::Lanes(d));
    }
    auto index = hn::Zero(d);
    for (size_t e = 0; e < entry_count; ++e, index = hn::Sub(index, none)) {
      HWY_UNROLL(4)
      for (size_t v = 0; v < kVectors; ++v) {
        found[v] = hn::IfThenElse(hn::Eq(wanted[v], hn::Set(d, entries[e])), index, found[v]);
      }
    }
    if (!hn::AllFalse(d, hn::Eq(hn::Or(hn::Or3(found[0], found[1], found[2]), found[3]), none)))
      break;
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      hn::StoreU(hn::TruncateTo(d16, found[v]), d16, indices + done + v * hn::Lanes(d));
    }
  }
  return done;
}

template <class T>
Extremes<T> find_extremes(const T* values, size_t count) {
  const hn::ScalableTag<T> d;
  const auto first = hn::Set(d, values[0]);
  std::array<hn::Vec<decltype(d)>, 2> min{first, first};
  auto max = min;
  auto nan = hn::MaskFalse(d);
  const auto add = [&](size_t half, auto v) HWY_ATTR {
    min[half] = hn::Min(min[half], v);
    max[half] = hn::Max(max[half], v);
    if constexpr (std::is_floating_point_v<T>) nan = hn::Or(nan, hn::IsNaN(v));
  };
  size_t i = 0;
  for (; i + 2 * hn::Lanes(d) <= count; i += 2 * hn::Lanes(d)) {
    add(0, hn::LoadU(d, values + i));
    add(1, hn::LoadU(d, values + i + hn::Lanes(d)));
  }
  for (; i < count; i += hn::Lanes(d)) add(0, hn::LoadNOr(first, d, values + i, count - i));
  return {.min = hn::ReduceMin(d, hn::Min(min[0], min[1])),
          .max = hn::ReduceMax(d, hn::Max(max[0], max[1])),
          .has_nan = !hn::AllFalse(d, nan)};
}

}  // namespace
}  // namespace decant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace decant {

HWY_EXPORT(raise_levels);
HWY_EXPORT(select_level);
HWY_EXPORT(match_few);
HWY_EXPORT(unpack8);
HWY_EXPORT(unpack32);
HWY_EXPORT(append_hybrid8);
HWY_EXPORT(append_hybrid16);

void raise_levels(const uint8_t* levels, uint8_t level, const uint8_t* valid, size_t count,
                  uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(raise_levels)(levels, level, valid, count, out);
}

size_t select_level(const uint8_t* levels, uint8_t level, size_t count, int32_t* out) {
  return HWY_DYNAMIC_DISPATCH(select_level)(levels, level, count, out);
}

size_t match_few(const char* values, size_t count, std::span<const uint64_t> entries,
                 uint16_t* indices) {
  return HWY_DYNAMIC_DISPATCH(match_few)(values, count, entries.data(), entries.size(), indices);
}

void unpack(const char* packed, size_t first, size_t count, int width, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(unpack8)(packed, first, count, width, out);
}

void unpack(const char* packed, size_t first, size_t count, int width, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(unpack32)(packed, first, count, width, out);
}

void append_hybrid(Buffer<uint8_t>& numbers, int bit_width, Bytes& out) {
  HWY_DYNAMIC_DISPATCH(append_hybrid8)(numbers.data(), numbers.size(), bit_width, true, out);
}

void append_hybrid_start(Buffer<uint8_t>& numbers, int bit_width, Bytes& out) {
  const size_t left =
      HWY_DYNAMIC_DISPATCH(append_hybrid8)(numbers.data(), numbers.size(), bit_width, false, out);
  std::memmove(numbers.data(), numbers.end() - left, left);
  numbers.truncate(left);
}

void append_hybrid(Buffer<uint16_t>& numbers, int bit_width, Bytes& out) {
  HWY_DYNAMIC_DISPATCH(append_hybrid16)(numbers.data(), numbers.size(), bit_width, out);
}

template <class T>
Extremes<T> find_extremes(std::span<const T> values) {
  HWY_EXPORT_T(Table, find_extremes<T>);
  return HWY_DYNAMIC_DISPATCH_T(Table)(values.data(), values.size());
}

template Extremes<int32_t> find_extremes(std::span<const int32_t>);
template Extremes<int64_t> find_extremes(std::span<const int64_t>);
template Extremes<uint32_t> find_extremes(std::span<const uint32_t>);
template Extremes<uint64_t> find_extremes(std::span<const uint64_t>);
template Extremes<float> find_extremes(std::span<const float>);
template Extremes<double> find_extremes(std::span<const double>);

}  // namespace decant
#endif
