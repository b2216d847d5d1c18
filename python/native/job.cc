#include "native/job.h"

#include <nanobind/stl/optional.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <exception>
#include <memory>
#include <utility>

#include "core/lookout.h"
#include "native/keywords.h"

namespace decant::python {
namespace {

bool is_main_thread() { return ::syscall(SYS_gettid) == ::getpid(); }

nb::object from_errors(const char* name) {
  return nb::module_::import_("decant._errors").attr(name);
}

nb::object exception_for(Problem problem) {
  using namespace nb::literals;
  const auto or_none = [](const std::string& text) {
    return text.empty() ? nb::none() : nb::object(to_python(text));
  };
  problem.reason = with_keywords(problem.reason);
  problem.hint = with_keywords(problem.hint);
  return from_errors("error_for")(
      to_python(problem.describe()), static_cast<int>(problem.cause),
      "reason"_a = to_python(problem.reason), "hint"_a = or_none(problem.hint),
      "file"_a = or_none(problem.file), "line"_a = problem.line, "row"_a = problem.row,
      "offset"_a = problem.offset, "column"_a = or_none(problem.column),
      "text"_a = problem.text ? nb::object(to_python(*problem.text)) : nb::none());
}

}  // namespace

Job::Job(const cli::Command& command, const nb::dict& keywords) {
  apply_keywords(command, keywords, arguments);
  arguments.run.stop = stop_.get_token();
  if (!arguments.quiet) {
    arguments.run.on_notice = [this](const std::string& text) {
      const std::scoped_lock lock(mutex_);
      remarks_.notices.push_back(Problem{.reason = text}.describe());  // Escaped, as an error is.
    };
  }
  if (arguments.explain) {
    arguments.run.on_explain = [this](const std::vector<ScanCount>& counts) {
      const std::scoped_lock lock(mutex_);
      remarks_.counts.append_range(counts);
    };
  }
}

void Job::run(const std::function<void()>& work) {
  std::exception_ptr failure;
  {
    const nb::gil_scoped_release released;
    std::optional<Lookout> lookout;
    if (is_main_thread()) lookout.emplace([this] { check_signals(); });
    try {
      work();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  if (interruption_) {
    interruption_->restore();
    interruption_.reset();
    throw nb::python_error();
  }
  if (failure) {
    // A stream that the job read may have failed for a Ctrl-C, and left that pending.
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    std::rethrow_exception(failure);
  }
  take_remarks().give();
}

void Job::check_signals() {
  if (interruption_) return;
  const nb::gil_scoped_acquire acquired;
  if (PyErr_CheckSignals() == 0) return;
  interruption_.emplace();
  stop_.request_stop();
}

Job::Remarks Job::take_remarks() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(remarks_, {});
}

void Job::post_notices() {
  auto remarks = std::make_unique<Remarks>(take_remarks());
  if (remarks->notices.empty() && remarks->counts.empty()) return;
  const auto give = [](void* posted) {
    try {
      std::unique_ptr<Remarks>(static_cast<Remarks*>(posted))->give();
    } catch (nb::python_error& error) {
      // The code that the main thread is in has nothing to do with it.
      error.discard_as_unraisable("a notice of decant's");
    }
    return 0;
  };
  if (Py_AddPendingCall(give, remarks.get()) == 0) std::ignore = remarks.release();
}

void Job::Remarks::give() const {
  for (const std::string& text : notices) from_errors("warn")(to_python(with_keywords(text)));
  for (const auto& [unit, read, skipped] : counts) {
    PySys_FormatStderr("decant: %ss: read %lld, skipped %lld\n", unit.c_str(),
                       static_cast<long long>(read), static_cast<long long>(skipped));
  }
}

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const nb::object exception = exception_for(error.problem());
      PyErr_SetObject(exception.type().ptr(), exception.ptr());
    }
  });
}

}  // namespace decant::python
