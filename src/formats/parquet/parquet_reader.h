#pragma once

// For a format that keeps its tables in Parquet files.

#include <functional>
#include <memory>

#include "formats/parquet/parquet_file.h"
#include "formats/sieve.h"

namespace decant {

/// What becomes of a file's rows. Either may be empty.
struct ParquetRows {
  std::unique_ptr<const DeletedRows> deleted;  ///< Counted from the file's first row.
  std::function<void(const BatchPtr&, const BatchSink&)> finish;
};

std::unique_ptr<Reader> read_parquet_file(std::unique_ptr<const ParquetFile> file, Tally& tally,
                                          ParquetRows rows = {});

}  // namespace decant
