#pragma once

#include "native/text.h"

namespace decant::python {

/// Adds what `decant.spark` calls: the steps of engine/spread/spread.h.
void define_spread(nb::module_& native);

}  // namespace decant::python
