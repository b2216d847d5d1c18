#pragma once

// Parquet's vector loops. Every array needs a Buffer's slack, unless it is `values`.

#include <cstdint>
#include <span>

#include "core/buffer.h"

namespace decant {

/// Adds one to each level that is `level` and whose bit in `valid` is set. Null `levels` are all
/// `level`, and a null `valid` is all set.
void raise_levels(const uint8_t* levels, uint8_t level, const uint8_t* valid, size_t count,
                  uint8_t* out);

/// Writes the positions of the levels that are `level`, and returns how many there are.
size_t select_level(const uint8_t* levels, uint8_t level, size_t count, int32_t* out);

/// Appends Parquet's hybrid of runs and bit-packed groups. The slack of `numbers` is overwritten.
void append_hybrid(Buffer<uint8_t>& numbers, int bit_width, Bytes& out);
void append_hybrid(Buffer<uint16_t>& numbers, int bit_width, Bytes& out);

/// As `append_hybrid` where more numbers are to follow: leaves those that do not fill a group.
void append_hybrid_start(Buffer<uint8_t>& numbers, int bit_width, Bytes& out);

/// Reads `count` numbers of `width` bits each, from number `first` on.
void unpack(const char* packed, size_t first, size_t count, int width, uint8_t* out);
void unpack(const char* packed, size_t first, size_t count, int width, uint32_t* out);

/// Finds each of `count` values among a few `entries` by comparing it with them all. Returns how
/// many it did, which is fewer if a value is not there.
size_t match_few(const char* values, size_t count, std::span<const uint64_t> entries,
                 uint16_t* indices);

template <class T>
struct Extremes {
  T min;
  T max;
  bool has_nan = false;
};

/// For 32- and 64-bit numbers; `values` is not empty.
template <class T>
Extremes<T> find_extremes(std::span<const T> values);

}  // namespace decant
