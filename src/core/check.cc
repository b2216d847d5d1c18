#include "core/check.h"

#include <cerrno>
#include <new>
#include <system_error>

#include "core/lookout.h"

namespace decant {

void fail(const arrow::Status& status) { throw Error(status.message()); }

void fail_system(std::string_view action, const std::string& file) {
  const auto cause = static_cast<std::errc>(errno);
  throw Error(Problem{.reason = std::string(action) + ": " + std::make_error_code(cause).message(),
                      .file = file,
                      .cause = cause});
}

void check_stop(const std::stop_token& stop) {
  Lookout::look();
  if (!stop.stop_requested()) return;
  throw Error(Problem{.reason = "the job was stopped", .cause = std::errc::operation_canceled});
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error("out of memory", "fewer --threads need less");
  } catch (const std::exception& error) {
    return Error(error.what());
  }
}

}  // namespace decant
