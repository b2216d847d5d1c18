#include "native/capsules.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <unistd.h>

#include <new>
#include <tuple>
#include <utility>

#include "native/keywords.h"

namespace decant::python {
namespace {

constexpr const char* kStreamName = "arrow_array_stream";

/// A consumer's own threads never take the GIL, since its caller may hold that and wait for them.
bool is_python_thread() { return nb::is_alive() && PyGILState_GetThisThreadState() != nullptr; }

/// `what()` runs Python code, and ends the process if a signal's handler raises meanwhile.
std::string message_of(const nb::python_error& error) {
  try {
    return from_python(nb::repr(error.value()));
  } catch (const nb::python_error&) {
    return "the job was stopped";
  }
}

class JobReader final : public arrow::RecordBatchReader {
 public:
  JobReader(ReaderPtr batches, std::shared_ptr<Job> job)
      : job_(std::move(job)), batches_(std::move(batches)) {}
  JobReader(const JobReader&) = delete;
  JobReader& operator=(const JobReader&) = delete;

  ~JobReader() override {
    if (is_inherited()) {
      std::ignore = new (std::nothrow) ReaderPtr(std::move(batches_));
      return;
    }
    if (!is_python_thread()) return;
    // Ending a pass waits for its workers.
    const nb::gil_scoped_acquire acquired;
    const nb::gil_scoped_release released;
    batches_.reset();
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override {
    return batches_->schema();
  }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    if (!status_.ok()) return status_;
    if (is_inherited()) return arrow::Status::Invalid("the stream was begun before the fork");
    process_ = ::getpid();
    const auto read = [&] {
      const arrow::Status status = batches_->ReadNext(batch);
      if (!status.ok()) status_ = status.WithMessage(with_keywords(status.message()));
    };
    if (!is_python_thread()) {
      read();
      job_->post_notices();
      return status_;
    }
    const nb::gil_scoped_acquire acquired;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      job_->run(read);
    } catch (const nb::python_error& error) {
      status_ = arrow::Status::Cancelled(message_of(error));
      // Only a message fits through the C interface, so Python is interrupted again afterwards.
      if (error.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
    }
    return status_;
  }

 private:
  /// A forked child has none of the pass's workers, and would wait for them for ever.
  [[nodiscard]] bool is_inherited() const { return process_ != 0 && process_ != ::getpid(); }

  std::shared_ptr<Job> job_;
  ReaderPtr batches_;
  pid_t process_ = 0;
  arrow::Status status_;
};

void check(const arrow::Status& status) {
  if (!status.ok()) throw Error(status.message());
}

/// The interface's names end at a NUL.
void require_c_names(const arrow::FieldVector& fields) {
  for (const auto& field : fields) {
    if (field->name().contains('\0')) {
      throw Error(Problem{.reason = "Arrow's C interface cannot pass a name that holds a NUL",
                          .hint = "--rename gives a column another",
                          .column = field->name()});
    }
    require_c_names(field->type()->fields());
  }
}

template <class Struct>
nb::capsule empty_capsule(const char* name) {
  return {new Struct{}, name, [](void* memory) noexcept {
            const std::unique_ptr<Struct> own(static_cast<Struct*>(memory));
            if (own->release != nullptr) own->release(own.get());
          }};
}

}  // namespace

Stream::Stream(ReaderPtr batches) : schema_(batches->schema()), batches_(std::move(batches)) {
  require_c_names(schema_->fields());
}

Stream::Stream(ReaderPtr batches, std::shared_ptr<Job> job)
    : Stream(std::make_shared<JobReader>(std::move(batches), std::move(job))) {}

nb::capsule Stream::export_schema() const {
  nb::capsule capsule = empty_capsule<ArrowSchema>("arrow_schema");
  check(arrow::ExportSchema(*schema_, static_cast<ArrowSchema*>(capsule.data())));
  return capsule;
}

nb::capsule Stream::export_batches() {
  if (!batches_) throw Error("the stream was read already");
  nb::capsule capsule = empty_capsule<ArrowArrayStream>(kStreamName);
  check(arrow::ExportRecordBatchReader(std::exchange(batches_, nullptr),
                                       static_cast<ArrowArrayStream*>(capsule.data())));
  return capsule;
}

ReaderPtr import_batches(nb::handle data) {
  const nb::object capsule = data.attr("__arrow_c_stream__")();
  auto* const stream =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), kStreamName));
  if (stream == nullptr) throw nb::python_error();
  arrow::Result<ReaderPtr> batches = arrow::ImportRecordBatchReader(stream);
  if (!batches.ok())
    throw Error("the data is no table of Arrow's types: " + batches.status().message());
  return *std::move(batches);
}

}  // namespace decant::python
