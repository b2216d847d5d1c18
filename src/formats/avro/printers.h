#pragma once

#include <vector>

#include "schema/avro_schema.h"
#include "values/printer.h"

namespace decant::avro {

/// Printers of Avro's binary encoding, for columns of the `fields` that stand for these members.
std::vector<PrinterPtr> make_printers(const std::vector<AvroType::Field>& members,
                                      const arrow::FieldVector& fields);

}  // namespace decant::avro
