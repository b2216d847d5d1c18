#pragma once

#include <optional>
#include <string>

#include "schema/avro_schema.h"

namespace decant {

/// A field's default as JSON Lines would have it: Avro writes a date as a count, and bytes and
/// decimals as Latin-1. Nothing if there is none, or it is not a value of the field's type.
std::optional<std::string> default_as_json(const AvroType::Field& field);

}  // namespace decant
