#pragma once

// ORC's run-length encodings, from values to bytes.

#include <cstdint>
#include <span>
#include <string_view>

#include "core/buffer.h"

namespace decant::orc {

void append_byte_runs(std::string_view bytes, Bytes& out);

/// For one to kLongestRun integers, in version 2 of the encoding. The values are judged together,
/// where other writers look for repeats one value at a time.
void append_integer_runs(std::span<const int64_t> values, bool is_signed, Bytes& out);

}  // namespace decant::orc
