#pragma once

// Numbers side by side, highest bit first. `code` gives their width: see kWidths.

#include <cstdint>
#include <span>

#include "core/buffer.h"
#include "formats/orc/layout.h"

namespace decant::orc {

constexpr size_t packed_size(size_t count, int code) { return (count * kWidths[code] + 7) / 8; }

/// Appends the low bits of each value's distance from `base`.
void pack(std::span<const int64_t> values, int64_t base, int code, Bytes& out);

/// `packed` and `out` need a Buffer's slack. The signed form undoes zigzag; the other adds `base`.
void unpack(const char* packed, size_t count, int code, int64_t base, int64_t* out);
void unpack_signed(const char* packed, size_t count, int code, int64_t* out);

}  // namespace decant::orc
