#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "formats/parquet/parquet_file.h"
#include "formats/reader.h"

namespace decant {

/// For each leaf that is read, by its column number.
using PageLists = std::map<int, PageList>;

/// Some or all of a row group's rows.
struct RowRange {
  int group;
  int64_t first;
  int64_t rows;
  int64_t bytes;                     ///< Roughly, of the pages that are read, once decompressed.
  std::shared_ptr<PageLists> pages;  ///< Unless the range is the whole group.
};

/// A row group in ranges of about this size, as far as its pages allow.
std::vector<RowRange> cut_row_group(const ParquetFile& file, int index, const PartSize& size);

}  // namespace decant
