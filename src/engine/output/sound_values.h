#pragma once

// Arrow's libraries let an array break what its type promises. A file written from one might not
// read back. These look only at the batch's own values, also where it is a slice of a larger one.

#include "engine/ordered_work.h"

namespace decant {

/// Throws for a null, at any depth, in a field that says that it has none.
void require_promised_values(const arrow::RecordBatch& batch);

/// The same parts, which now throw for a string, at any depth, that is not UTF-8.
OrderedWork::NextPart with_text_required(OrderedWork::NextPart parts);

}  // namespace decant
