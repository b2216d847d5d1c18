#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formats/orc/metadata.h"
#include "formats/orc/run_decoder.h"
#include "values/java_zone.h"

namespace decant::orc {

/// Turns one stripe's stored times into those that the writer's clock showed.
class WriterClock {
 public:
  WriterClock(const File& file, const StripeFooter& stripe, const Column& column);

  /// In place, to seconds since 1970 and nanoseconds. Errors get their offset from `stream`.
  void decode(std::span<int64_t> seconds, std::span<int64_t> nanos, const InputStream& stream);

 private:
  int64_t offset_at(int64_t instant);

  JavaZone zone_;
  bool is_utc_ = false;
  bool is_from_java_;
  bool is_julian_;
  int64_t epoch_;
  std::vector<JavaZone::Stretch> stretches_;  // Those seen so far, in order.
};

/// Replaces the seconds by counts of `unit`. False if a time would change.
bool count_in(arrow::TimeUnit::type unit, std::span<int64_t> seconds,
              std::span<const int64_t> nanos);

/// The finest unit that holds all of a column's times. It reads them only if the statistics do not
/// show that they fit in nanoseconds.
arrow::TimeUnit::type choose_unit(const File& file, const Column& column);

}  // namespace decant::orc
