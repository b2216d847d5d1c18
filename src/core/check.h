#pragma once

// Turns the failures of other libraries into Error.

#include <arrow/result.h>
#include <arrow/status.h>

#include <exception>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "decant/error.h"

namespace decant {

[[noreturn]] void fail(const arrow::Status& status);

/// Reports `errno` as the reason why `action` ("cannot open") failed on `file`.
[[noreturn]] void fail_system(std::string_view action, const std::string& file);

/// Throws if the caller of the job has asked it to stop.
void check_stop(const std::stop_token& stop);

/// The exception being handled, whatever its type, as an Error.
Error current_error();

inline void check(const arrow::Status& status) {
  if (!status.ok()) [[unlikely]]
    fail(status);
}

template <class T>
T unwrap(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Runs `work`; an error that does not know this part of its address yet gets `name` for it.
template <class Part, class Name, class Work>
auto addressed(Part Problem::* part, const Name& name, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const std::exception&) {
    Problem problem = current_error().problem();
    if (problem.*part == Part()) problem.*part = name;
    throw Error(std::move(problem));
  }
}

template <class Work>
auto in_file(const std::string& name, Work&& work) {
  return addressed(&Problem::file, name, std::forward<Work>(work));
}

template <class Work>
auto in_column(const std::string& name, Work&& work) {
  return addressed(&Problem::column, name, std::forward<Work>(work));
}

template <class Work>
auto at_byte(int64_t offset, Work&& work) {
  return addressed(&Problem::offset, offset, std::forward<Work>(work));
}

/// For the public functions, which throw nothing but Error.
template <class Work>
auto with_own_errors(Work&& work) {
  return in_file({}, std::forward<Work>(work));
}

}  // namespace decant
