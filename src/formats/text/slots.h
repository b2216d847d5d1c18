#pragma once

// A null takes no text, but a place in its column: a short row, or a `{}` in a list, can stand for
// thousands of these slots.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>

#include "decant/error.h"

namespace decant {

/// How many a decoder may add before it looks whether its batch is full.
constexpr int64_t kSlotsAtOnce = int64_t{4} << 20;

/// How many items of the table's lists and maps can add that many.
int64_t items_at_once(const arrow::Schema& schema);

/// For a batch that the last `bytes` of text have brought to so many slots.
std::optional<Problem> sparseness_problem(int64_t slots, int64_t bytes);

}  // namespace decant
