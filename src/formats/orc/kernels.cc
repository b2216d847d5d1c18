#include "formats/orc/kernels.h"

#include <limits>

#include "core/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/orc/kernels.cc"
#include <hwy/foreach_target.h>

#include "core/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace decant::HWY_NAMESPACE {
namespace {

orc::IntegerShape shape_of_integers(const int64_t* values, size_t count) {
  const hn::ScalableTag<int64_t> d;
  const auto first = hn::Set(d, values[0]);
  auto min = first;
  auto max = first;
  auto sum = hn::Zero(d);
  auto min_step = hn::Set(d, INT64_MAX);
  auto max_step = hn::Set(d, INT64_MIN);
  size_t changes = 0;
  const auto add = [&](auto lanes, auto value, auto before) HWY_ATTR {
    const auto step = hn::Sub(value, before);
    min = hn::Min(min, value);
    max = hn::Max(max, value);
    sum = hn::Add(sum, hn::IfThenElseZero(lanes, value));
    min_step = hn::MaskedMinOr(min_step, lanes, min_step, step);
    max_step = hn::MaskedMaxOr(max_step, lanes, max_step, step);
    changes += hn::CountTrue(d, hn::Ne(value, before));
  };
  size_t i = 1;
  for (const auto all = hn::Eq(first, first); i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    add(all, hn::LoadU(d, values + i), hn::LoadU(d, values + i - 1));
  }
  const size_t left = count - i;
  add(hn::FirstN(d, left), hn::LoadNOr(first, d, values + i, left),
      hn::LoadNOr(first, d, values + i - 1, left));
  return {.min = hn::ReduceMin(d, min),
          .max = hn::ReduceMax(d, max),
          .sum = hn::ReduceSum(d, hn::MaskedAddOr(sum, hn::FirstN(d, 1), sum, first)),
          .min_step = hn::ReduceMin(d, min_step),
          .max_step = hn::ReduceMax(d, max_step),
          .changes = changes};
}

orc::RealShape shape_of_reals(const double* values, size_t count) {
  const hn::ScalableTag<double> d;
  auto min = hn::Inf(d);
  auto max = hn::Neg(min);
  auto sum = hn::Zero(d);
  const auto add = [&](auto lanes, auto value) HWY_ATTR {
    min = hn::IfThenElse(hn::And(lanes, hn::Lt(value, min)), value, min);
    max = hn::IfThenElse(hn::And(lanes, hn::Gt(value, max)), value, max);
    sum = hn::Add(sum, value);
  };
  size_t i = 0;
  for (const auto all = hn::Eq(min, min); i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    add(all, hn::LoadU(d, values + i));
  }
  add(hn::FirstN(d, count - i), hn::LoadN(d, values + i, count - i));
  return {.min = hn::ReduceMin(d, min), .max = hn::ReduceMax(d, max), .sum = hn::ReduceSum(d, sum)};
}

orc::Outliers find_outliers(const int64_t* values, size_t count, int64_t limit) {
  const hn::CappedTag<int64_t, 8> d;
  const auto most = hn::Set(d, limit);
  orc::Outliers outliers{};
  for (size_t first = 0; first < count; first += 64) {
    uint64_t bits = 0;
    if (first + 64 <= count) {
      HWY_UNROLL(8)
      for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
        bits |= hn::BitsFromMask(d, hn::Gt(hn::LoadU(d, values + first + i), most)) << i;
      }
    } else {
      for (size_t i = first; i < count; ++i) bits |= uint64_t{values[i] > limit} << (i - first);
    }
    outliers.bits[first / 64] = bits;
    outliers.count += hwy::PopCount(bits);
  }
  return outliers;
}

size_t select_bits(const uint64_t* words, size_t count, int32_t* out) {
  int32_t* end = out;
  for (size_t i = 0; i < count; i += 64) {
    end = write_positions(words[i / 64] & low_bits(count - i), static_cast<int32_t>(i), end);
  }
  return end - out;
}

}  // namespace
}  // namespace decant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace decant {

HWY_EXPORT(shape_of_integers);
HWY_EXPORT(shape_of_reals);
HWY_EXPORT(find_outliers);
HWY_EXPORT(select_bits);

orc::IntegerShape orc::shape_of(std::span<const int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(shape_of_integers)(values.data(), values.size());
}

orc::RealShape orc::shape_of(std::span<const double> values) {
  return HWY_DYNAMIC_DISPATCH(shape_of_reals)(values.data(), values.size());
}

orc::Outliers orc::find_outliers(std::span<const int64_t> run, int64_t limit) {
  return HWY_DYNAMIC_DISPATCH(find_outliers)(run.data(), run.size(), limit);
}

size_t orc::select_bits(const uint64_t* words, size_t count, int32_t* out) {
  return HWY_DYNAMIC_DISPATCH(select_bits)(words, count, out);
}

}  // namespace decant
#endif
