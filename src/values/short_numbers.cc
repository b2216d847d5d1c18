#include "values/short_numbers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "values/short_numbers.cc"
#include <hwy/foreach_target.h>

#include "values/cell_words-inl.h"

// Each 64-bit lane holds eight characters of one cell, the last in its top byte, with '0'
// subtracted from every byte by an exclusive or.

HWY_BEFORE_NAMESPACE();
namespace decant::HWY_NAMESPACE {
namespace {

/// The shift that brings the character `count` from the end to the lowest byte.
HWY_INLINE auto shift_for(Words count) {
  return as<uint64_t>(hn::And(hn::Neg(hn::ShiftLeft<3>(count)), words(63)));
}

struct Digits {
  Words value;
  Words scale;
  WordMask has_point;
  WordMask is_valid;
};

/// Converts the last `count` (1 to 8) characters, of which one may be the point.
template <bool kFractions>
HWY_INLINE Digits convert_word(Words text, Words count, char point) {
  const hn::Repartition<uint8_t, WordTag> d8;
  const Words kept = as_words(hn::Shl(as<uint64_t>(words(-1)), shift_for(count)));
  text = hn::And(text, kept);

  Digits digits{.scale = words(0), .has_point = hn::MaskFalse(WordTag())};
  if constexpr (kFractions) {
    const Words ones = words(0x0101010101010101);
    const auto is_point = hn::Eq(as<uint8_t>(text), hn::Set(d8, static_cast<uint8_t>(point ^ '0')));
    const Words points = hn::And(as_words(hn::VecFromMask(d8, is_point)), ones);
    digits.has_point = hn::Ne(points, words(0));
    // The characters before the first point move up over it; a second point stays, and is invalid.
    const Words before = hn::AndNot(points, hn::Sub(points, words(1)));
    const Words after = hn::ShiftLeft<8>(hn::Not(before));
    const Words closed = hn::Or(hn::And(text, after), hn::ShiftLeft<8>(hn::And(text, before)));
    text = hn::IfThenElse(digits.has_point, closed, text);
    digits.scale = as_words(hn::SumsOf8(as<uint8_t>(hn::And(after, ones))));
  }
  digits.is_valid = hn::Eq(as_words(hn::SaturatedSub(as<uint8_t>(text), hn::Set(d8, 9))), words(0));

  const auto pairs =
      hn::SatWidenMulPairwiseAdd(hn::Repartition<int16_t, WordTag>(), as<uint8_t>(text),
                                 as<int8_t>(words(0x010A010A010A010A)));
  const Words quads = as_words(hn::WidenMulPairwiseAdd(hn::Repartition<int32_t, WordTag>(), pairs,
                                                       as<int16_t>(words(0x0001006400010064))));
  digits.value = hn::Add(as_words(hn::MulEven(as<uint32_t>(quads), as<uint32_t>(words(10000)))),
                         hn::ShiftRight<32>(quads));
  return digits;
}

struct Lanes {
  Digits digits;
  Words integer_digits;
  WordMask negative;
};

/// `text[0]` holds the last eight characters, `text[1]` the eight before them, and so on.
template <bool kFractions, size_t kWords>
HWY_INLINE Lanes convert_lanes(const std::array<Words, kWords>& text, Words length, char point) {
  const auto from_end = [&](Words count) HWY_ATTR {
    Words word = text[0];
    for (size_t i = 1; i < kWords; ++i) {
      word = hn::IfThenElse(hn::Gt(count, words(8 * i)), text[i], word);
    }
    return hn::And(as_words(hn::Shr(as<uint64_t>(word), shift_for(count))), words(0xFF));
  };
  const WordMask negative = hn::Eq(from_end(length), words('-' ^ '0'));
  const Words count = hn::MaskedSubOr(length, negative, length, words(1));

  Digits digits =
      convert_word<kFractions>(text[0], kWords > 1 ? hn::Min(count, words(8)) : count, point);
  HWY_UNROLL(2)
  for (size_t i = 1; i < kWords; ++i) {
    const Words here = hn::Sub(count, words(8 * i));
    const Digits high = convert_word<kFractions>(
        hn::IfThenElseZero(hn::Gt(here, words(0)), text[i]), hn::Min(here, words(8)), point);
    const int64_t weight = i == 1 ? 100'000'000 : 10'000'000'000'000'000;
    digits.value =
        hn::MulAdd(high.value, hn::IfThenElse(digits.has_point, words(weight / 10), words(weight)),
                   digits.value);
    digits.scale = hn::MaskedAddOr(digits.scale, high.has_point, high.scale, words(8 * i));
    digits.is_valid = hn::AndNot(hn::And(digits.has_point, high.has_point),
                                 hn::And(digits.is_valid, high.is_valid));
    digits.has_point = hn::Or(digits.has_point, high.has_point);
    if (i == 2) {
      const WordMask fits = hn::And(hn::Lt(high.value, words(900)), hn::Le(length, words(24)));
      digits.is_valid = hn::And(digits.is_valid, fits);
    }
  }

  Words integer_digits = hn::Sub(count, digits.scale);
  integer_digits = hn::MaskedSubOr(integer_digits, digits.has_point, integer_digits, words(1));
  const WordMask starts_with_zero = hn::Eq(from_end(count), words(0));
  const WordMask padded = hn::And(starts_with_zero, hn::Gt(integer_digits, words(1)));
  const WordMask negative_zero = hn::And(negative, hn::Eq(digits.value, words(0)));
  const WordMask bare_point = hn::And(digits.has_point, hn::Eq(digits.scale, words(0)));
  digits.is_valid = hn::AndNot(hn::Or(hn::Or(padded, negative_zero), bare_point),
                               hn::And(digits.is_valid, hn::Gt(integer_digits, words(0))));
  return {.digits = digits,
          .integer_digits = hn::IfThenZeroElse(starts_with_zero, integer_digits),
          .negative = negative};
}

using DoubleTag = hn::Rebind<double, WordTag>;
using Doubles = hn::Vec<DoubleTag>;

HWY_INLINE Doubles doubles(double value) { return hn::Set(DoubleTag(), value); }

/// Exact up to 22, and so is each product on the way.
template <int kBits>
HWY_INLINE Doubles power_of_ten(Words exponent) {
  constexpr std::array kFactors{1e1, 1e2, 1e4, 1e8, 1e16};
  Doubles power = doubles(1);
  HWY_UNROLL(5)
  for (int bit = 0; bit < kBits; ++bit) {
    const auto is_set = hn::RebindMask(DoubleTag(), hn::TestBit(exponent, words(1 << bit)));
    power = hn::MaskedMulOr(power, is_set, power, doubles(kFactors[bit]));
  }
  return power;
}

/// For up to 15 characters. The digits and the power of ten are both exact as doubles, so their
/// quotient is correctly rounded, and gives the number back.
template <int kScaleBits>
HWY_INLINE Doubles short_quotient(const Digits& digits) {
  // Below 2^52 an integer can be placed straight into a double's fraction.
  const Doubles whole = hn::Sub(hn::Or(as<double>(digits.value), doubles(0x1p52)), doubles(0x1p52));
  return hn::Div(whole, power_of_ten<kScaleBits>(digits.scale));
}

/// For more digits than a double has. A fused multiply-add gives what a quotient misses by, in
/// units of the last digit. That corrects it once, and then proves that it is the nearest double
/// and that it gives the number back. Lanes that are too close to call become invalid.
HWY_INLINE Doubles long_quotient(Digits& digits) {
  const Doubles high = hn::ConvertTo(DoubleTag(), digits.value);
  const Doubles low =
      hn::ConvertTo(DoubleTag(), hn::Sub(digits.value, hn::ConvertInRangeTo(WordTag(), high)));
  const Doubles power = power_of_ten<5>(digits.scale);
  const auto miss = [&](Doubles guess)
                        HWY_ATTR { return hn::Add(hn::NegMulAdd(guess, power, high), low); };
  Doubles quotient = hn::Div(high, power);
  quotient = hn::Add(quotient, hn::Div(miss(quotient), power));

  // The gap to the double below, which is the narrower one at a power of two.
  const Words below = hn::Max(hn::Sub(as_words(quotient), words(1)), words(0));
  const Doubles gap = hn::Mul(hn::Sub(quotient, as<double>(below)), power);
  const Doubles allowed = hn::Mul(hn::Min(gap, doubles(1)), doubles(0.499999));
  const WordMask proven = hn::RebindMask(WordTag(), hn::Le(hn::Abs(miss(quotient)), allowed));
  digits.is_valid = HWY_NATIVE_FMA ? hn::And(digits.is_valid, proven) : hn::MaskFalse(WordTag());
  return quotient;
}

template <size_t kWords>
HWY_INLINE void store_values(Lanes& lanes, int64_t largest, int64_t* out) {
  Digits& digits = lanes.digits;
  if (kWords > 2) digits.is_valid = hn::And(digits.is_valid, hn::Le(digits.value, words(largest)));
  const Words value = hn::IfThenElseZero(digits.is_valid, digits.value);
  hn::StoreU(hn::MaskedSubOr(value, lanes.negative, words(0), value), WordTag(), out);
}

template <size_t kWords>
HWY_INLINE void store_values(Lanes& lanes, int64_t /*largest*/, double* out) {
  Digits& digits = lanes.digits;
  const Doubles size = kWords > 2 ? long_quotient(digits) : short_quotient<2 + kWords>(digits);
  const Words value = hn::Or(as_words(size), hn::IfThenElseZero(lanes.negative, words(INT64_MIN)));
  hn::StoreU(as<double>(hn::IfThenElseZero(digits.is_valid, value)), DoubleTag(), out);
}

template <bool kFractions, size_t kWords, class T>
HWY_INLINE void convert_staged(const StagedCells<kWords>& staged, char point, int64_t largest,
                               T* out, ShortNumbers& result) {
  Words most_digits = words(-1);
  Words most_scale = words(0);
  staged.convert(result, [&](size_t i, Words length) HWY_ATTR {
    std::array<Words, kWords> text;
    for (size_t word = 0; word < kWords; ++word) {
      text[word] = hn::Xor(staged.word(word, i), words(0x3030303030303030));
    }
    Lanes lanes = convert_lanes<kFractions>(text, length, point);
    store_values<kWords>(lanes, largest, out + i);
    const WordMask valid = lanes.digits.is_valid;
    most_digits = hn::MaskedMaxOr(most_digits, valid, most_digits, lanes.integer_digits);
    most_scale = hn::MaskedMaxOr(most_scale, valid, most_scale, lanes.digits.scale);
    return valid;
  });
  result.integer_digits = static_cast<int>(hn::ReduceMax(WordTag(), most_digits));
  result.scale = static_cast<int>(hn::ReduceMax(WordTag(), most_scale));
}

template <size_t kWords>
HWY_INLINE StagedCells<kWords> stage(const Cells& cells) {
  return StagedCells<kWords>(cells, [](const char* /*begin*/, const char* end) {
    return std::array{end - 8, end - 16, end - 24};
  });
}

/// With as few words for each cell as the longest one needs.
template <bool kFractions, class T>
HWY_INLINE ShortNumbers parse_cells(const Cells& cells, char point, int64_t largest, T* out) {
  ShortNumbers result;
  const StagedCells<1> staged = stage<1>(cells);
  const int64_t longest = staged.longest();
  if (longest <= 8) {
    convert_staged<kFractions>(staged, point, largest, out, result);
  } else if (longest <= 15) {
    convert_staged<kFractions>(stage<2>(cells), point, largest, out, result);
  } else {
    convert_staged<kFractions>(stage<3>(cells), point, largest, out, result);
  }
  return result;
}

ShortNumbers parse_short_integers(const Cells& cells, int64_t largest, int64_t* out) {
  return parse_cells<false>(cells, '0', largest, out);
}

ShortNumbers parse_short_doubles(const Cells& cells, char point, double* out) {
  return point == '0' ? parse_cells<false>(cells, point, 0, out)
                      : parse_cells<true>(cells, point, 0, out);
}

}  // namespace
}  // namespace decant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace decant {

HWY_EXPORT(parse_short_integers);
HWY_EXPORT(parse_short_doubles);

ShortNumbers parse_short_integers(const Cells& cells, int64_t largest, int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(parse_short_integers)(cells, largest, out);
}

ShortNumbers parse_short_doubles(const Cells& cells, char point, double* out) {
  return HWY_DYNAMIC_DISPATCH(parse_short_doubles)(cells, point, out);
}

}  // namespace decant
#endif
