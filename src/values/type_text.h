#pragma once

// The names of types, as `decant schema` prints them and `--cast` and `--schema` take them.

#include <string>
#include <string_view>

#include "values/types.h"

namespace decant {

/// Extension types other than JSON and UUID print as their storage.
std::string type_text(const arrow::DataType& type);

TypePtr parse_type(std::string_view text);

}  // namespace decant
