#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "core/check.h"
#include "formats/rcfile/cell_decoder.h"
#include "formats/rcfile/columns.h"
#include "formats/rcfile/container.h"
#include "formats/rcfile/rcfile.h"
#include "formats/rcfile/serde_choice.h"
#include "formats/sieve.h"
#include "formats/text/text_inputs.h"

namespace decant::rcfile {
namespace {

constexpr Sieve::BatchSize kBatchSize{.rows = 4096, .bytes = int64_t{2} << 20};

constexpr const char* kJulianNotice =
    "dates before 15 October 1582 are read in the Julian calendar, as Spark and Hive before 3.1 "
    "write them; for a file from a later Hive, use --serde binary:gregorian";

/// One column of the row group that is open.
class Cursor final : public ColumnCursor {
 public:
  Cursor(const Column& column, const HiveDialect& dialect, SerdeChoice& serdes, RowGroup& group,
         TextInputs& notices)
      : column_(column),
        decoder_(column, dialect),
        serdes_(serdes),
        group_(group),
        notices_(notices) {}

  void rewind() { reader_.reset(); }

  DataPtr read(int64_t first, const Picks& rows) override {
    return at_byte(group_.offset(), [&] {
      if (!reader_) reader_ = group_.cells_of(column_.place);
      reader_->skip(first - (group_.rows() - reader_->rows_left()));
      std::span<const Cell> cells = reader_->take(rows.length());
      if (!rows.is_all()) {
        picked_.clear();
        rows.gather(cells.data(), picked_);
        cells = picked_;
      }
      return decode({.bytes = group_.bytes_of(column_.place), .cells = cells});
    });
  }

 private:
  DataPtr decode(const ColumnCells& cells) {
    if (column_.serde) return decoder_.decode(*column_.serde, cells);
    auto [serde, values] = serdes_.read(decoder_, cells);
    if (serde == HiveSerde::kText || !column_.rebasing.is_needed()) return values;
    DataPtr modern = column_.rebasing(values);
    if (modern != values) notices_.notice(kJulianNotice);
    return modern;
  }

  const Column& column_;
  CellDecoder decoder_;
  SerdeChoice& serdes_;
  RowGroup& group_;
  TextInputs& notices_;
  std::optional<CellReader> reader_;
  Buffer<Cell> picked_;
};

class RcFileReader final : public Reader {
 public:
  explicit RcFileReader(const ReadRequest& request)
      : file_(request.source),
        columns_(file_, request),
        serdes_(file_, columns_),
        sieve_(columns_.batch_schema, kBatchSize),
        notices_(request.text_inputs) {
    for (const Column& column : columns_.typed) {
      if (column.is_wanted) wanted_.push_back(column.place);
    }
  }

  [[nodiscard]] SchemaPtr schema() const override { return columns_.schema; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return columns_.batch_schema; }

  /// There are no statistics, but the other columns need decoding only where rows match.
  void skip_by(const std::shared_ptr<const Filter>& filter) override {
    if (std::ranges::all_of(filter->fields(), &FieldPath::is_column)) sieve_.set_filter(filter);
  }

  void start(const PartSize& size) override {
    size_ = size;
    walk_.emplace(file_);
    rows_per_byte_.reset();
    problem_.reset();
  }

  std::unique_ptr<Part> next_part() override {
    if (problem_) throw Error(*problem_);
    // A short file is cut finer, to keep the threads busy.
    const int64_t file_size = file_.source->size().value_or(0);
    const int64_t share = file_size / (2 * int64_t{size_.threads});
    const int64_t most_bytes = std::min(size_.bytes / 2, std::max(share, int64_t{4} << 20));
    auto part = std::make_unique<Groups>(*this);
    try {
      double rows = 0;
      for (int64_t bytes = 0;
           walk_ && rows < static_cast<double>(size_.rows) && bytes < most_bytes;) {
        const std::optional<GroupPlace> place = walk_->next();
        if (!place) break;
        rows += guess_rows(*place);
        bytes += place->end() - place->offset;
        part->places.push_back(*place);
        part->fraction = static_cast<double>(place->end()) / static_cast<double>(file_size);
      }
    } catch (const Error& error) {
      // The rows before the damage come first: they may be all that is asked for.
      if (part->places.empty()) throw;
      problem_ = error.problem();
    }
    return part->places.empty() ? nullptr : std::move(part);
  }

 private:
  struct Groups final : Part {
    explicit Groups(RcFileReader& owner) : reader(owner) {}
    void decode(const BatchSink& sink) override { reader.decode(places, sink); }
    [[nodiscard]] std::optional<double> reach() const override { return fraction; }

    RcFileReader& reader;
    std::vector<GroupPlace> places;
    double fraction = 0;
  };

  /// From the first row group, since the counts are in the keys, which the workers decompress.
  double guess_rows(const GroupPlace& place) {
    const auto bytes = static_cast<double>(place.end() - place.offset);
    if (!rows_per_byte_) {
      RowGroup group(file_);
      group.open(place);
      rows_per_byte_ = static_cast<double>(group.rows()) / bytes;
    }
    return *rows_per_byte_ * bytes;
  }

  void decode(std::span<const GroupPlace> places, const BatchSink& sink) {
    RowGroup group(file_);
    std::vector<std::unique_ptr<ColumnCursor>> cursors;
    for (const int place : wanted_) {
      cursors.push_back(std::make_unique<Cursor>(columns_.typed[place], columns_.dialect, serdes_,
                                                 group, notices_));
    }
    const auto rewound = [&] {
      for (const auto& cursor : cursors) static_cast<Cursor&>(*cursor).rewind();
      return Sieve::Cursors(cursors);
    };
    for (const GroupPlace& place : places) {
      group.open(place);
      if (wanted_.empty()) group.check_rows();
      if (sieve_.filter() == nullptr) group.load(wanted_);
      int64_t bytes = 0;
      for (const int column : wanted_) bytes += group.columns()[column].size;
      const int64_t row_bytes =
          std::max(bytes / std::max<int64_t>(group.rows(), 1), null_row_bytes_);
      const RowRun all{.first = 0, .end = group.rows()};
      sieve_.read({&all, 1},
                  {.open = rewound, .stored_bytes = group.stored_size(), .row_bytes = row_bytes},
                  sink);
    }
  }

  File file_;
  Columns columns_;
  SerdeChoice serdes_;
  Sieve sieve_;
  TextInputs& notices_;
  std::vector<int> wanted_;
  int64_t null_row_bytes_ = 4 * count_arrays(columns_.batch_schema->fields());  // Roughly.
  PartSize size_{};
  std::optional<GroupWalk> walk_;
  std::optional<double> rows_per_byte_;
  std::optional<Problem> problem_;
};

}  // namespace

std::unique_ptr<Reader> open(const ReadRequest& request) {
  return std::make_unique<RcFileReader>(request);
}

}  // namespace decant::rcfile
