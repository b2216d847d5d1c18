#include <arrow/record_batch.h>

#include <algorithm>

#include "core/check.h"
#include "decant/decant.h"
#include "engine/batches.h"

namespace decant {
namespace {

class Scan final : public arrow::RecordBatchReader {
 public:
  Scan(const Inputs& inputs, ReadOptions read, RunOptions run)
      : read_(std::move(read)), run_(std::move(run)), table_(inputs, read_, run_, {}) {
    batches_.emplace(table_, read_.limit, Budget(run_));
  }

  [[nodiscard]] SchemaPtr schema() const override { return table_.schema(); }

  arrow::Status ReadNext(BatchPtr* batch) override {
    *batch = nullptr;
    if (!batches_) return status_;
    try {
      if (std::optional<Product> product = batches_->next()) {
        *batch = std::move(product->batch);
        return {};
      }
      batches_.reset();
      table_.finish();
    } catch (const std::exception&) {
      status_ = arrow::Status::Invalid(current_error().problem().describe());
      batches_.reset();
    }
    return status_;
  }

 private:
  ReadOptions read_;
  RunOptions run_;
  Table table_;
  std::optional<BatchStream> batches_;
  arrow::Status status_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> scan(const Inputs& inputs, const ReadOptions& read,
                                               const RunOptions& run) {
  return with_own_errors([&] { return std::make_shared<Scan>(inputs, read, run); });
}

int64_t count_rows(const Inputs& inputs, const ReadOptions& read, const RunOptions& run) {
  return with_own_errors([&] {
    // With declared types, which rows are set aside depends on their values.
    const bool needs_values =
        !read.rejects.empty() && (!read.schema.empty() || !read.casts.empty());
    Table table(inputs, read, run, {.rows_only = !needs_values});
    std::optional<int64_t> rows = table.row_count();
    if (!rows) {
      rows = 0;
      BatchStream batches(table, read.limit, Budget(run));
      while (const std::optional<Product> product = batches.next()) *rows += product->rows;
    }
    table.finish();
    return std::min(*rows, read.limit.value_or(INT64_MAX));
  });
}

}  // namespace decant
