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

char* put_digits(char* out, uint64_t value, int count) {
  for (int i = count - 1; i >= 0; --i, value /= 10) out[i] = static_cast<char>('0' + value % 10);
  return out + count;
}

/// Three, six or nine digits, as few as hold it.
char* put_fraction(char* out, uint64_t ticks, arrow::TimeUnit::type unit) {
  if (ticks == 0) return out;
  int count = 3 * static_cast<int>(unit);
  for (; ticks % 1000 == 0; ticks /= 1000) count -= 3;
  *out++ = '.';
  return put_digits(out, ticks, count);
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

template <arrow::TimeUnit::type kUnit>
char* put_clock(char* out, uint64_t ticks) {
  constexpr uint64_t kPerSecond = ticks_per_second(kUnit);
  const auto seconds = static_cast<uint32_t>(ticks / kPerSecond);
  put(out, "00:00:00");
  put_digits(out, seconds / 3600, 2);
  put_digits(out + 3, seconds / 60 % 60, 2);
  put_digits(out + 6, seconds % 60, 2);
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

char* print_float(char* out, double value) { return put_float(out, value); }
char* print_float(char* out, float value) { return put_float(out, value); }

char* print_date(char* out, int64_t days) {
  const CivilDate date = civil_date(days);
  out = date.year >= 0 && date.year <= 9999 ? put_digits(out, date.year, 4)
                                            : put(out, fmt::format("{:+05}", date.year));
  put(out, "-00-00");
  put_digits(out + 1, date.month, 2);
  return put_digits(out + 4, date.day, 2);
}

char* print_time_of_day(char* out, int64_t ticks, arrow::TimeUnit::type unit) {
  if (ticks < 0 || ticks > kSecondsPerDay * ticks_per_second(unit)) {
    throw Error(Problem{.reason = "this time of day lies outside the day, so it has no text",
                        .hint = "--cast COLUMN=int64 gives its count of ticks",
                        .text = std::to_string(ticks)});
  }
  return with_unit(unit, [&]<arrow::TimeUnit::type kUnit> { return put_clock<kUnit>(out, ticks); });
}

char* print_timestamp(char* out, int64_t ticks, arrow::TimeUnit::type unit, bool zoned) {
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
  out = put(put(out, ticks < 0 ? "-PT" : "PT"), fmt::format_int(size / per_second).c_str());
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
