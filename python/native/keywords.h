#pragma once

// The command line's options as keywords: `--out-null` is `out_null`, `--from` is `from_`, and
// `--no-header` is `header=False`.

#include <string>
#include <string_view>

#include "cli/command.h"
#include "native/text.h"

namespace decant::python {

/// One of the command line's, or "read" or "write", which have options but no `run`.
const cli::Command& command_named(std::string_view name);

/// A keyword that is None is left out. Raises TypeError for an unknown one, or a value of a wrong
/// type.
void apply_keywords(const cli::Command& command, const nb::dict& keywords,
                    cli::Arguments& arguments);

/// For each keyword of the command, a tuple of its name, annotation, heading and help.
nb::list describe_keywords(const cli::Command& command);

/// A message with keywords in place of the options that it names.
std::string with_keywords(std::string_view message);

}  // namespace decant::python
