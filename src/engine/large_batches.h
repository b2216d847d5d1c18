#pragma once

// Readers make batches that stay in cache. Whoever gets rows as Arrow wants far larger ones: each
// costs pyarrow, Polars or pandas time to import, and again in every operation.

#include <cstdint>

#include "engine/batches.h"

namespace decant {

class Query;

/// Whether the caller lets go of each batch before it takes the next, or keeps them all.
enum class Taking : uint8_t { kOneByOne, kAll };

/// Begins a pass like `Query::batches`, in which the workers join each part's batches. For a caller
/// that takes all, the rows of small parts are joined too.
NextBatch large_batches(Query& query, const ReadOptions& read, const RunOptions& run,
                        Taking taking);

}  // namespace decant
