#pragma once

// What libparquet would refuse or misread in other writers' files, and the way around it.

#include <memory>

#include "values/number.h"

namespace parquet {
class FileMetaData;
class ParquetFileReader;
struct Int96;
}  // namespace parquet

namespace decant {

/// Some writers make a map's key optional. Such a map is described as a list of its entries.
std::shared_ptr<parquet::FileMetaData> with_readable_maps(
    std::shared_ptr<parquet::FileMetaData> metadata);

/// Since 1970.
Int128 int96_nanos(const parquet::Int96& value);

/// Which units hold every value of an INT96 column.
struct Int96Units {
  bool nanos = true;
  bool micros = true;
};
Int96Units scan_int96(parquet::ParquetFileReader& file, int column);

}  // namespace decant
