#pragma once

// The vector path for the numbers that most data holds: up to 15 characters, an optional minus, no
// leading zero, no exponent. Each is exact in a double. The rest is left to values/number.h.

#include <cstdint>

#include "values/cells.h"

namespace decant {

struct ShortNumbers : ParsedCells {
  int integer_digits;  ///< The most among the parsed cells.
  int scale;           ///< The most digits after the point among them.
};

/// `out` needs a Buffer's slack. Cells that are not parsed leave zero in it.
ShortNumbers parse_short_integers(const Cells& cells, int64_t* out);

/// With a `point` of '0', only whole numbers are parsed.
ShortNumbers parse_short_doubles(const Cells& cells, char point, double* out);

}  // namespace decant
