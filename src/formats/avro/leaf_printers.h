#pragma once

#include "schema/avro_schema.h"
#include "values/printer.h"

namespace decant::avro {

/// For a type with no others inside it, whose values come as `arrow_type`.
PrinterPtr make_leaf_printer(const AvroType& type, const TypePtr& arrow_type,
                             const Setting& setting);

}  // namespace decant::avro
