#pragma once

// The commands that describe the others.

#include "cli/command.h"

namespace decant::cli {

extern const Command kCompletions;
extern const Command kManual;

}  // namespace decant::cli
