#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "core/check.h"
#include "formats/hdf5/catalog.h"
#include "formats/hdf5/driver.h"
#include "formats/hdf5/hdf5.h"
#include "formats/pieces.h"
#include "formats/portion.h"

namespace decant::hdf5 {
namespace {

/// A batch's stored rows stay in cache while one column after another is taken from them.
constexpr int64_t kBatchBytes = int64_t{1} << 20;
constexpr int64_t kBatchRows = 8192;

class Hdf5Reader final : public Reader, public Divisible {
 public:
  explicit Hdf5Reader(const ReadRequest& request) : file_size_(request.source->size().value_or(0)) {
    const Turn turn;
    file_ = open_file({request.name, request.source, request.options.follow_links});
    Table table = open_table(file_, request.options.table, request.columns);
    read_.second = rows_ = table.rows;
    arrow::FieldVector fields;
    arrow::FieldVector wanted;
    for (Column& column : table.columns) {
      fields.push_back(column.field);
      if (!request.columns.wants(column.field->name())) continue;
      if (column.refusal) in_column(column.field->name(), [&] { throw Error(*column.refusal); });
      wanted.push_back(column.field);
      for (const DatasetPtr& dataset : column.datasets) last_bands_[dataset.get()];
      columns_.push_back(std::move(column));
    }
    if (table.guessed_away && request.columns.selects_all()) {
      check_ = std::move(table.guessed_away->read);
      last_bands_[table.guessed_away->datasets[0].get()];
    }
    schema_ = arrow::schema(std::move(fields), table.metadata);
    batch_schema_ = arrow::schema(std::move(wanted));
  }

  [[nodiscard]] SchemaPtr schema() const override { return schema_; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return batch_schema_; }
  std::optional<int64_t> row_count() override { return rows_; }

  bool divide(Portion& portion) override {
    read_ = portion.among(rows_);
    portion.rows_before = read_.first;
    return true;
  }

  void start(const PartSize& size) override {
    next_row_ = read_.first;
    if (row_bytes_ == 0) row_bytes_ = weigh_row();
    const int64_t most = std::max<int64_t>(std::min(size.rows, size.bytes / row_bytes_), 1);
    const int64_t parts = rows_ / most + (rows_ % most > 0 ? 1 : 0);
    part_rows_ = parts == 0 ? 0 : (rows_ + parts - 1) / parts;
  }

  std::unique_ptr<Part> next_part() override {
    if (next_row_ == read_.second) {
      for (auto& [dataset, band] : last_bands_) band = nullptr;
      return nullptr;
    }
    const int64_t count = std::min(part_rows_, read_.second - next_row_);
    return std::make_unique<Range>(*this, std::exchange(next_row_, next_row_ + count), count);
  }

 private:
  class Range final : public Part {
   public:
    Range(Hdf5Reader& reader, int64_t first, int64_t count)
        : reader_(reader), count_(count), end_(first + count), rows_{.first = first} {
      for (auto& [dataset, band] : reader.last_bands_) {
        rows_.cursors.try_emplace(dataset, *dataset, first, count, band);
      }
    }

    void decode(const BatchSink& sink) override {
      const int64_t most = std::clamp<int64_t>(kBatchBytes / reader_.row_bytes_, 1, kBatchRows);
      Allowance allowance(reader_.file_size_);
      while (rows_.first < end_) {
        hand_on_pieces(
            std::min(most, end_ - rows_.first), *reader_.batch_schema_, &allowance,
            [&](int64_t /*first*/, int64_t count) { return next_batch(count); },
            [&](const BatchPtr& batch) { hand_on_weighed(batch, reader_.file_size_, sink); });
      }
      rows_.cursors.clear();
    }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return count_; }
    [[nodiscard]] std::optional<double> reach() const override {
      return static_cast<double>(end_) / static_cast<double>(reader_.rows_);
    }

    /// If it throws, the same rows are still the next.
    BatchPtr next_batch(int64_t count) {
      rows_.count = count;
      for (auto& [dataset, cursor] : rows_.cursors) cursor.move_to(rows_.first, count);
      arrow::ArrayDataVector columns;
      for (const Column& column : reader_.columns_) {
        columns.push_back(in_column(column.field->name(), [&] { return column.read(rows_); }));
      }
      if (reader_.check_) reader_.check_(rows_);
      rows_.first += count;
      return arrow::RecordBatch::Make(reader_.batch_schema_, count, std::move(columns));
    }

   private:
    const Hdf5Reader& reader_;
    int64_t count_;
    int64_t end_;
    Rows rows_;
  };

  /// Only a sample can tell how long the values of variable length are.
  int64_t weigh_row() {
    int64_t bytes = 0;
    bool is_variable = false;
    for (const auto& [dataset, band] : last_bands_) {
      bytes += dataset->row().size;
      is_variable |= dataset->row().is_variable;
    }
    if (is_variable && rows_ > 0) {
      const int64_t count = std::clamp<int64_t>(kBatchBytes / (bytes + 1), 1, std::min(rows_, 8L));
      const Allowance allowance(file_size_, "the first rows");
      const BatchPtr sample = Range(*this, 0, count).next_batch(count);
      int64_t sampled = 0;
      for (const DataPtr& column : sample->column_data()) sampled += buffer_bytes(*column);
      bytes = std::max(bytes, sampled / count);
    }
    return std::max<int64_t>(bytes, 1);
  }

  int64_t file_size_;
  Id file_;
  int64_t rows_ = 0;
  std::pair<int64_t, int64_t> read_;  // From which row, and up to which.
  std::vector<Column> columns_;       // The wanted ones.
  std::function<DataPtr(Rows&)> check_;
  SchemaPtr schema_;
  SchemaPtr batch_schema_;
  std::map<Dataset*, std::shared_ptr<Dataset::Band>> last_bands_;  // Of each that they read.

  int64_t row_bytes_ = 0;
  int64_t part_rows_ = 0;
  int64_t next_row_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_reader(const ReadRequest& request) {
  return std::make_unique<Hdf5Reader>(request);
}

}  // namespace decant::hdf5
