#pragma once

// The library. Every function throws decant::Error when it cannot do its job.
//
//   decant::convert({"trips.csv"}, "trips.parquet");
//   auto batches = decant::scan({"trips.parquet"}, {.select = {"fare"}});

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "decant/error.h"
#include "decant/options.h"

namespace decant {

/// Paths of files that form one table; "-" is standard input.
using Inputs = std::vector<std::string>;

struct Summary {
  int64_t rows = 0;
  int columns = 0;
  int64_t bytes_written = 0;
};

/// Pours the inputs into `output`, which appears whole or not at all. "-" is standard output.
Summary convert(const Inputs& inputs, const std::string& output, const ReadOptions& read = {},
                const WriteOptions& write = {}, const RunOptions& run = {});

/// Writes Arrow batches to `output`, as `convert` does.
Summary write(arrow::RecordBatchReader& batches, const std::string& output,
              const WriteOptions& write = {}, const RunOptions& run = {});

/// The rows as Arrow batches, in order. Text is typed by a pass of its own before this returns.
std::shared_ptr<arrow::RecordBatchReader> scan(const Inputs& inputs, const ReadOptions& read = {},
                                               const RunOptions& run = {});

std::shared_ptr<arrow::Schema> read_schema(const Inputs& inputs, const ReadOptions& read = {},
                                           const RunOptions& run = {});

int64_t count_rows(const Inputs& inputs, const ReadOptions& read = {}, const RunOptions& run = {});

}  // namespace decant
