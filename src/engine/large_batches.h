#pragma once

// Readers make batches that stay in cache. Whoever gets rows as Arrow wants far larger ones: each
// costs pyarrow, Polars or pandas time to import, and again in every operation.

#include <cstdint>

#include "engine/batches.h"

namespace decant {

class Query;

enum class Taking : uint8_t {
  kOneByOne,  ///< The caller lets go of each batch before it takes the next.
  kAll,
  kAllWarily,  ///< No reader makes long batches, in which very long strings could overflow.
};

/// Begins a pass like `Query::batches`, in which the workers join each part's batches. For a caller
/// that takes all, the rows of small parts are joined too.
NextBatch large_batches(Query& query, const ReadOptions& read, const RunOptions& run,
                        Taking taking);

}  // namespace decant
