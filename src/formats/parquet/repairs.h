#pragma once

// What libparquet would refuse or misread in other writers' files, and the way around it.

#include <arrow/type_fwd.h>

#include <memory>

namespace parquet {
class FileMetaData;
class ParquetFileReader;
}  // namespace parquet

namespace decant {

/// Some writers make a map's key optional. Such a map is described as a list of its entries.
std::shared_ptr<parquet::FileMetaData> with_readable_maps(
    std::shared_ptr<parquet::FileMetaData> metadata);

/// A required dictionary column below nothing but nulls is read with indices and no dictionary.
/// This makes those null too.
void mend_empty_dictionaries(arrow::ArrayData& array);

/// Which units hold every value of an INT96 column. libparquet would wrap those that do not fit.
struct Int96Units {
  bool nanos = true;
  bool micros = true;
};
Int96Units scan_int96(parquet::ParquetFileReader& file, int column);

}  // namespace decant
