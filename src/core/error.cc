#include "decant/error.h"

#include <fmt/format.h>

#include <utility>

#include "core/strings.h"

namespace decant {

std::string Problem::describe() const {
  std::vector<std::string> address;
  if (!file.empty()) address.push_back(file);
  if (line) address.push_back(fmt::format("line {}", *line));
  if (row && !line) address.push_back(fmt::format("row {}", *row));
  if (offset) address.push_back(fmt::format("byte {}", *offset));
  if (!column.empty()) address.push_back("column " + in_quotes(column));

  std::string message = address.empty() ? reason : join(address, ", ") + ": " + reason;
  if (text) message += ": " + in_quotes(*text);
  if (!hint.empty()) message += "; " + hint;
  return printable(message);
}

Error::Error(Problem problem) : problem_(std::move(problem)) {}

Error::Error(std::string reason, std::string hint)
    : problem_{.reason = std::move(reason), .hint = std::move(hint)} {}

const char* Error::what() const noexcept {
  message_ = problem_.describe();
  return message_.c_str();
}

}  // namespace decant
