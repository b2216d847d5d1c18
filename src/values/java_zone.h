#pragma once

// A time zone as Java sees it.

#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

#include "values/calendar.h"

namespace decant {

constexpr int64_t kStartOf1900 =
    days_since_1970({.year = 1900, .month = 1, .day = 1}) * kSecondsPerDay;

/// Offsets are seconds east of UTC. The data is the system's, or else the C++ runtime's own copy.
class JavaZone {
 public:
  /// Takes what `TimeZone.getTimeZone` does. Throws for a region that the database lacks.
  explicit JavaZone(std::string_view id);

  /// The modern one, which `java.util.TimeZone` applies to all of time before 1900.
  [[nodiscard]] int64_t standard_offset() const { return standard_offset_; }
  [[nodiscard]] int64_t first_offset() const { return periods_.front().offset; }
  /// Before 1900. Where the clocks skipped, the offset before; where they repeated, the offset
  /// after.
  [[nodiscard]] int64_t offset_at_wall_time(int64_t seconds) const;

  /// The instants from `first` until `end` have one offset.
  struct Stretch {
    int64_t first;
    int64_t end;
    int64_t offset;
  };
  /// By the zone's true history, for an instant in the years that std::chrono has.
  [[nodiscard]] Stretch stretch_at(int64_t instant) const;

 private:
  struct Period {
    int64_t first_wall_time;
    int64_t offset;
  };

  const std::chrono::time_zone* zone_ = nullptr;  // Null for a fixed offset.
  int64_t standard_offset_ = 0;
  std::vector<Period> periods_;
};

}  // namespace decant
