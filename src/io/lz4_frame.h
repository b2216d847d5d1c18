#pragma once

#include <cstddef>
#include <string_view>

namespace decant {

/// The room that `put_lz4_frame` needs.
size_t lz4_frame_room(size_t input_size);

/// Writes an lz4 frame, without a checksum, of a buffer that may be an array of 8-byte numbers, and
/// returns its end.
///
/// The library searches such arrays byte by byte, at about 10 ns for each number. Where taking them
/// a number at a time compresses about as well, as with offsets and prices, that is done instead.
char* put_lz4_frame(char* out, std::string_view input);

}  // namespace decant
