#pragma once

// The limits that formats share; docs/limits.md states them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace decant {

/// The longest record of a text format. It keeps offsets into a TextBlock within 32 bits.
constexpr size_t kLongestRecord = size_t{256} << 20;

/// What any piece may take, however small it is stored.
constexpr size_t kUsualExpansion = size_t{256} << 20;

/// What a piece of a file that is decoded whole, such as a page or a block, may take in memory.
size_t most_expanded(size_t stored);

/// While this lives, any piece that this thread decodes may take `bytes`, if that is more.
class RoomToExpand {
 public:
  explicit RoomToExpand(size_t bytes);
  RoomToExpand(const RoomToExpand&) = delete;
  RoomToExpand& operator=(const RoomToExpand&) = delete;
  ~RoomToExpand();

 private:
  size_t outer_;
};

/// `what` is the piece, such as "the record batch".
[[noreturn]] void refuse_expansion(std::string_view what, size_t stored);

inline void check_expansion(std::string_view what, size_t stored, size_t expanded) {
  if (expanded > most_expanded(stored)) refuse_expansion(what, stored);
}

}  // namespace decant
