#pragma once

// The vector path for the numbers that most data holds: an optional minus, up to 18 digits that
// count, no leading zero and no exponent. The rest is left to values/number.h.

#include <cstdint>

#include "values/cells.h"

namespace decant {

struct ShortNumbers : ParsedCells {
  int integer_digits;  ///< The most among the parsed cells; -1 if there are none.
  int scale;           ///< The most digits after the point among them.
};

/// `out` needs a Buffer's slack. Cells that are not parsed leave zero in it. `largest` bounds
/// the size of those with more than 15 characters.
ShortNumbers parse_short_integers(const Cells& cells, int64_t largest, int64_t* out);

/// With a `point` of '0', only whole numbers are parsed. Each double gives its number back.
ShortNumbers parse_short_doubles(const Cells& cells, char point, double* out);

}  // namespace decant
