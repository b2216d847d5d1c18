#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>

namespace decant {

class Query;

/// Every row, under the true types, which the query then has. Nothing if they would take more than
/// `most_bytes`; its types may then still be a guess.
std::optional<arrow::RecordBatchVector> read_batches(Query& query, int64_t most_bytes);

}  // namespace decant
