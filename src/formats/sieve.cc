#include "formats/sieve.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/check.h"
#include "formats/allowance.h"
#include "formats/long_batches.h"
#include "formats/narrowing.h"
#include "formats/pieces.h"
#include "schema/carry.h"
#include "values/concatenate.h"
#include "values/take.h"

namespace decant {
namespace {

constexpr int64_t kFirstRows = 512;
/// The filter looks at up to this many rows at once, so that the few that it keeps fill a batch.
constexpr int64_t kMostProbedRows = 32'768;
constexpr int64_t kMostProbedBytes = int64_t{64} << 20;
/// Where it keeps more than one row in so many, decoding them all is faster than picking.
constexpr int64_t kDense = 4;
/// Then so many rows are handed on unasked, and four times as many each time that it stays so.
constexpr int64_t kRowsAfterDense = 2048;
constexpr int64_t kMostRowsAfterDense = 131'072;
/// Picks this far apart go into two batches, so that the cursors can jump.
constexpr int32_t kLongGap = 16'384;
/// An Allowance may count a value as several times its size. A batch is to spend at most so many
/// times the bytes that it aims at.
constexpr int64_t kMostOvercount = 3;
/// Four times this is still within what the offsets of strings can count.
constexpr int64_t kMostWishedBytes = int64_t{256} << 20;

SchemaPtr plain_forms_of(const SchemaPtr& schema) {
  const auto has_other_form = [](const auto& field) {
    return !with_plain_forms(field->type())->Equals(field->type());
  };
  if (std::ranges::none_of(schema->fields(), has_other_form)) return schema;
  return arrow::schema(with_plain_forms(arrow::struct_(schema->fields()))->fields());
}

}  // namespace

void add_run(std::vector<RowRun>& runs, RowRun run) {
  if (!runs.empty() && runs.back().end == run.first) {
    runs.back().end = run.end;
  } else if (run.first < run.end) {
    runs.push_back(run);
  }
}

std::vector<RowRun> runs_within(std::span<const RowRun> runs, RowRun outer) {
  std::vector<RowRun> within;
  for (auto run = std::ranges::upper_bound(runs, outer.first, {}, &RowRun::end);
       run != runs.end() && run->first < outer.end; ++run) {
    add_run(within, {std::max(run->first, outer.first), std::min(run->end, outer.end)});
  }
  return within;
}

int64_t rows_in(std::span<const RowRun> runs) {
  int64_t rows = 0;
  for (const RowRun& run : runs) rows += run.end - run.first;
  return rows;
}

/// A row may be far larger than it is stored, so each batch is sized by the one before. One
/// that turns out too large is given up, and read again in smaller ones.
class Sieve::Pass {
 public:
  Pass(const Sieve& sieve, const Group& group, const BatchSink& sink)
      : sieve_(sieve),
        group_(group),
        sink_(sink),
        deleted_(group.deleted),
        row_bytes_(group.row_bytes),
        probed_row_bytes_(group.row_bytes),
        unprobed_rows_(sieve.probes_.empty() ? INT64_MAX : 0) {}

  void read(RowRun run) {
    while (run.first < run.end) {
      try {
        run.first += read_some(run.first, std::min(run.end - run.first, most_rows_));
        most_rows_ = std::min<int64_t>(2 * most_rows_, INT32_MAX);
      } catch (const Error&) {
        // The filter's own columns are restored at once, and may overflow a dictionary's index.
        const bool may_overflow =
            is_probing_ && tried_rows_ > 1 && has_narrow_dictionary(*sieve_.schema_);
        if (!allowance_.needs_fewer_rows() && !may_overflow) throw;
        is_probing_ = false;
        most_rows_ = fewer_rows(tried_rows_);
        run.first = std::max(run.first, next_row_);

        allowance_.release_all();
        cursors_ = group_.open();
      }
    }
  }

  [[nodiscard]] int64_t rows() const { return rows_; }

 private:
  /// Returns how many rows it went through.
  int64_t read_some(int64_t first, int64_t most) {
    if (unprobed_rows_ <= 0) return read_kept(first, most);
    const int64_t rows = std::min(most, batch_rows());
    read_live(first, rows);
    unprobed_rows_ -= rows;
    return rows;
  }

  void begin_batch(int64_t rows) { allowance_.begin_batch(tried_rows_ = rows); }

  [[nodiscard]] int64_t bytes_of_each(int64_t rows, int64_t bytes) const {
    return std::max(bytes, allowance_.spent() / kMostOvercount) / rows;
  }

  [[nodiscard]] int64_t batch_rows() const {
    // Where all rows are kept, a batch that is larger than it seemed takes no more memory.
    if (wish_.arena != nullptr)
      return std::clamp<int64_t>(wish_.bytes / (row_bytes_ + 1), 1, wish_.rows);
    const auto [rows, bytes] = wish_.rows > 0 ? BatchSize{wish_.rows, wish_.bytes} : sieve_.size_;
    const int64_t to_round_number = deleted_.rows != nullptr ? rows : rows - rows_ % rows;
    return std::clamp<int64_t>(bytes / (row_bytes_ + 1), 1,
                               rows_ == 0 ? kFirstRows : to_round_number);
  }

  void read_live(int64_t first, int64_t rows) {
    arrow::ArrayDataVector columns(sieve_.schema_->num_fields());
    if (deleted_.rows == nullptr) return hand_on(first, Picks::all(rows), std::move(columns));
    Buffer<int32_t> live;
    std::ranges::iota(std::span(live.extend(rows), rows), 0);
    deleted_.rows->remove_from(deleted_.rows_before + first, live);
    if (live.empty()) return;
    hand_on(first, std::ssize(live) == rows ? Picks::all(rows) : Picks(rows, live),
            std::move(columns));
  }

  DataPtr read_source(size_t source, int64_t first, const Picks& rows) {
    return in_column(sieve_.schema_->field(sieve_.sources_[source].column)->name(),
                     [&] { return cursors_[source]->read(first, rows); });
  }

  /// Moves a flat column to the arena, in the schema's own form. False if it needs more than that.
  bool place(int index, DataPtr& column) const {
    const TypePtr& own = (is_coded(*column) ? column->dictionary : column)->type;
    const TypePtr& type = sieve_.schema_->field(index)->type();
    const bool is_flat =
        arrow::is_fixed_width(type->id()) || arrow::is_base_binary_like(type->id());
    if (!is_flat ||
        !own->Equals(arrow::is_large_binary_like(type->id()) ? with_plain_forms(type) : type))
      return false;
    DataPtr placed = concatenate({&column, 1}, type, *wish_.arena);
    if (!placed) return false;
    column = std::move(placed);
    return true;
  }

  /// Reads the columns that are missing.
  void hand_on(int64_t first, const Picks& picks, arrow::ArrayDataVector columns) {
    const auto rows = static_cast<int64_t>(picks.count());
    begin_batch(static_cast<int64_t>(picks.length()));
    int64_t bytes = 0;
    SchemaPtr forms = sieve_.plain_forms_;
    arrow::FieldVector placed_forms;
    if (wish_.arena != nullptr && rows >= LongBatches::kFewestPlaced)
      placed_forms = forms->fields();
    for (size_t i = 0; i < columns.size(); ++i) {
      DataPtr& column = columns[i];
      if (!column) column = read_source(i, first, picks);
      // A writer would go through the whole dictionary for a few rows.
      if (unprobed_rows_ <= 0 && is_coded(*column) && column->dictionary->length > rows) {
        column = decoded(*column);
      }
      if (!placed_forms.empty() && place(static_cast<int>(i), column))
        placed_forms[i] = placed_forms[i]->WithType(column->type);
      bytes += buffer_bytes(*column);
    }
    if (!placed_forms.empty()) forms = arrow::schema(placed_forms);
    row_bytes_ = bytes_of_each(rows, bytes);
    rows_ += rows;
    next_row_ = first + tried_rows_;
    const SchemaPtr& schema = sieve_.schema_;
    const auto hand_on_restored = [&](const BatchPtr& batch) {
      sink_(schema == forms
                ? batch
                : arrow::RecordBatch::Make(schema, batch->num_rows(), batch->column_data()));
    };
    hand_on_recast(arrow::RecordBatch::Make(schema, rows, std::move(columns)), forms, Codes::kAll,
                   hand_on_restored);
  }

  /// Sets those of `columns` that the filter looks at as a whole.
  Buffer<int32_t> probe(int64_t first, int64_t rows, arrow::ArrayDataVector& columns) {
    begin_batch(rows);
    arrow::ArrayDataVector values;
    int64_t bytes = 0;
    for (const Probe& probe : sieve_.probes_) {
      const bool is_column = probe.source < columns.size();
      DataPtr column = is_column ? columns[probe.source] : nullptr;
      if (!column) column = read_source(probe.source, first, Picks::all(rows));
      const BatchPtr batch =
          recast(*arrow::RecordBatch::Make(probe.form, rows, {column}), probe.form, Codes::kAll);
      if (is_column) columns[probe.source] = column;
      bytes += buffer_bytes(*column);
      values.push_back(probe.path.values_in(*batch));
    }
    probed_row_bytes_ = bytes_of_each(rows, bytes);
    return sieve_.filter_->kept_rows(values, rows);
  }

  int64_t read_kept(int64_t first, int64_t most) {
    const int64_t rows = std::clamp<int64_t>(std::min(sieve_.size_.bytes / (probed_row_bytes_ + 1),
                                                      kMostProbedBytes / (group_.row_bytes + 1)),
                                             1, std::min(most, probed_rows_));
    arrow::ArrayDataVector probed(sieve_.schema_->num_fields());
    is_probing_ = true;
    Buffer<int32_t> kept = probe(first, rows, probed);
    is_probing_ = false;
    if (deleted_.rows != nullptr) deleted_.rows->remove_from(deleted_.rows_before + first, kept);
    const bool is_dense = std::ssize(kept) * kDense > rows;
    unprobed_rows_ = is_dense ? rows_after_dense_ : 0;
    rows_after_dense_ =
        is_dense ? std::min(4 * rows_after_dense_, kMostRowsAfterDense) : kRowsAfterDense;
    probed_rows_ = is_dense ? kFirstRows : std::min(16 * probed_rows_, kMostProbedRows);

    for (std::span<const int32_t> rest = kept; !rest.empty();) {
      const size_t room = std::min<size_t>(rest.size(), batch_rows());
      size_t count = 1;
      while (count < room && rest[count] - rest[count - 1] < kLongGap) ++count;
      const std::span picks = rest.first(count);
      arrow::ArrayDataVector columns;
      for (const DataPtr& column : probed)
        columns.push_back(column ? take(column, picks) : nullptr);
      hand_on(first + picks[0], Picks(picks.back() - picks[0] + 1, picks, picks[0]),
              std::move(columns));
      rest = rest.subspan(count);
    }
    return rows;
  }

  const Sieve& sieve_;
  const Group& group_;
  const BatchSink& sink_;
  Deletions deleted_;
  LongBatches::Wish wish_ = LongBatches::wish();
  Allowance allowance_{
      group_.stored_bytes, "a row",
      std::max(Allowance::kBatchBytes, 4 * std::min(wish_.bytes, kMostWishedBytes))};
  Cursors cursors_ = group_.open();
  int64_t rows_ = 0;
  int64_t next_row_ = 0;  // After the last that was handed on.
  int64_t tried_rows_ = 0;
  bool is_probing_ = false;
  int64_t most_rows_ = INT32_MAX;
  int64_t row_bytes_;
  int64_t probed_row_bytes_;
  int64_t probed_rows_ = kFirstRows;
  int64_t rows_after_dense_ = kRowsAfterDense;
  int64_t unprobed_rows_;  // How many are still to be handed on without asking the filter.
};

Sieve::Sieve(SchemaPtr schema, BatchSize size)
    : schema_(std::move(schema)), plain_forms_(plain_forms_of(schema_)), size_(size) {
  set_filter(nullptr);
}

void Sieve::set_filter(std::shared_ptr<const Filter> filter) {
  filter_ = std::move(filter);
  sources_.clear();
  probes_.clear();
  for (int i = 0; i < schema_->num_fields(); ++i) {
    sources_.push_back({.column = i, .type = schema_->field(i)->type()});
  }
  if (!filter_) return;
  std::set<size_t> whole_columns;
  for (const FieldPath& path : filter_->fields()) {
    const int column = path.steps[0];
    const auto& field = schema_->field(column);
    const TypePtr part = part_along(field->type(), std::span(path.steps).subspan(1));
    const bool is_whole = part->Equals(field->type());
    probes_.push_back(
        {.source = is_whole ? column : sources_.size(),
         .form = arrow::schema({field->WithType(with_plain_forms(part))}),
         .path = {.steps = std::vector<int>(path.steps.size()), .field = path.field}});
    if (is_whole) {
      whole_columns.insert(column);
    } else {
      sources_.push_back({.column = column, .type = part});
    }
  }
  if (std::ssize(whole_columns) < schema_->num_fields()) return;
  probes_.clear();
  sources_.resize(schema_->num_fields());
}

int64_t Sieve::read(std::span<const RowRun> runs, const Group& group, const BatchSink& sink) const {
  Pass pass(*this, group, sink);
  for (const RowRun& run : runs) pass.read(run);
  return pass.rows();
}

}  // namespace decant
