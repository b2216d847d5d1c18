#pragma once

#include <span>

#include "core/arena.h"
#include "values/types.h"

namespace decant {

/// The arrays, which are of `type`, coded, or plain strings for large ones, as one. Unlike Arrow's,
/// this decodes on the way, and takes its memory from the arena. Null if they cannot be one: their
/// offsets would overflow, or they have different dictionaries, whose order a merge would lose.
DataPtr concatenate(std::span<const DataPtr> pieces, const TypePtr& type, Arena& arena);

}  // namespace decant
