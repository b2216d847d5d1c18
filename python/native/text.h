#pragma once

// Strings between Python and C++. Bytes that are not UTF-8, as in a path, survive both ways.

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

#include "decant/decant.h"

namespace decant::python {

namespace nb = nanobind;

nb::str to_python(std::string_view text);
/// Takes a `str`.
std::string from_python(nb::handle text);

/// Takes a `str`, `bytes` or `os.PathLike`. A leading `~` is the home folder, as in a shell.
std::string path_from(nb::handle path);
/// Takes one of those, or an iterable of them.
Inputs paths_from(nb::handle paths);

bool is_path(nb::handle value);

}  // namespace decant::python
