#pragma once

// ORC's vector loops. No input needs slack, and none is empty.

#include <array>
#include <cstdint>
#include <span>

#include "formats/orc/layout.h"

namespace decant::orc {

/// Sums and steps wrap around.
struct IntegerShape {
  int64_t min;
  int64_t max;
  int64_t sum;
  int64_t min_step;  ///< From one value to the next; meaningless for a lone value.
  int64_t max_step;
  size_t changes;  ///< How many steps are not zero.
};
IntegerShape shape_of(std::span<const int64_t> values);

/// The extremes leave NaN out; with nothing else, `min` is above `max`.
struct RealShape {
  double min;
  double max;
  double sum;
};
RealShape shape_of(std::span<const double> values);

struct Outliers {
  std::array<uint64_t, kLongestRun / 64> bits;
  size_t count;
};
/// Those of a run's values that are above `limit`.
Outliers find_outliers(std::span<const int64_t> run, int64_t limit);

/// Writes the positions of the set bits among the first `count`, and returns how many there are.
/// `out` needs a Buffer's slack.
size_t select_bits(const uint64_t* words, size_t count, int32_t* out);

}  // namespace decant::orc
