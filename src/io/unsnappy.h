#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "core/buffer.h"

namespace decant {

/// The size that a Snappy block states, if so few bytes could hold that much.
std::optional<size_t> snappy_size(std::string_view block);

/// Appends the contents of a block whose size is sound. False if the block is damaged.
///
/// Rows and numbers compress into very many short copies, and the packaged library takes three
/// times as long over those.
bool unsnappy(std::string_view block, Bytes& out);

}  // namespace decant
