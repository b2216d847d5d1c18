#pragma once

#include <span>

#include "cli/command.h"

namespace decant::cli {

/// Returns the command to run, or null after printing help or the version.
const Command* parse(std::span<const Command* const> commands, int argc, char** argv,
                     Arguments& arguments);

}  // namespace decant::cli
