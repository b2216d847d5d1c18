#include "values/plain_moments.h"

#include "values/moment.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "values/plain_moments.cc"
#include <hwy/foreach_target.h>

#include "values/cell_words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace decant::HWY_NAMESPACE {
namespace {

/// Eight characters to match: '0' stands for a digit and '?' for anything.
struct Pattern {
  consteval explicit Pattern(std::string_view text) {
    for (size_t i = 0; i < 8; ++i) {
      if (text[i] == '?') continue;
      characters |= int64_t{text[i]} << (8 * i);
      limits |= int64_t{text[i] == '0' ? 9 : 0} << (8 * i);
      mask |= static_cast<int64_t>(uint64_t{0xFF} << (8 * i));
    }
  }
  int64_t characters = 0;
  int64_t limits = 0;
  int64_t mask = 0;
};

/// Matches the bytes of `text` that `kept` selects, and clears the lanes of `valid` that differ.
/// Each byte of the result is the two-digit number that starts there.
HWY_INLINE Words match(Words text, Pattern pattern, WordMask& valid, Words kept = words(-1)) {
  const Words digits =
      hn::And(hn::Xor(text, words(pattern.characters)), hn::And(words(pattern.mask), kept));
  const auto excess = hn::SaturatedSub(as<uint8_t>(digits), as<uint8_t>(words(pattern.limits)));
  valid = hn::And(valid, hn::Eq(as_words(excess), words(0)));
  return hn::Add(hn::Add(hn::ShiftLeft<3>(digits), hn::ShiftLeft<1>(digits)),
                 as_words(hn::ShiftRight<8>(as<uint64_t>(digits))));
}

template <int kIndex>
HWY_INLINE Words byte_at(Words v) {
  return hn::And(as_words(hn::ShiftRight<8 * kIndex>(as<uint64_t>(v))), words(0xFF));
}

/// For factors that fit 32 bits.
HWY_INLINE Words times(Words v, int32_t factor) {
  return hn::MulEven(as<int32_t>(v), as<int32_t>(words(factor)));
}

HWY_INLINE WordMask within(Words v, int64_t lowest, Words highest) {
  return hn::And(hn::Ge(v, words(lowest)), hn::Le(v, highest));
}

HWY_INLINE Words to_days(Words year_and_month, Words day_word, WordMask& valid) {
  const Words pairs = match(year_and_month, Pattern("0000-00-"), valid);
  const Words day = byte_at<0>(match(day_word, Pattern("00??????"), valid));
  const Words in_century = byte_at<2>(pairs);
  const Words year = hn::Add(times(byte_at<0>(pairs), 100), in_century);
  const Words month = byte_at<5>(pairs);

  const Words counted = hn::IfThenElse(hn::Eq(in_century, words(0)), byte_at<0>(pairs), in_century);
  // Two bits for each month: its days beyond 28.
  const Words lengths = hn::IfThenElse(hn::Eq(hn::And(counted, words(3)), words(0)),
                                       words(0x3BBEEDC), words(0x3BBEECC));
  const auto shift = as<uint64_t>(hn::ShiftLeft<1>(hn::And(month, words(15))));
  const Words extra = hn::And(as_words(hn::Shr(as<uint64_t>(lengths), shift)), words(3));
  valid = hn::And(hn::And(valid, within(year, 1700, words(2199))),
                  hn::And(within(month, 1, words(12)), within(day, 1, hn::Add(extra, words(28)))));

  // As days_since_1970, with its divisions as multiplications that are exact for these years.
  const WordMask early = hn::Lt(month, words(3));
  const Words years = hn::MaskedSubOr(year, early, year, words(1));
  const Words months = hn::Add(month, hn::IfThenElse(early, words(9), words(-3)));
  const Words centuries = hn::ShiftRight<19>(times(years, 5243));
  const Words to_year = hn::Add(hn::Sub(hn::ShiftRight<2>(times(years, 1461)), centuries),
                                hn::ShiftRight<2>(centuries));
  const Words to_month = hn::ShiftRight<5>(hn::Add(times(months, 979), words(15)));
  return hn::Add(hn::Add(to_year, to_month), hn::Sub(day, words(kDaysFromYearZeroTo1970 + 1)));
}

HWY_INLINE Words to_minutes(Words hours, Words minutes, WordMask& valid) {
  valid = hn::And(valid, hn::And(hn::Lt(hours, words(24)), hn::Lt(minutes, words(60))));
  return hn::Add(times(hours, 60), minutes);
}

/// `size` counts the point, and is 0 without a fraction.
HWY_INLINE Words to_micros(Words fraction, Words size, WordMask& valid) {
  valid = hn::And(valid, hn::And(within(size, 0, words(7)), hn::Ne(size, words(1))));
  const Words kept = hn::Not(hn::Shl(words(-1), hn::ShiftLeft<3>(hn::And(size, words(7)))));
  const Words pairs = match(fraction, Pattern(".000000?"), valid, kept);
  return hn::Add(hn::Add(times(byte_at<1>(pairs), 10'000), times(byte_at<3>(pairs), 100)),
                 byte_at<5>(pairs));
}

/// The offset in minutes from a cell's last word. The zone is taken off `length`.
HWY_INLINE Words take_zone(Words last, Words& length, WordMask& valid) {
  const WordMask has_offset = hn::Ne(byte_at<7>(last), words('Z'));
  const Words pairs =
      match(last, Pattern("???00:00"), valid, hn::VecFromMask(WordTag(), has_offset));
  const WordMask negative = hn::Eq(byte_at<2>(last), words('-'));
  const WordMask has_sign = hn::Or(negative, hn::Eq(byte_at<2>(last), words('+')));
  valid = hn::AndNot(hn::AndNot(has_sign, has_offset), valid);
  length = hn::Sub(length, hn::IfThenElse(has_offset, words(6), words(1)));
  const Words minutes = to_minutes(byte_at<3>(pairs), byte_at<6>(pairs), valid);
  return hn::MaskedSubOr(minutes, negative, words(0), minutes);
}

PlainMoments parse_dates(const Cells& cells, int64_t* out) {
  const StagedCells<2> staged(
      cells, [](const char* begin, const char* /*end*/) { return std::array{begin, begin + 8}; });
  PlainMoments result;
  staged.convert(result, [&](size_t i, Words length) HWY_ATTR {
    WordMask valid = hn::Eq(length, words(10));
    const Words days = to_days(staged.word(0, i), staged.word(1, i), valid);
    hn::StoreU(hn::IfThenElseZero(valid, days), WordTag(), out + i);
    return valid;
  });
  result.traits = Moment::kZoneless;
  return result;
}

template <bool kZoned>
HWY_INLINE PlainMoments parse_timestamps(const Cells& cells, int64_t* out) {
  const StagedCells<kZoned ? 5 : 4> staged(cells, [](const char* begin, const char* end) {
    return std::array{begin, begin + 8, begin + 11, begin + 19, end - 8};
  });
  PlainMoments result;
  Words offsets = words(0);
  staged.convert(result, [&](size_t i, Words length) HWY_ATTR {
    const Words separator = byte_at<2>(staged.word(1, i));
    WordMask valid = hn::Or(hn::Eq(separator, words('T')), hn::Eq(separator, words(' ')));
    const Words days = to_days(staged.word(0, i), staged.word(1, i), valid);
    const Words clock = match(staged.word(2, i), Pattern("00:00:00"), valid);
    const Words offset = kZoned ? take_zone(staged.word(4, i), length, valid) : words(0);
    const Words minutes =
        hn::Add(times(days, 1440), to_minutes(byte_at<0>(clock), byte_at<3>(clock), valid));
    const Words micros = hn::Add(times(byte_at<6>(clock), 1'000'000),
                                 to_micros(staged.word(3, i), hn::Sub(length, words(19)), valid));
    valid = hn::And(valid, hn::Lt(byte_at<6>(clock), words(60)));
    offsets = hn::Or(offsets, hn::IfThenElseZero(valid, offset));
    const Words value = hn::Add(times(hn::Sub(minutes, offset), 60'000'000), micros);
    hn::StoreU(hn::IfThenElseZero(valid, value), WordTag(), out + i);
    return valid;
  });
  result.traits = Moment::kTime | (kZoned ? Moment::kZoned : Moment::kZoneless);
  if (!hn::AllTrue(WordTag(), hn::Eq(offsets, words(0)))) result.traits |= Moment::kOffset;
  return result;
}

PlainMoments parse_plain_moments(const Cells& cells, MomentForm form, int64_t* out) {
  if (form == MomentForm::kDate) return parse_dates(cells, out);
  return form == MomentForm::kZoned ? parse_timestamps<true>(cells, out)
                                    : parse_timestamps<false>(cells, out);
}

}  // namespace
}  // namespace decant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace decant {

HWY_EXPORT(parse_plain_moments);

PlainMoments parse_plain_moments(const Cells& cells, MomentForm form, int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(parse_plain_moments)(cells, form, out);
}

}  // namespace decant
#endif
