#pragma once

// Which format, codec and layout suit a table; see docs/advise.md.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decant/decant.h"

#pragma GCC visibility push(default)
namespace decant {

/// Each member is the command-line option of the same name. `--select` and `--where`, among the
/// ReadOptions, are the query to measure; the candidates hold every row and column.
struct AdviseOptions {
  std::string workload;
  std::vector<std::string> engines;
  std::vector<std::string> needs;
  std::vector<std::string> formats;  ///< Each is "all" or FORMAT[:CODEC[:LEVEL]].
  bool full = false;
  std::optional<int64_t> sample_rows;
  int64_t storage_speed = 200'000'000;  ///< In bytes a second, for each core.
  std::optional<int64_t> rows_per_day;
  std::string retention;               ///< Days, or a number and one of d, w, m and y.
  std::optional<double> price_per_gb;  ///< For a month.
};

enum class Task : uint8_t { kWrite, kScan, kColumns, kFilter, kCount };
inline constexpr std::array<std::string_view, 5> kTaskNames{"write", "scan", "columns", "filter",
                                                            "count"};

/// One task on the sample.
struct Timing {
  double seconds = 0;  ///< The best run.
  double noise = 0;    ///< A smaller difference, in seconds, means nothing.
  int runs = 0;        ///< None if there is no such task, as a filter for a table of lists.
  int64_t bytes = 0;   ///< Read or written.
};

struct CarriedColumn {
  std::string name;
  std::string type;
  std::string stored_as;
};

struct ColumnBytes {
  std::string path;
  int64_t bytes = 0;
};

/// Under `--rows-per-day` or `--price-per-gb`.
struct StorageCost {
  std::optional<int64_t> bytes_per_day;
  std::optional<int64_t> bytes_per_month;
  /// What is kept: the rows of `--retention`, or else of a month, or else the input's.
  int64_t bytes_kept = 0;
  std::optional<double> price_per_day;  ///< Of keeping those.
  std::optional<double> price_per_month;
};

/// A format with a codec, and how it did.
struct Candidate {
  std::string name;  ///< Such as "parquet zstd", or "csv" without compression.
  std::string format;
  std::string compression;  ///< As `--compression` takes it.
  /// Why it is not recommended, whatever it measures; empty if it may be.
  std::string ruled_out;
  bool is_measured = false;  ///< Not if it refuses the table.
  std::vector<CarriedColumn> carried;
  std::vector<std::string> abilities;  ///< Those of `--needs` that it meets.
  std::vector<std::string> engines;    ///< Those of `--engine` that read it.

  int64_t bytes = 0;  ///< Predicted for the whole input.
  std::array<Timing, kTaskNames.size()> timings;
  std::vector<ColumnBytes> column_bytes;  ///< In the sample, where the format stores them apart.
  std::optional<StorageCost> cost;
  std::string command;  ///< For a shell.

  [[nodiscard]] const Timing& timing(Task task) const {
    return timings.at(static_cast<size_t>(task));
  }
};

/// The best candidates for a workload. Numbers are places in `Advice::candidates`.
struct Choice {
  std::string workload;  ///< One of `--workload`, or "all-round".
  size_t winner = 0;
  std::optional<size_t> runner_up;
  std::vector<size_t> tied;          ///< Within the noise of the winner.
  std::string measure;               ///< What decided, in a few words with the winner's figure.
  std::vector<std::string> reasons;  ///< Sentences.
};

/// One change to how the winner is laid out.
struct LayoutAdvice {
  std::string topic;    ///< "sort", "bloom", "partition", "row groups" or "flatten".
  std::string options;  ///< For `convert` in a shell; empty if there was nothing to try.
  bool helps = false;
  std::string finding;  ///< A sentence with the figures.
};

struct Advice {
  Inputs inputs;
  std::optional<int64_t> input_bytes;
  int64_t rows = 0;
  bool are_rows_estimated = false;
  int columns = 0;
  int64_t sample_rows = 0;
  int64_t sample_runs = 0;  ///< One if the sample is the whole input.
  int threads = 1;          ///< That each timed task had.
  int64_t storage_speed = 0;
  std::optional<int64_t> retention_days;

  std::vector<std::string> select;  ///< What the columns task and the filter task read.
  std::string where;                ///< Empty if no column suits a filter.
  bool is_own_select = false;       ///< The user's, not decant's choice.
  bool is_own_where = false;

  std::vector<Candidate> candidates;  ///< In the format table's order.
  std::vector<std::string> all_abilities;
  std::vector<std::string> all_engines;
  Choice recommendation;
  std::vector<Choice> by_workload;  ///< Unless one was given.
  std::vector<LayoutAdvice> layout;
  /// The winner's command with the layout that helps the user's query; empty if none does.
  std::string layout_command;
  std::vector<std::string> caveats;  ///< Sentences on what the figures hold for.
  double seconds = 0;
};

/// Writes a sample of the inputs in each candidate, and measures it. Throws if none is left.
Advice advise(const Inputs& inputs, const AdviseOptions& options = {}, const ReadOptions& read = {},
              const RunOptions& run = {});

/// One self-contained HTML page, with charts.
std::string advice_page(const Advice& advice);

}  // namespace decant
#pragma GCC visibility pop
