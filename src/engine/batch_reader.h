#pragma once

#include <arrow/record_batch.h>

#include <exception>

#include "core/check.h"
#include "values/types.h"

namespace decant {

/// Arrow's reader over a job that throws. Its end, or its first error, is repeated from then on.
class BatchReader : public arrow::RecordBatchReader {
 public:
  arrow::Status ReadNext(BatchPtr* batch) final {
    *batch = nullptr;
    if (has_ended_) return status_;
    try {
      *batch = next();
      if (*batch) return {};
    } catch (const std::exception&) {
      Problem problem = current_error().problem();
      locate(problem);
      status_ = arrow::Status::Invalid(problem.describe());
    }
    stop();
    has_ended_ = true;
    return status_;
  }

 private:
  /// Null at the end, once the job has been finished.
  virtual BatchPtr next() = 0;
  /// Completes the address of an error that `next` threw.
  virtual void locate(Problem& /*problem*/) const {}
  /// Stops the workers.
  virtual void stop() = 0;

  bool has_ended_ = false;
  arrow::Status status_;
};

}  // namespace decant
