#pragma once

// The proleptic Gregorian calendar over 64-bit years, which a timestamp in seconds can reach and
// std::chrono cannot.

#include <arrow/type_fwd.h>

#include <array>
#include <cstdint>

namespace decant {

constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kNanosPerSecond = 1'000'000'000;

constexpr int64_t ticks_per_second(arrow::TimeUnit::type unit) {
  constexpr std::array<int64_t, 4> kTicks{1, 1'000, 1'000'000, kNanosPerSecond};
  return kTicks[unit];
}

constexpr int64_t floor_divide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

constexpr int64_t floor_remainder(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

struct CivilDate {
  int64_t year;
  uint32_t month;
  uint32_t day;
};

constexpr bool is_valid(CivilDate date) {
  if (date.month - 1 >= 12 || date.day == 0) return false;
  constexpr std::array<uint8_t, 12> kLengths{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  if (date.day <= kLengths[date.month - 1]) return true;
  return date.day == 29 && date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
}

// Both directions count years from March, which puts the leap day last, in cycles of 400 years.
constexpr int64_t kDaysPerCycle = 146'097;
constexpr int64_t kDaysFromYearZeroTo1970 = 719'468;

constexpr int64_t days_since_1970(CivilDate date) {
  const int64_t year = date.year - (date.month < 3 ? 1 : 0);
  const uint32_t month = date.month < 3 ? date.month + 9 : date.month - 3;
  const int64_t cycle = floor_divide(year, 400);
  const auto years = static_cast<uint32_t>(year - cycle * 400);
  const uint32_t days = years * 365 + years / 4 - years / 100 + (153 * month + 2) / 5 + date.day;
  return cycle * kDaysPerCycle + days - 1 - kDaysFromYearZeroTo1970;
}

constexpr CivilDate civil_date(int64_t days_since_1970) {
  const int64_t days = days_since_1970 + kDaysFromYearZeroTo1970;
  // Quarter days make every century and every year the same length.
  const auto in_cycle = static_cast<uint32_t>(4 * floor_remainder(days, kDaysPerCycle) + 3);
  const uint32_t century = in_cycle / kDaysPerCycle;
  const uint32_t in_century = static_cast<uint32_t>(in_cycle % kDaysPerCycle) | 3;
  const uint32_t in_year = in_century % 1461 / 4;
  const uint32_t month = (5 * in_year + 2) / 153;
  const uint32_t years = century * 100 + in_century / 1461 + (month >= 10 ? 1 : 0);
  return {.year = floor_divide(days, kDaysPerCycle) * 400 + years,
          .month = month < 10 ? month + 3 : month - 9,
          .day = in_year - (153 * month + 2) / 5 + 1};
}

}  // namespace decant
