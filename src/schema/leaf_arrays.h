#pragma once

// The values inside a nested array that belong to it: not those under a null, or outside a slice.

#include <functional>

#include "values/types.h"

namespace decant {

/// The values of a struct's field, null where the struct is.
ArrayPtr field_values(const ArrayPtr& structs, int field);

/// Visits those of the wanted types, which have no fields, at any depth.
void for_each_leaf_array(const ArrayPtr& values, bool (*is_wanted)(const arrow::DataType&),
                         const std::function<void(const ArrayPtr&)>& visit);

}  // namespace decant
