#pragma once

#include "values/types.h"

namespace decant {

/// Strings or bytes in the layout of `type`, where that is one of the usual steps: from large ones
/// or views to plain ones, or from plain to large. Otherwise in a layout for Arrow's cast to go on
/// from.
ArrayPtr towards_string_form(ArrayPtr array, const TypePtr& type);

}  // namespace decant
