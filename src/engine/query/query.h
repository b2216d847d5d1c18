#pragma once

#include <memory>
#include <optional>

#include "engine/batches.h"
#include "engine/input/table.h"

namespace decant {

class QueryPlan;
struct Recipe;

/// The rows that the user asked for: the table, after the transforms. The options outlive it.
class Query {
 public:
  Query(const Inputs& inputs, const ReadOptions& options, const RunOptions& run,
        const Purpose& purpose, const Input* opened = nullptr);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  [[nodiscard]] const SchemaPtr& schema() const;
  /// Where metadata gives it, before `--limit`.
  std::optional<int64_t> row_count();
  /// Whether the parts are near the size asked for, so that each makes a good chunk.
  [[nodiscard]] bool has_full_parts() const;
  [[nodiscard]] const Table& table() const { return *table_; }

  /// Begins a pass, which need not heed `--limit`. Batches may have coded columns and plain forms.
  /// Before a step that needs every row, such as a sort, the whole input is read here.
  OrderedWork::NextPart parts(const PartSize& size);
  /// Begins a pass, up to `--limit`.
  BatchStream batches(bool for_writer = false) {
    return {std::bind_front(&Query::parts, this), options_.limit, Budget(run_), for_writer};
  }

  /// As `batches`, for a caller that takes batches from anywhere.
  NextBatch next_batches() {
    return std::bind_front(&BatchStream::next,
                           std::make_shared<BatchStream>(std::bind_front(&Query::parts, this),
                                                         options_.limit, Budget(run_)));
  }

  /// After a whole pass: whether it ran under wrong types. If so, the schema is now the right one.
  bool revise_types();
  /// After an error, while no pass runs: whether guessed types may have caused it. If so, the
  /// schema is now the right one.
  bool settle_types();
  /// Runs `pass` until it has run under the true types: one under a wrong guess counts for nothing,
  /// and nor does its error.
  template <class Work>
  auto under_true_types(const Work& pass) {
    for (;;) {
      std::optional<decltype(pass())> result;
      try {
        result = pass();
      } catch (const Error&) {
        if (!settle_types()) throw;
        continue;
      }
      if (!revise_types()) return std::move(*result);
    }
  }
  /// Gives the notices, and makes the rejects file appear.
  void finish() { table_->finish(); }
  Table& table() { return *table_; }

 private:
  void open_table(const Inputs& inputs, const Input* opened);
  void plan();
  /// Plans again if the table's types have changed, and returns whether they have.
  bool replan_if(bool has_changed);

  const ReadOptions& options_;
  const RunOptions& run_;
  Purpose purpose_;
  std::unique_ptr<const Recipe> recipe_;
  std::unique_ptr<Table> table_;
  std::unique_ptr<QueryPlan> plan_;  // Nothing without transforms.
  bool is_plan_stale_ = false;
};

}  // namespace decant
