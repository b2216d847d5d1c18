#pragma once

// Which changes of type Avro resolves.

#include <cstdint>
#include <optional>

#include "values/declared.h"

namespace decant {

/// From the nearest, so that a value goes to the union's branch with the lowest.
enum class Promotion : uint8_t {
  kSameKind,   ///< Perhaps with another unit, scale, set of symbols or fields.
  kByValue,    ///< The input's format does not tell the two apart.
  kNarrowing,  ///< A long as an int, which Avro does not resolve.
  kPromoted,
  kTicks,  ///< A bare number gains a logical type, or a time loses it. The count stays.
  kNone,
};

/// Neither is a union or a record inside itself, and `to` is from an Avro schema.
Promotion promotion(const Declared& from, const Declared& to);

/// For types that Avro stores alike: whether the stored values mean the same in both.
bool means_the_same(const arrow::DataType& from, const Declared& to, bool may_drop_unit);

/// For a scalar that Avro promotes to no branch of the union `to`: the likeliest to hold it.
std::optional<int> nearest_branch(const Declared& from, const Declared& to);

}  // namespace decant
