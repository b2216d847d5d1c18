#pragma once

// Which of an input's fields is which of a schema's.

#include <span>
#include <string>
#include <vector>

#include "values/declared.h"

namespace decant {

/// For each field of `to`, its place in `from`, or -1: by the same occurrence of its name, and
/// then by its aliases.
std::vector<int> match_fields(std::span<const Declared> from, std::span<const Declared> to);

/// The places below `count` that are not among `sources`.
std::vector<int> unmatched(size_t count, std::span<const int> sources);

Problem not_in_schema(const std::string& column);
Problem no_match_problem(std::span<const std::string> columns);

}  // namespace decant
