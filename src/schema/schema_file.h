#pragma once

// What `decant schema --json` prints and `--schema` reads.

#include <string>

#include "values/rules.h"
#include "values/types.h"

namespace decant {

std::string schema_json(const arrow::Schema& schema);
SchemaPtr read_schema_file(const std::string& path);

/// How a text column wrote its numbers or dates goes into the schema file, since a value alone may
/// not show it. On the way it rides in the field's metadata.
std::shared_ptr<arrow::Field> with_spelling(const arrow::Field& field, const Spelling& spelling);
Spelling spelling_of(const arrow::Field& field);

}  // namespace decant
