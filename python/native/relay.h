#pragma once

#include <arrow/type_fwd.h>

#include <functional>

namespace decant::python {

/// Runs `consume` on another thread, while this one reads each batch that it asks for. A generator
/// must be driven by its own thread: a cursor of SQLite's, for one, refuses any other.
void relay(arrow::RecordBatchReader& batches,
           const std::function<void(arrow::RecordBatchReader&)>& consume);

}  // namespace decant::python
