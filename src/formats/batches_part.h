#pragma once

#include <arrow/record_batch.h>

#include <optional>
#include <utility>

#include "formats/reader.h"

namespace decant {

/// Batches that are decoded already, for a worker to take the rest of the way.
class BatchesPart : public Part {
 public:
  void add(BatchPtr batch) {
    rows_ += batch->num_rows();
    batches_.push_back(std::move(batch));
  }
  void set_fraction(double fraction) { fraction_ = fraction; }
  [[nodiscard]] bool empty() const { return batches_.empty(); }
  [[nodiscard]] int64_t rows() const { return rows_; }

  void decode(const BatchSink& sink) override {
    for (BatchPtr& batch : batches_) sink(std::move(batch));
  }
  [[nodiscard]] std::optional<int64_t> row_count() const override { return rows_; }
  std::optional<double> commit() override { return fraction_; }

 private:
  arrow::RecordBatchVector batches_;
  int64_t rows_ = 0;
  std::optional<double> fraction_;
};

}  // namespace decant
