#pragma once

// The option table. Help, completions, the manual and Python's keywords all come from it.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

#pragma GCC visibility push(default)
namespace decant::cli {

struct Option {
  enum class Kind : uint8_t {
    kFlag,        ///< Its text is "true".
    kFlagOrText,  ///< Without `=TEXT`, the text is "true".
    kText,
    kCount,
    kCounts,  ///< With commas between them.
    kAmount,  ///< A number that may have a fraction.
    kSize,    ///< Bytes, with or without a unit.
    kRepeated,
    kPairs,  ///< Repeated, and each is NAME=VALUE.
    kNames,  ///< Repeated, and each is a list of names, which may be in double quotes.
  };

  std::string_view name;        ///< Such as "--rows".
  std::string_view short_name;  ///< Such as "-n", or empty.
  Kind kind;
  std::string_view placeholder;  ///< Empty for a flag.
  std::string_view heading;
  std::string help;
  /// Throws if the text is not one that the option takes.
  std::function<void(const std::string&)> set;
  /// For `kPairs`: the text that sets exactly this name and value.
  std::string (*pair)(const std::string& name, const std::string& value) = nullptr;

  [[nodiscard]] bool is_repeated() const { return kind >= Kind::kRepeated; }
};

/// The heading of the options that belong to one command or few.
constexpr std::string_view kGeneralHeading = "OPTIONS";

/// Each sets its part of `arguments`, which must outlive it.
std::vector<Option> options_of(const Command& command, Arguments& arguments);

/// What a command takes besides options.
struct Operands {
  std::string_view name;  ///< Empty if it takes none.
  std::string_view help;
};
Operands operands_of(const Command& command);

/// The text that an option of `kNames` takes for exactly this name.
std::string quoted_name(const std::string& name);

}  // namespace decant::cli
#pragma GCC visibility pop
