#include "core/limits.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "decant/error.h"

namespace decant {
namespace {

constinit thread_local size_t room = kUsualExpansion;

}  // namespace

size_t most_expanded(size_t stored) {
  constexpr size_t kRatio = 256;  // Just above what lz4 can reach.
  return std::max(room, std::min(stored, SIZE_MAX / kRatio) * kRatio);
}

RoomToExpand::RoomToExpand(size_t bytes) : outer_(room) { room = std::max(room, bytes); }

RoomToExpand::~RoomToExpand() { room = outer_; }

void refuse_expansion(std::string_view what, size_t stored) {
  throw Error(fmt::format("{} would expand from {} to over {} MB, and over 256 times its size",
                          what, size_text(static_cast<int64_t>(stored)), room >> 20),
              "unless the file is damaged, --memory allows a quarter of what it names");
}

}  // namespace decant
