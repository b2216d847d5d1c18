#pragma once

// The middle of `convert` and of `write`: the rows go to an output that is not yet committed.

#include <string>
#include <vector>

#include "engine/output/output.h"
#include "engine/query/query.h"

namespace decant {

/// One pass, under the types that the query has now.
Summary pour_query(Query& query, Output& output, const ReadOptions& read,
                   const WriteOptions& write);

/// Each of `casts` is COLUMN=TYPE.
Summary pour_reader(arrow::RecordBatchReader& batches, Output& output,
                    const std::vector<std::string>& casts);

}  // namespace decant
