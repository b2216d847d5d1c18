#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "cli/command.h"
#include "native/text.h"

namespace decant::python {

/// One call from Python into the library, or the life of one stream.
class Job {
 public:
  /// `command` says which keywords there are.
  Job(const cli::Command& command, const nb::dict& keywords);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() = default;

  /// For a thread that holds the GIL: runs `work` without it, and then gives the notices as
  /// warnings. If a signal's handler raises, as Ctrl-C's does, the work is stopped and that is
  /// thrown.
  void run(const std::function<void()>& work);
  /// For a thread that Python does not know: has the main thread give the notices.
  void post_notices();

  cli::Arguments arguments;

 private:
  struct Remarks {
    std::vector<std::string> notices;
    std::vector<ScanCount> counts;

    void give() const;
  };

  Remarks take_remarks();
  void check_signals();

  std::stop_source stop_;
  std::optional<nb::python_error> interruption_;
  std::mutex mutex_;
  Remarks remarks_;
};

/// Makes an Error arrive as `decant.Error`.
void translate_errors();

}  // namespace decant::python
