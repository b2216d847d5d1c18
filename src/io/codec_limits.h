#pragma once

// What compressed bytes may take in memory.

#include <zstd.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>

#include "core/limits.h"

namespace decant {

/// A codec keeps this much of its output to copy from. Its header says how much it wants.
constexpr int kLargestWindowBits = 28;

[[noreturn]] void refuse_window(std::string_view codec);

/// `most_expanded`, with room for the longest record among some short ones.
inline size_t most_decompressed(size_t stored) {
  return std::max(most_expanded(stored), kLongestRecord + (size_t{1} << 20));
}

using ZstdContext = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;

ZstdContext make_zstd_context();
/// Whether zstd's result is an error. Throws for those that are no damage.
bool is_zstd_damage(size_t result);

}  // namespace decant
