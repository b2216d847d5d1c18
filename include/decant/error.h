#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <system_error>

#pragma GCC visibility push(default)
namespace decant {

/// Why a job could not be done, and where. Each layer fills in the part of the address it knows.
struct Problem {
  std::string reason;
  std::string hint;  ///< The option or step that helps.
  std::string file;
  std::optional<int64_t> line;    ///< Physical line of a text input, from 1.
  std::optional<int64_t> row;     ///< Row of the table, from 1, where there is no line.
  std::optional<int64_t> offset;  ///< In bytes from 0, of a damaged part of a binary input.
  std::string column;
  std::optional<std::string> text;  ///< The offending text.
  /// Set where a path is missing, exists already or is forbidden, or the system failed otherwise.
  std::errc cause{};

  /// One line that is safe to show on a terminal.
  [[nodiscard]] std::string describe() const;
};

/// The only exception that the library throws on purpose.
class Error : public std::exception {
 public:
  explicit Error(Problem problem);
  explicit Error(std::string reason, std::string hint = {});

  [[nodiscard]] const Problem& problem() const { return problem_; }
  Problem& problem() { return problem_; }
  [[nodiscard]] const char* what() const noexcept override;

 private:
  Problem problem_;
  mutable std::string message_;
};

}  // namespace decant
#pragma GCC visibility pop
