#pragma once

// The vector path for the usual ISO forms: 2024-01-31, then optionally T or a space and 13:05:09,
// up to six digits of a fraction, and Z or +01:00. Years are 1700 to 2199, which every unit holds.
// The rest is left to values/moment.h.

#include <cstdint>

#include "values/cells.h"

namespace decant {

enum class MomentForm : uint8_t { kDate, kZoneless, kZoned };

struct PlainMoments : ParsedCells {
  uint16_t traits;  ///< Every Moment::Trait of the parsed cells.
};

/// Writes days for dates, else microseconds, since 1970. `out` needs a Buffer's slack.
PlainMoments parse_plain_moments(const Cells& cells, MomentForm form, int64_t* out);

}  // namespace decant
