#pragma once

// Arrow's PyCapsule protocol. Nothing else of Arrow's crosses into Python, whose pyarrow may be of
// any version.

#include <arrow/type_fwd.h>

#include <memory>
#include <utility>

#include "native/job.h"

namespace decant::python {

using ReaderPtr = std::shared_ptr<arrow::RecordBatchReader>;

/// Batches that can be taken once, by anything that speaks the protocol.
class Stream {
 public:
  /// For batches that are in memory already.
  explicit Stream(ReaderPtr batches);
  /// Each batch is read as a piece of the job.
  Stream(ReaderPtr batches, std::shared_ptr<Job> job);

  [[nodiscard]] const arrow::Schema& schema() const { return *schema_; }
  [[nodiscard]] nb::capsule export_schema() const;
  nb::capsule export_batches();
  /// Moves the batches to another stream. This one keeps the schema.
  Stream detach() { return Stream(std::exchange(batches_, nullptr)); }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  ReaderPtr batches_;
};

/// Takes the stream of an object that has `__arrow_c_stream__`.
ReaderPtr import_batches(nb::handle data);

}  // namespace decant::python
