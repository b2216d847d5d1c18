#pragma once

// Arrow's strings and lists have offsets of 32 bits, which bounds a column of one batch.

#include <concepts>
#include <cstdint>
#include <string_view>
#include <utility>

#include "decant/error.h"

namespace decant {

constexpr std::string_view kOffsetOverflow = "the values of one batch are over 2 GB";

/// `end` is where the values of a column end.
inline void check_offset(std::integral auto end) {
  if (!std::in_range<int32_t>(end)) [[unlikely]]
    throw Error(std::string(kOffsetOverflow));
}

}  // namespace decant
