#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>

#include "decant/options.h"

namespace decant {

class Query;

/// Every row, under the true types, which the query then has. Nothing if they would take more than
/// `most_bytes`; its types may then still be a guess.
std::optional<arrow::RecordBatchVector> read_batches(Query& query, const ReadOptions& read,
                                                     const RunOptions& run, int64_t most_bytes);

}  // namespace decant
