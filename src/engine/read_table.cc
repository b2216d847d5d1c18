#include "engine/read_table.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "core/check.h"
#include "core/offsets.h"
#include "engine/large_batches.h"
#include "engine/query/query.h"
#include "engine/small_job.h"

namespace decant {
namespace {

struct TooLarge : std::exception {};

arrow::RecordBatchVector take_all(const NextBatch& next, int64_t most_bytes) {
  arrow::RecordBatchVector batches;
  int64_t bytes = 0;
  while (std::optional<Product> product = next()) {
    bytes += product->bytes;
    if (bytes > most_bytes) throw TooLarge();
    batches.push_back(std::move(product->batch));
  }
  return batches;
}

}  // namespace

std::optional<arrow::RecordBatchVector> read_batches(Query& query, const ReadOptions& read,
                                                     const RunOptions& run, int64_t most_bytes) {
  try {
    return query.under_true_types([&] {
      try {
        return take_all(large_batches(query, read, run, Taking::kAll), most_bytes);
      } catch (const Error& error) {
        // A long batch is sized by the rows before it, whose strings may have been far shorter.
        if (!error.problem().reason.ends_with(kOffsetOverflow)) throw;
      }
      return take_all(large_batches(query, read, run, Taking::kAllWarily), most_bytes);
    });
  } catch (const TooLarge&) {
    return std::nullopt;
  }
}

std::shared_ptr<arrow::Table> read_table(const Inputs& inputs, const ReadOptions& read,
                                         const RunOptions& run) {
  return with_own_errors([&] {
    const RunOptions own = are_small(inputs) ? for_small_job(run) : run;
    Query query(inputs, read, own, {.can_restart = true});
    const arrow::RecordBatchVector batches =
        read_batches(query, read, own, INT64_MAX).value_or(arrow::RecordBatchVector());
    query.finish();
    return unwrap(arrow::Table::FromRecordBatches(query.schema(), batches));
  });
}

}  // namespace decant
