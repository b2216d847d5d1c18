#pragma once

// Dates, times and durations as they are written.

#include <cstdint>
#include <optional>
#include <string_view>

#include "values/calendar.h"
#include "values/rules.h"

namespace decant {

struct Moment {
  enum Trait : uint16_t {
    kTime = 1,  ///< It has a time of day.
    kZoned = 2,
    kZoneless = 4,
    kOffset = 8,         ///< Its zone is not UTC.
    kNanos = 16,         ///< Microseconds do not hold it.
    kBeyondNanos = 32,   ///< 64 bits of nanoseconds do not reach it.
    kOrderMatters = 64,  ///< Day and month could be taken for each other.

    kLongYear = 128,    ///< Its year has a sign.
    kBelowNanos = 256,  ///< Digits past the ninth were dropped.
  };

  int64_t seconds = 0;  ///< Since 1970; in UTC if zoned.
  uint32_t nanos = 0;
  uint16_t traits = 0;
};

std::optional<Moment> scan_moment(std::string_view text, const TextRules& rules, DateOrder order);

/// "13:05", "13:05:09.25", as the time since midnight.
std::optional<Moment> scan_time_of_day(std::string_view text);

/// ISO 8601 in seconds, as we write it: "PT90.5S", "-PT1S".
std::optional<Moment> scan_duration(std::string_view text);

/// The moment in ticks of 1/`per_second` seconds. Rounding goes towards the past.
std::optional<int64_t> to_ticks(const Moment& moment, int64_t per_second, Fit fit);

}  // namespace decant
