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

#pragma GCC visibility push(default)
namespace decant {

/// Paths of files that form one table; "-" is standard input.
using Inputs = std::vector<std::string>;

struct Summary {
  int64_t rows = 0;
  int columns = 0;
  int64_t bytes_written = 0;
  int64_t files = 0;
  bool is_folder = false;
};

/// Pours the inputs into `output`, which appears whole or not at all. "-" is standard output.
Summary convert(const Inputs& inputs, const std::string& output, const ReadOptions& read = {},
                const WriteOptions& write = {}, const RunOptions& run = {});

/// Writes Arrow batches to `output`, as `convert` does. Each of `casts` is COLUMN=TYPE.
Summary write(arrow::RecordBatchReader& batches, const std::string& output,
              const WriteOptions& write = {}, const RunOptions& run = {},
              const std::vector<std::string>& casts = {});

/// All the rows, in memory. This is faster than `scan`, since text needs no pass for its types.
std::shared_ptr<arrow::Table> read_table(const Inputs& inputs, const ReadOptions& read = {},
                                         const RunOptions& run = {});

/// The rows as Arrow batches, in order. Text is typed by a pass of its own before this returns.
std::shared_ptr<arrow::RecordBatchReader> scan(const Inputs& inputs, const ReadOptions& read = {},
                                               const RunOptions& run = {});

/// One input may itself be a schema: Avro's, or what `decant schema --json` printed.
std::shared_ptr<arrow::Schema> read_schema(const Inputs& inputs, const ReadOptions& read = {},
                                           const RunOptions& run = {});

/// That schema for other tools. `language` is one that `decant schema --as` takes, such as "avro".
std::string describe_schema(const Inputs& inputs, const std::string& language,
                            const ReadOptions& read = {}, const RunOptions& run = {});

int64_t count_rows(const Inputs& inputs, const ReadOptions& read = {}, const RunOptions& run = {});

/// A difference between the newest schema and an earlier one.
struct SchemaChange {
  std::string earlier;
  bool is_backward = false;  ///< The newest schema is the reader's; or else it is the writer's.
  bool breaks = false;       ///< If not, Avro reads the values, but may change them.
  std::string path;          ///< Such as "items[].price"; empty for the root.
  std::string problem;
  std::string mend;
};

struct Compatibility {
  struct Verdict {
    std::string mode;
    bool holds = true;
  };
  std::vector<Verdict> verdicts;
  std::vector<SchemaChange> changes;
};

/// Compares the last of `versions`, each a schema or a data file, with those before it. `mode` is
/// one of Confluent's, such as "backward-transitive"; without it there is a verdict for each.
Compatibility check_compatibility(const Inputs& versions, const std::string& mode = {},
                                  const ReadOptions& read = {}, const RunOptions& run = {});

}  // namespace decant
#pragma GCC visibility pop
