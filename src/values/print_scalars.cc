#include "values/print_scalars.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "decant/error.h"
#include "values/calendar.h"
#include "values/types.h"

namespace decant {
namespace {

char* put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

/// Three, six or nine digits, as few as hold it.
char* put_fraction(char* out, uint64_t ticks, arrow::TimeUnit::type unit) {
  if (ticks == 0) return out;
  const uint64_t nanos = ticks * (kNanosPerSecond / ticks_per_second(unit));
  out[0] = '.';
  out[1] = static_cast<char>('0' + nanos / kTenToTheEighth);
  const uint64_t digits = eight_digits(static_cast<uint32_t>(nanos % kTenToTheEighth));
  store(out + 2, digits + kEightZeros);
  return out + 4 + (digits >> 16 != 0 ? 3 : 0) + (digits >> 40 != 0 ? 3 : 0);
}

template <class Float>
char* put_float(char* out, Float value) {
  if (std::isnan(value)) return put(out, "NaN");
  if (std::isinf(value)) return put(out, value < 0 ? "-Infinity" : "Infinity");
  char* const end = fmt::format_to(out, FMT_COMPILE("{}"), value);
  char* const mark = std::find_if(out, end, [](char c) { return c == '.' || c == 'e'; });
  if (mark != end && *mark == '.') return end;
  std::copy_backward(mark, end, end + 2);
  put(mark, ".0");
  return end + 2;
}

[[gnu::noinline]] char* put_date(char* out, int64_t days) {
  const CivilDate date = civil_date(days);
  const bool is_usual = date.year >= 0 && date.year <= 9999;
  const uint32_t year = is_usual ? static_cast<uint32_t>(date.year) : 0;
  const uint64_t digits = eight_digits(year * 10'000 + date.month * 100 + date.day) + kEightZeros;
  store(out, digits);
  out = is_usual ? out + 4 : fmt::format_to(out, "{:+05}", date.year);
  store(out, '-' | (digits >> 32 & 0xFFFF) << 8 | uint64_t{'-'} << 24 | digits >> 48 << 32);
  return out + 6;
}

template <arrow::TimeUnit::type kUnit>
char* put_clock(char* out, uint64_t ticks) {
  constexpr uint64_t kPerSecond = ticks_per_second(kUnit);
  const auto seconds = static_cast<uint32_t>(ticks / kPerSecond);
  const uint32_t spaced = seconds / 3600 * 1'000'000 + seconds / 60 % 60 * 1000 + seconds % 60;
  store(out, eight_digits(spaced) + load<uint64_t>("00:00:00"));
  return put_fraction(out + 8, ticks % kPerSecond, kUnit);
}

/// Calls `print` with the unit as a constant, which turns divisions into multiplications.
template <class Print>
char* with_unit(arrow::TimeUnit::type unit, Print print) {
  switch (unit) {
    case arrow::TimeUnit::SECOND: return print.template operator()<arrow::TimeUnit::SECOND>();
    case arrow::TimeUnit::MILLI: return print.template operator()<arrow::TimeUnit::MILLI>();
    case arrow::TimeUnit::MICRO: return print.template operator()<arrow::TimeUnit::MICRO>();
    default: return print.template operator()<arrow::TimeUnit::NANO>();
  }
}

}  // namespace

char* print_long_digits(char* out, uint64_t value) {
  out = print_digits(out, value / kTenToTheEighth);
  store(out, eight_digits(static_cast<uint32_t>(value % kTenToTheEighth)) + kEightZeros);
  return out + 8;
}

char* place_point(char* begin, char* end, int scale) {
  if (*begin == '-') ++begin;
  if (scale <= 0) return *begin == '0' ? end : std::fill_n(end, -scale, '0');
  const ptrdiff_t zeros = std::max<ptrdiff_t>(scale + 1 - (end - begin), 0);
  std::copy_backward(begin, end, end + zeros);
  std::fill_n(begin, zeros, '0');
  end += zeros;
  std::copy_backward(end - scale, end, end + 1);
  end[-scale] = '.';
  return end + 1;
}

char* print_any_double(char* out, double value) { return put_float(out, value); }
char* print_float(char* out, float value) { return put_float(out, value); }

char* print_date(char* out, int64_t days) {
  // The dates of a column mostly lie close together.
  struct Known {
    int32_t days = INT32_MIN;  // A year that has too many digits to be kept.
    std::array<char, 12> text{};
  };
  thread_local constinit std::array<Known, 2048> known;
  constexpr int kUsualSize = 10;
  Known& entry = known[static_cast<size_t>(days) % known.size()];
  if (entry.days == days && days != INT32_MIN) {
    store(out, entry.text);
    return out + kUsualSize;
  }
  char* const end = put_date(out, days);
  if (end - out == kUsualSize)
    entry = {static_cast<int32_t>(days), load<std::array<char, 12>>(out)};
  return end;
}

char* print_time_of_day(char* out, int64_t ticks, arrow::TimeUnit::type unit) {
  if (ticks < 0 || ticks > kSecondsPerDay * ticks_per_second(unit)) {
    throw Error(Problem{.reason = "this time of day lies outside the day, so it has no text",
                        .hint = "--cast COLUMN=int64 gives its count of ticks",
                        .text = std::to_string(ticks)});
  }
  return with_unit(unit, [&]<arrow::TimeUnit::type kUnit> { return put_clock<kUnit>(out, ticks); });
}

[[gnu::flatten]] char* print_timestamp(char* out, int64_t ticks, arrow::TimeUnit::type unit,
                                       bool zoned) {
  out = with_unit(unit, [&]<arrow::TimeUnit::type kUnit> {
    constexpr int64_t kPerDay = kSecondsPerDay * ticks_per_second(kUnit);
    char* const clock = put(print_date(out, floor_divide(ticks, kPerDay)), "T");
    return put_clock<kUnit>(clock, floor_remainder(ticks, kPerDay));
  });
  return zoned ? put(out, "Z") : out;
}

char* print_duration(char* out, int64_t ticks, arrow::TimeUnit::type unit) {
  const uint64_t size = ticks < 0 ? 0 - static_cast<uint64_t>(ticks) : ticks;
  const auto per_second = static_cast<uint64_t>(ticks_per_second(unit));
  out = print_digits(put(out, ticks < 0 ? "-PT" : "PT"), size / per_second);
  return put(put_fraction(out, size % per_second, unit), "S");
}

char* print_uuid(char* out, const uint8_t* bytes) {
  constexpr std::string_view kHex = "0123456789abcdef";
  for (size_t i = 0; i < 16; ++i) {
    if (uuid_has_dash_before(i)) *out++ = '-';
    *out++ = kHex[bytes[i] >> 4];
    *out++ = kHex[bytes[i] & 15];
  }
  return out;
}

}  // namespace decant
