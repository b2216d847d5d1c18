#pragma once

#include "values/types.h"

namespace decant {

/// The items of the lists or maps that are not null, in order, whatever the kind of list.
ArrayPtr list_items(const ArrayPtr& lists);

}  // namespace decant
