#pragma once

#include <arrow/type_fwd.h>

namespace decant {

/// libparquet keeps the coordinate system of a GEOMETRY or GEOGRAPHY column only if an Arrow
/// extension type named "geoarrow.wkb" is registered. This registers one, unless the program has.
void register_geometry_type();

bool is_geometry(const arrow::DataType& type);

}  // namespace decant
