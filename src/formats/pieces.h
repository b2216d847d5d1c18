#pragma once

// Handing rows on in smaller batches, where they do not fit one.

#include <cstdint>
#include <functional>

#include "formats/allowance.h"
#include "formats/reader.h"
#include "values/coded.h"

namespace decant {

/// How many rows to try after a batch of `rows` was too much.
constexpr int64_t fewer_rows(int64_t rows) { return (rows + 7) / 8; }

/// A file may have any number of values in such a column, if each of its writer's batches had few.
bool has_narrow_dictionary(const arrow::Schema& schema);

/// Counts rows from the start of what is handed on.
using ReadRows = std::function<BatchPtr(int64_t first, int64_t count)>;

/// Hands on `rows` rows of `schema`: at once, unless they are too much for the `allowance`, which
/// may be null, or have more different values than a dictionary's index can number.
void hand_on_pieces(int64_t rows, const arrow::Schema& schema, Allowance* allowance,
                    const ReadRows& read, const BatchSink& sink);

/// The same for `recast`.
void hand_on_recast(const BatchPtr& batch, const SchemaPtr& schema, Codes kept,
                    const BatchSink& sink);

/// As `recast`, but without dictionaries if one has too many values for its index. A later
/// `hand_on_recast` brings the batch to `schema`.
BatchPtr recast_or_spell_out(const arrow::RecordBatch& batch, const SchemaPtr& schema,
                             Codes kept = Codes::kNone);

/// For a batch whose values may be far larger than its buffers: see formats/weight.h. It throws for
/// a row that is too large, or for too many rows, for the `stored` bytes that it came from.
void hand_on_weighed(const BatchPtr& batch, int64_t stored, const BatchSink& sink);

}  // namespace decant
