#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/strings.h"
#include "formats/file_layout.h"
#include "formats/pickle/pickle.h"
#include "formats/pickle/tables.h"
#include "formats/pieces.h"
#include "formats/table_choice.h"
#include "formats/text/text_inputs.h"

namespace decant::pickle {
namespace {

constexpr int64_t kBatchRows = 8192;
constexpr int64_t kBatchBytes = int64_t{4} << 20;
constexpr int64_t kBatchSlots = int64_t{1} << 20;

bool is_whole_file(std::span<const Table> tables) {
  return tables.size() == 1 && tables[0].name.empty();
}

std::vector<TableReport> reports_of(std::span<const Table> tables) {
  std::vector<TableReport> reports;
  for (const Table& table : tables) reports.push_back({.name = table.name, .kind = table.kind});
  return reports;
}

int64_t count_rows(std::span<const Rows> runs, const Graph& graph) {
  // A RangeIndex, or an array of nulls, can claim any number in a few bytes.
  const int64_t most = std::max(8 * graph.weight(), int64_t{1} << 24);
  int64_t count = 0;
  for (const Rows& run : runs) {
    if (run.count > most - count) refuse_expansion();
    count += run.count;
  }
  return count;
}

class PickleReader final : public Reader {
 public:
  explicit PickleReader(const ReadRequest& request)
      : graph_(request.source), file_size_(request.source->size().value_or(0)) {
    const std::vector<Table> tables = tables_of(graph_);
    const Table& table =
        tables[is_whole_file(tables) ? 0 : choose_table(reports_of(tables), request.options.table)];
    const Allowance allowance(file_size_, "the labels and categories");
    runs_ = table.open();
    rows_ = count_rows(runs_, graph_);
    const int64_t weight = table.object.is_none() ? graph_.weight() : weight_of(table.object);
    row_bytes_ = weight / std::max<int64_t>(rows_, 1) + 1;
    for (const Rows& run : runs_) {
      if (!run.notice.empty()) request.text_inputs.notice(run.notice);
    }
    arrow::FieldVector wanted;
    for (int i = 0; const auto& field : runs_[0].schema->fields()) {
      if (request.columns.wants(field->name())) {
        places_.push_back(i);
        wanted.push_back(field);
      }
      ++i;
    }
    row_slots_ = count_arrays(wanted) + 1;
    batch_schema_ = arrow::schema(std::move(wanted));
  }

  [[nodiscard]] SchemaPtr schema() const override { return runs_[0].schema; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return batch_schema_; }
  std::optional<int64_t> row_count() override { return rows_; }

  void start(const PartSize& size) override {
    // Objects weigh about twice what their values take in columns.
    part_rows_ = std::max<int64_t>(
        std::min({size.rows, size.bytes / (row_bytes_ / 2 + 1), size.slots / row_slots_}), 1);
    next_run_ = 0;
    next_row_ = rows_done_ = 0;
  }

  std::unique_ptr<Part> next_part() override {
    if (rows_done_ == rows_) return nullptr;
    const int64_t batch_rows = std::clamp<int64_t>(
        std::min(kBatchBytes / row_bytes_, kBatchSlots / row_slots_), 1, kBatchRows);
    auto part = std::make_unique<Batches>(*this);
    while (part->rows < part_rows_ && next_run_ < runs_.size()) {
      const Rows& run = runs_[next_run_];
      const int64_t count = std::min({batch_rows, part_rows_ - part->rows, run.count - next_row_});
      if (count > 0) part->batches.push_back({&run, next_row_, count, rows_done_});
      part->rows += count;
      rows_done_ += count;
      next_row_ += count;
      if (next_row_ < run.count) continue;
      ++next_run_;
      next_row_ = 0;
    }
    part->fraction = static_cast<double>(rows_done_) / static_cast<double>(rows_);
    return part;
  }

 private:
  struct Batch {
    const Rows* run;
    int64_t first;
    int64_t count;
    int64_t rows_before;
  };

  struct Batches final : Part {
    explicit Batches(const PickleReader& owner) : reader(owner) {}
    void decode(const BatchSink& sink) override {
      for (const Batch& batch : batches) reader.hand_on(batch, sink);
    }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return rows; }
    [[nodiscard]] std::optional<double> reach() const override { return fraction; }

    const PickleReader& reader;
    std::vector<Batch> batches;
    int64_t rows = 0;
    double fraction = 0;
  };

  void hand_on(const Batch& batch, const BatchSink& sink) const {
    // Weighing each object takes time, and only shared or very many ones can outgrow a batch.
    std::optional<Allowance> allowance;
    if (graph_.weight() > std::clamp<int64_t>(8 * file_size_, Allowance::kBatchBytes, INT32_MAX))
      allowance.emplace(file_size_);
    const auto read_piece = [&](int64_t first, int64_t count) {
      return read({batch.run, batch.first + first, count, batch.rows_before + first});
    };
    hand_on_pieces(batch.count, *batch_schema_, allowance ? &*allowance : nullptr, read_piece,
                   [&](const BatchPtr& piece) { hand_on_weighed(piece, file_size_, sink); });
  }

  [[nodiscard]] BatchPtr read(const Batch& batch) const {
    Range range(batch.first, batch.count);
    try {
      return arrow::RecordBatch::Make(batch_schema_, batch.count, batch.run->read(range, places_));
    } catch (Error& error) {
      if (std::optional<int64_t>& row = error.problem().row) *row += batch.rows_before;
      throw;
    }
  }

  Graph graph_;
  int64_t file_size_;
  std::vector<Rows> runs_;
  int64_t rows_ = 0;
  int64_t row_bytes_ = 0;
  int64_t row_slots_ = 0;
  std::vector<int> places_;
  SchemaPtr batch_schema_;
  int64_t part_rows_ = 0;
  size_t next_run_ = 0;
  int64_t next_row_ = 0;
  int64_t rows_done_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open(const ReadRequest& request) {
  return std::make_unique<PickleReader>(request);
}

FileLayout describe(const std::shared_ptr<Source>& source, const ReadOptions& options) {
  const Graph graph(source);
  const std::vector<Table> tables = tables_of(graph);
  // Protocols 0 and 1 do not say which they are.
  FileLayout layout{.writer = graph.protocol() < 2 ? "protocol 0 or 1"
                                                   : fmt::format("protocol {}", graph.protocol()),
                    .unit = "pickle",
                    .units = std::ssize(graph.pickles())};
  if (!is_whole_file(tables)) layout.tables = reports_of(tables);
  const std::optional<size_t> chosen =
      is_whole_file(tables) ? 0 : find_table(layout.tables, options.table);
  for (size_t i = 0; i < tables.size(); ++i) {
    try {
      const std::vector<Rows> runs = tables[i].open();
      const int64_t rows = count_rows(runs, graph);
      if (i == chosen) {
        layout.schema = runs[0].schema;
        layout.rows = rows;
      }
      if (layout.tables.empty()) continue;
      layout.tables[i].rows = rows;
      layout.tables[i].columns = runs[0].schema->num_fields();
    } catch (const Error&) {
      // One that cannot be read is listed without its size, and says why when it is chosen.
      if (i == chosen) throw;
    }
  }
  return layout;
}

}  // namespace decant::pickle
