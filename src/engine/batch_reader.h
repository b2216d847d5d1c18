#pragma once

#include <arrow/record_batch.h>

#include <exception>
#include <optional>

#include "core/check.h"
#include "values/types.h"

namespace decant {

/// Arrow's reader over a job that throws. Its end, or its first error, is repeated from then on.
class BatchReader : public arrow::RecordBatchReader {
 public:
  arrow::Status ReadNext(BatchPtr* batch) final {
    *batch = nullptr;
    if (end_) return *end_;
    try {
      *batch = next();
      if (*batch) return {};
      end_ = arrow::Status::OK();
    } catch (const std::exception&) {
      Problem problem = current_error().problem();
      locate(problem);
      end_ = arrow::Status::Invalid(problem.describe());
    }
    stop();
    return *end_;
  }

 private:
  /// Null at the end, once the job has been finished.
  virtual BatchPtr next() = 0;
  /// Completes the address of an error that `next` threw.
  virtual void locate(Problem& /*problem*/) const {}
  /// Stops the workers.
  virtual void stop() = 0;

  std::optional<arrow::Status> end_;
};

}  // namespace decant
