#pragma once

#include "values/types.h"

namespace decant {

/// Protobuf and Thrift store an enum's number, so digits or an alias read back as the number's
/// first name. This gives the batch as it will read back, if `schema` is that of the definition.
BatchPtr with_enum_names(const arrow::RecordBatch& batch, const arrow::Schema& schema);

}  // namespace decant
