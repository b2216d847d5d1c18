#pragma once

// Reading batches from columns that decode apart, as Parquet's and ORC's do. Under a filter, its
// fields are decoded first, and the other columns only for the rows that it keeps.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "expressions/filter.h"
#include "formats/picks.h"
#include "formats/reader.h"

namespace decant {

/// Some rows of a row group or a stripe.
struct RowRun {
  int64_t first;
  int64_t end;
};

/// Adds the run after the others, as a part of the last if it goes on from that.
void add_run(std::vector<RowRun>& runs, RowRun run);
std::vector<RowRun> runs_within(std::span<const RowRun> runs, RowRun outer);
int64_t rows_in(std::span<const RowRun> runs);

/// The rows of a file that its table has deleted. Safe for several threads.
class DeletedRows {
 public:
  virtual ~DeletedRows() = default;
  [[nodiscard]] virtual int64_t count_in(RowRun run) const = 0;
  /// `positions` ascend, and count from the row `first`.
  virtual void remove_from(int64_t first, Buffer<int32_t>& positions) const = 0;
};

/// The same for a row group.
struct Deletions {
  const DeletedRows* rows = nullptr;
  int64_t rows_before = 0;
};

/// One column of a row group or a stripe, read from front to back.
class ColumnCursor {
 public:
  virtual ~ColumnCursor() = default;
  /// As the file stores them, perhaps coded. `rows` count from `first`. It spends the thread's
  /// Allowance on them.
  virtual DataPtr read(int64_t first, const Picks& rows) = 0;
};

/// Safe for several threads.
class Sieve {
 public:
  /// A column of the batches, or a part of one (see formats/narrowing.h).
  struct Source {
    int column;
    TypePtr type;
  };
  struct BatchSize {
    int64_t rows;
    int64_t bytes;
  };

  using Cursors = std::span<const std::unique_ptr<ColumnCursor>>;
  /// A row group or a stripe.
  struct Group {
    std::function<Cursors()> open;  ///< At the first row. Called again after too large a batch.
    int64_t stored_bytes;           ///< Of all its columns.
    int64_t row_bytes;              ///< A guess.
    Deletions deleted;
  };

  Sieve(SchemaPtr schema, BatchSize size);
  void set_filter(std::shared_ptr<const Filter> filter);
  /// May be null.
  [[nodiscard]] const Filter* filter() const { return filter_.get(); }

  /// What `read` needs a cursor for: each column, and then each nested field of the filter.
  [[nodiscard]] std::span<const Source> sources() const { return sources_; }

  /// Hands on the rows of `runs`, less any that are deleted or that the filter does not keep, and
  /// returns how many.
  int64_t read(std::span<const RowRun> runs, const Group& group, const BatchSink& sink) const;

 private:
  class Pass;
  /// Where one of the filter's fields comes from.
  struct Probe {
    size_t source;
    SchemaPtr form;  // Of one column.
    FieldPath path;  // In that.
  };

  SchemaPtr schema_;
  SchemaPtr plain_forms_;
  BatchSize size_;
  std::shared_ptr<const Filter> filter_;
  std::vector<Source> sources_;
  std::vector<Probe> probes_;  // None if they would save nothing.
};

}  // namespace decant
