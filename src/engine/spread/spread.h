#pragma once

// One job on many machines; docs/spark.md says what users see of it. The driver cuts the input into
// shares and decides. A scheduler, such as Spark, only carries messages to `run_task` and back, and
// may run a task any number of times. All sides are given the same options.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "decant/decant.h"

#pragma GCC visibility push(default)
namespace decant::cluster {

using Messages = std::vector<std::string>;

struct Scheduler {
  /// Returns one answer of `run_task` for each task, in their order. If unset, they run here.
  std::function<Messages(const std::string& job, const Messages& tasks)> run;
  int slots = 1;                      ///< How many tasks run at once.
  std::optional<int64_t> share_size;  ///< In bytes of input.
};

/// As `decant::convert`, into a folder.
Summary convert(const Scheduler& scheduler, const Inputs& inputs, const std::string& output,
                const ReadOptions& read, const WriteOptions& write, const RunOptions& run);

/// What is wrong with the data is part of the answer, for the driver to judge.
std::string run_task(std::string_view job, std::string_view task, const ReadOptions& read,
                     const WriteOptions& write, const RunOptions& run);

/// A table whose types and shares are final.
struct Reading {
  std::string job;
  Messages tasks;
  std::shared_ptr<arrow::Schema> schema;  ///< Of types that Spark holds.
  /// The same columns, as a further term of `--where` would find them. Null after transforms.
  std::shared_ptr<arrow::Schema> filtered;
};

/// With `demanded`, the rows are read under that schema.
Reading plan_reading(const Scheduler& scheduler, const Inputs& inputs,
                     const std::shared_ptr<arrow::Schema>& demanded, const ReadOptions& read,
                     const RunOptions& run);

// In these two, `--where` may have more terms than it had for `plan_reading`.

/// False if paths or a table's log rule all its rows out. No file is opened.
bool may_have_rows(std::string_view job, std::string_view task, const ReadOptions& read);
std::shared_ptr<arrow::RecordBatchReader> read_share(std::string_view job, std::string_view task,
                                                     const ReadOptions& read,
                                                     const RunOptions& run);

/// Writing rows that the scheduler has. Each step may be another process's. `casts` are as in
/// `decant::write`.
struct Writing {
  /// Returns the job, or throws if the folder would refuse the rows.
  [[nodiscard]] std::string begin(const std::string& output,
                                  std::shared_ptr<arrow::Schema> schema) const;
  /// Returns the answer. Nothing appears yet.
  [[nodiscard]] std::string write_share(std::string_view job,
                                        arrow::RecordBatchReader& batches) const;
  /// Makes the files of these answers appear, in their order, and deletes all others.
  void commit(std::string_view job, std::span<const std::string> answers) const;
  void abort(std::string_view job) const;

  const WriteOptions& write;
  const RunOptions& run;
  const std::vector<std::string>& casts;
};

}  // namespace decant::cluster
#pragma GCC visibility pop
