#pragma once

// Arrow lets a decimal have more digits than its type says. Stored as text, it would not read back.

#include "values/types.h"

namespace decant {

/// Throws for such a value, at any depth.
void require_precision(const arrow::RecordBatch& batch);

/// The same, for the columns whose decimals are strings under `stored`.
void require_carried_precision(const arrow::RecordBatch& batch, const arrow::Schema& stored);

}  // namespace decant
