#include "core/check.h"

#include <cerrno>
#include <new>
#include <system_error>

namespace decant {

void fail(const arrow::Status& status) { throw Error(status.message()); }

void fail_system(std::string_view action, const std::string& file) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(Problem{.reason = std::string(action) + ": " + cause, .file = file});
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
