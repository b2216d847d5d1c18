#pragma once

// What `take` and `decoded` give, written into the caller's memory.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>

namespace decant {

void take_fixed(const arrow::ArrayData& array, std::span<const int32_t> positions, char* out);

/// Without the offsets of strings.
int64_t decoded_bytes(const arrow::ArrayData& coded);

void decode_fixed(const arrow::ArrayData& coded, char* out);

/// The strings go to `text` from offset `*start` on, and their ends after `start`. The text needs a
/// Buffer's slack.
template <class Offset>
void decode_strings(const arrow::ArrayData& coded, Offset* start, char* text);

}  // namespace decant
