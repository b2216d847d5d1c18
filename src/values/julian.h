#pragma once

// Hive and Spark 2 count days in Java's old calendar, which is Julian before 15 October 1582. Arrow
// is Gregorian throughout. Rebasing keeps the date and the time of day that those tools show, and
// changes the count. A Julian leap day that the Gregorian calendar lacks becomes 1 March, as it
// does in them.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "values/types.h"

namespace decant {

int64_t days_from_julian(int64_t days);

/// How a writer's timestamps stand to the wall clock that it showed. Safe to share among threads.
class JulianClock {
 public:
  enum class Rules : uint8_t {
    kJavaUtil,  ///< Spark's: before 1900 every zone has today's standard offset.
    kJavaTime,  ///< The zone's true history.
  };

  /// For dates, times without a zone, and instants in UTC.
  JulianClock() = default;
  /// For instants. `zone` is a Java zone ID; one that is unknown is an error only for old values.
  explicit JulianClock(std::string zone, Rules rules = Rules::kJavaUtil);

  /// Nothing changes from this second on.
  [[nodiscard]] int64_t first_modern_second() const;
  /// How many seconds to add.
  [[nodiscard]] int64_t shift(int64_t seconds) const;

 private:
  struct Zone;
  std::shared_ptr<Zone> zone_;
};

using ClockPtr = std::shared_ptr<const JulianClock>;

/// Rebases the dates and timestamps of one column, at any depth. Safe to share among threads.
///
///   const auto utc = std::make_shared<JulianClock>();
///   const Rebasing rebasing(*field->type(), [&](const arrow::DataType&) { return utc; });
///   column = rebasing(column);
class Rebasing {
 public:
  /// `choose` is called for every leaf of `type`, of whatever kind, in order. Null leaves it alone.
  Rebasing(const arrow::DataType& type,
           const std::function<ClockPtr(const arrow::DataType&)>& choose);
  Rebasing() = default;

  [[nodiscard]] bool is_needed() const { return !clocks_.empty(); }

  /// The same pointer if no value is old. `column` may be coded.
  [[nodiscard]] DataPtr operator()(const DataPtr& column) const;
  /// For Gregorian values that are to join Julian ones: throws if any would be read as another.
  void require_modern(const DataPtr& column) const;

 private:
  std::vector<ClockPtr> clocks_;  // For each leaf.
};

/// Rebases the columns of batches, each by the Rebasing in its place.
BatchPtr rebased(const BatchPtr& batch, std::span<const Rebasing> columns);

/// What a file's metadata says of its calendar: a clock for each kind of value that is Julian.
struct CalendarMarks {
  enum class Format : uint8_t { kParquet, kAvro };

  /// `metadata` may be null.
  CalendarMarks(const arrow::KeyValueMetadata* metadata, Format format);

  [[nodiscard]] bool any() const { return dates || instants || int96; }
  /// For a leaf that is not stored as INT96.
  [[nodiscard]] ClockPtr clock_for(const arrow::DataType& leaf) const;
  /// For each column of a file without INT96.
  [[nodiscard]] std::vector<Rebasing> rebasings(const arrow::Schema& schema) const;

  ClockPtr dates;
  ClockPtr instants;
  ClockPtr int96;
};

/// Makes the metadata of a rebased table true, so that no tool rebases a copy of it again.
void mark_as_gregorian(arrow::KeyValueMetadata& metadata);

}  // namespace decant
