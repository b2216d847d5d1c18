#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/command.h"

#pragma GCC visibility push(default)
namespace decant::cli {

/// Null if the arguments asked for help or the version, which is then shown.
const Command* parse(int argc, char** argv, Arguments& arguments);

/// Nothing unless it is a number of bytes, perhaps with a unit such as MB, which is 2^20.
std::optional<int64_t> parse_size(std::string text);

}  // namespace decant::cli
#pragma GCC visibility pop
