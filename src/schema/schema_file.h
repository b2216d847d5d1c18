#pragma once

// What `decant schema --json` prints and `--schema` reads.

#include <string>

#include "values/types.h"

namespace decant {

std::string schema_json(const arrow::Schema& schema);
SchemaPtr read_schema_file(const std::string& path);

}  // namespace decant
