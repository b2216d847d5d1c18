#pragma once

// A block holds whole records, and takes several times its size in memory. So before it grows
// large, a light scan finds out how long the record is, or that it never ends.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "decant/error.h"
#include "io/source.h"

namespace decant {

constexpr size_t kLargestBlindBlock = size_t{16} << 20;

struct RecordEnd {
  /// Takes the record piece by piece. Returns where in the piece it ends, or else the piece's size.
  /// An end that is too early only costs memory.
  std::move_only_function<size_t(std::string_view)> find;
  bool may_end_with_file = false;
};

/// `is_last` is given each character in turn.
template <class IsLast>
RecordEnd record_end_by(IsLast is_last) {
  return {.find = [is_last](std::string_view piece) mutable -> size_t {
    return std::ranges::find_if(piece, std::ref(is_last)) - piece.begin();
  }};
}

/// That of the last of `count` lines that are not empty.
RecordEnd line_end(int count = 1);

/// The size to try after `size` bytes did not hold the record at `offset`. If it is too long or is
/// cut, throws `place` with that reason.
size_t longer_block(Source& source, int64_t offset, size_t size, RecordEnd end, Problem place);

/// A stream keeps what is passed over between records in memory. Throws if that is too much.
void check_passed_over(const Source& source, int64_t bytes);

}  // namespace decant
