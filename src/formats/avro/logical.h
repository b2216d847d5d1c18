#pragma once

#include "schema/avro_schema.h"
#include "values/types.h"

namespace decant::avro {

/// `raw` has the Arrow type of `type`, but still the buffers of what Avro stores: a decimal's
/// bytes, a UUID's text, an enum's numbers. Returns the array that the type promises.
DataPtr with_meaning(DataPtr raw, const AvroType& type);

}  // namespace decant::avro
