#pragma once

#include "values/rules.h"
#include "values/types.h"

namespace decant {

/// The values under a type that the user chose. Unless a pair of types has a plainer meaning, this
/// gives what printing each value and reading it as `type` would, so one set of rules serves both.
ArrayPtr cast_values(const ArrayPtr& array, const TypePtr& type, Fit fit, const TextRules& rules);

/// Whether every value of `from`, printed and then read as `to`, is the same value or a misfit.
/// Base64 may be read as anything, and a float's shortest text is only near it.
bool survives_text(const arrow::DataType& from, const arrow::DataType& to);

/// Throws for the first value of `array`, if it has one, as being of another kind than `type`.
ArrayPtr only_nulls(const ArrayPtr& array, const TypePtr& type);

/// Returns `parsed`, unless it has a null where `array` has a value, as an empty string gives.
ArrayPtr without_new_nulls(const ArrayPtr& array, ArrayPtr parsed);

}  // namespace decant
