#pragma once

#include "values/rules.h"
#include "values/types.h"

namespace decant {

/// The values under a type that the user chose. Unless a pair of types has a plainer meaning, this
/// gives what printing each value and reading it as `type` would, so one set of rules serves both.
ArrayPtr cast_values(const ArrayPtr& array, const TypePtr& type, Fit fit, const TextRules& rules);

}  // namespace decant
