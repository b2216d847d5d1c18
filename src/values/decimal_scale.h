#pragma once

#include <fmt/format.h>

#include "decant/error.h"

namespace decant {

/// Arrow takes any scale, and a value is printed with that many zeros. The bound is PostgreSQL's.
inline void require_usual_scale(int scale) {
  constexpr int kLargest = 1000;
  if (scale >= -kLargest && scale <= kLargest) return;
  throw Error(fmt::format("a decimal's scale is {}, and must be from {} to {}", scale, -kLargest,
                          kLargest));
}

}  // namespace decant
