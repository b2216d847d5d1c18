#include "engine/scan.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "core/check.h"
#include "decant/decant.h"
#include "engine/batch_reader.h"
#include "engine/large_batches.h"
#include "engine/query/query.h"
#include "engine/read_table.h"

namespace decant {
namespace {

class Scan final : public BatchReader {
 public:
  Scan(const Inputs& inputs, ReadOptions read, RunOptions run, bool may_hold)
      : read_(std::move(read)),
        run_(std::move(run)),
        query_(inputs, read_, run_, {.can_restart = may_hold}) {
    if (query_.table().is_guessing()) hold_or_settle();
  }

  [[nodiscard]] SchemaPtr schema() const override { return query_.schema(); }

 private:
  BatchPtr next() override {
    BatchPtr batch = take();
    if (!batch) query_.finish();
    return batch;
  }

  void stop() override { batches_ = nullptr; }

  void hold_or_settle() {
    // Arrow's form of a table is seldom twice as large as its text.
    const int64_t memory = Budget(run_).memory();
    if (query_.table().input_bytes() <= memory)
      held_ = read_batches(query_, read_, run_, 2 * memory);
    if (held_) {
      std::ranges::reverse(*held_);
    } else {
      query_.settle_types();
    }
  }

  BatchPtr take() {
    if (held_) {
      if (held_->empty()) return nullptr;
      BatchPtr batch = std::move(held_->back());
      held_->pop_back();
      return batch;
    }
    if (!batches_) batches_ = large_batches(query_, read_, run_, Taking::kOneByOne);
    std::optional<Product> product = batches_();
    return product ? std::move(product->batch) : nullptr;
  }

  ReadOptions read_;
  RunOptions run_;
  Query query_;
  std::optional<arrow::RecordBatchVector> held_;  // The last comes first.
  NextBatch batches_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> scan(const Inputs& inputs, const ReadOptions& read,
                                               const RunOptions& run) {
  return with_own_errors(
      [&] { return std::make_shared<Scan>(inputs, read, run, /*may_hold=*/false); });
}

std::shared_ptr<arrow::RecordBatchReader> scan_in_one_pass(const Inputs& inputs,
                                                           const ReadOptions& read,
                                                           const RunOptions& run) {
  return with_own_errors(
      [&] { return std::make_shared<Scan>(inputs, read, run, /*may_hold=*/true); });
}

int64_t count_rows(const Inputs& inputs, const ReadOptions& read, const RunOptions& run) {
  return with_own_errors([&] {
    // With declared types, which rows are set aside depends on their values.
    const bool needs_values =
        !read.rejects.empty() && (!read.schema.empty() || !read.casts.empty());
    // Only a query that wants columns checks their names.
    Query query(inputs, read, run, {.rows_only = !needs_values && read.select.empty()});
    std::optional<int64_t> rows = query.row_count();
    if (!rows) {
      rows = 0;
      BatchStream batches = query.batches();
      while (const std::optional<Product> product = batches.next()) *rows += product->rows;
    }
    query.finish();
    return std::min(*rows, read.limit.value_or(INT64_MAX));
  });
}

}  // namespace decant
