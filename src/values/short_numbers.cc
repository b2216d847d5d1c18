#include "values/short_numbers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "values/short_numbers.cc"
#include <hwy/foreach_target.h>

#include "values/cell_words-inl.h"

// Each 64-bit lane holds the last eight characters of one cell, the last in its top byte, with '0'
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

/// `head` holds the eight characters before `tail`, and is used only if `kLong`.
template <bool kFractions, bool kLong>
HWY_INLINE Lanes convert_lanes(Words head, Words tail, Words length, char point) {
  const auto from_end = [&](Words count) HWY_ATTR {
    const Words word = kLong ? hn::IfThenElse(hn::Gt(count, words(8)), head, tail) : tail;
    return hn::And(as_words(hn::Shr(as<uint64_t>(word), shift_for(count))), words(0xFF));
  };
  const WordMask negative = hn::Eq(from_end(length), words('-' ^ '0'));
  const Words count = hn::MaskedSubOr(length, negative, length, words(1));

  Digits digits = convert_word<kFractions>(tail, kLong ? hn::Min(count, words(8)) : count, point);
  if constexpr (kLong) {
    head = hn::IfThenElseZero(hn::Gt(count, words(8)), head);
    const Digits high = convert_word<kFractions>(head, count, point);
    const Words weight = hn::IfThenElse(digits.has_point, words(10'000'000), words(100'000'000));
    digits.value = hn::Add(digits.value,
                           as_words(hn::MulEven(as<uint32_t>(high.value), as<uint32_t>(weight))));
    digits.scale = hn::MaskedAddOr(digits.scale, high.has_point, high.scale, words(8));
    digits.is_valid = hn::AndNot(hn::And(digits.has_point, high.has_point),
                                 hn::And(digits.is_valid, high.is_valid));
    digits.is_valid = hn::And(digits.is_valid, hn::Lt(length, words(16)));
    digits.has_point = hn::Or(digits.has_point, high.has_point);
  }

  Words integer_digits = hn::Sub(count, digits.scale);
  integer_digits = hn::MaskedSubOr(integer_digits, digits.has_point, integer_digits, words(1));
  const WordMask padded =
      hn::And(hn::Eq(from_end(count), words(0)), hn::Gt(integer_digits, words(1)));
  const WordMask negative_zero = hn::And(negative, hn::Eq(digits.value, words(0)));
  const WordMask bare_point = hn::And(digits.has_point, hn::Eq(digits.scale, words(0)));
  digits.is_valid = hn::AndNot(hn::Or(hn::Or(padded, negative_zero), bare_point),
                               hn::And(digits.is_valid, hn::Gt(integer_digits, words(0))));
  return {.digits = digits, .integer_digits = integer_digits, .negative = negative};
}

HWY_INLINE void store_values(const Lanes& lanes, int64_t* out) {
  const Words value = hn::IfThenElseZero(lanes.digits.is_valid, lanes.digits.value);
  hn::StoreU(hn::MaskedSubOr(value, lanes.negative, words(0), value), WordTag(), out);
}

HWY_INLINE void store_values(const Lanes& lanes, double* out) {
  const hn::Rebind<double, WordTag> d;
  const auto factor = [&](int bit, double power) HWY_ATTR {
    const auto is_set = hn::RebindMask(d, hn::TestBit(lanes.digits.scale, words(bit)));
    return hn::IfThenElse(is_set, hn::Set(d, power), hn::Set(d, 1.0));
  };
  const auto divisor =
      hn::Mul(hn::Mul(factor(1, 1e1), factor(2, 1e2)), hn::Mul(factor(4, 1e4), factor(8, 1e8)));
  // Below 2^52 an integer can be placed straight into a double's fraction. Both it and the power of
  // ten are then exact, so their quotient is correctly rounded.
  const auto two_to_52 = hn::Set(d, 0x1p52);
  const auto whole = hn::Sub(hn::Or(as<double>(lanes.digits.value), two_to_52), two_to_52);
  const Words sign = hn::IfThenElseZero(lanes.negative, words(INT64_MIN));
  const Words value = hn::Or(as_words(hn::Div(whole, divisor)), sign);
  hn::StoreU(as<double>(hn::IfThenElseZero(lanes.digits.is_valid, value)), d, out);
}

template <bool kFractions, class T>
HWY_INLINE ShortNumbers parse_cells(const Cells& cells, char point, T* out) {
  const WordTag d;
  const char* const text = cells.text;
  const StagedCells<1> staged(
      cells, [](const char* /*begin*/, const char* end) { return std::array{end - 8}; });

  ShortNumbers result;
  Words most_digits = words(0);
  Words most_scale = words(0);
  const Words zeros = words(0x3030303030303030);
  staged.convert(result, [&](size_t i, Words end, Words length) HWY_ATTR {
    const Words tail = hn::Xor(staged.word(0, i), zeros);
    const auto head = [&]() HWY_ATTR {
      return hn::Xor(hn::GatherOffset(d, reinterpret_cast<const int64_t*>(text - 16), end), zeros);
    };
    const Lanes lanes = hn::AllFalse(d, hn::Gt(length, words(8)))
                            ? convert_lanes<kFractions, false>(tail, tail, length, point)
                            : convert_lanes<kFractions, true>(head(), tail, length, point);
    store_values(lanes, out + i);
    const WordMask valid = lanes.digits.is_valid;
    most_digits = hn::MaskedMaxOr(most_digits, valid, most_digits, lanes.integer_digits);
    most_scale = hn::MaskedMaxOr(most_scale, valid, most_scale, lanes.digits.scale);
    return valid;
  });
  result.integer_digits = static_cast<int>(hn::ReduceMax(d, most_digits));
  result.scale = static_cast<int>(hn::ReduceMax(d, most_scale));
  return result;
}

ShortNumbers parse_short_integers(const Cells& cells, int64_t* out) {
  return parse_cells<false>(cells, '0', out);
}

ShortNumbers parse_short_doubles(const Cells& cells, char point, double* out) {
  return point == '0' ? parse_cells<false>(cells, point, out)
                      : parse_cells<true>(cells, point, out);
}

}  // namespace
}  // namespace decant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace decant {

HWY_EXPORT(parse_short_integers);
HWY_EXPORT(parse_short_doubles);

ShortNumbers parse_short_integers(const Cells& cells, int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(parse_short_integers)(cells, out);
}

ShortNumbers parse_short_doubles(const Cells& cells, char point, double* out) {
  return HWY_DYNAMIC_DISPATCH(parse_short_doubles)(cells, point, out);
}

}  // namespace decant
#endif
