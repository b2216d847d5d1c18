#pragma once

#include <cstddef>

#include "values/types.h"

namespace parquet {
class ColumnDescriptor;
}

namespace decant {

/// `stored` has its Arrow type, but still the buffers of Parquet's physical type, with values of
/// `width` bytes (0 for strings) and no nulls. Returns the array that the type promises.
DataPtr from_stored(DataPtr stored, size_t width, const parquet::ColumnDescriptor& column);

}  // namespace decant
