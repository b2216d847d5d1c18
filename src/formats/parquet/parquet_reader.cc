#include "formats/parquet/parquet_reader.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <deque>

#include "core/check.h"
#include "formats/parquet/assembler.h"
#include "formats/parquet/parquet.h"
#include "formats/parquet/row_ranges.h"
#include "formats/portion.h"
#include "io/held_source.h"

namespace decant {
namespace {

constexpr Sieve::BatchSize kBatchSize{.rows = 4096, .bytes = int64_t{6} << 20};

class ChunkCursor final : public ColumnCursor {
 public:
  ChunkCursor(const ParquetFile::Column& column, int64_t rows, const Assembler::OpenLeaf& open_leaf)
      : column_(column), rows_(rows), assembler_(column.field, column.plain_type, open_leaf) {}

  DataPtr read(int64_t first, const Picks& rows) override {
    const DataPtr values = assembler_.read(first, rows);
    if (std::cmp_equal(first + rows.length(), rows_)) assembler_.require_end();
    return column_.rebasing(values);
  }

 private:
  const ParquetFile::Column& column_;
  int64_t rows_;
  Assembler assembler_;
};

class ParquetReader final : public Reader, public Divisible {
 public:
  ParquetReader(std::unique_ptr<const ParquetFile> file, Tally& tally, ParquetRows rows)
      : owned_file_(std::move(file)),
        file_(*owned_file_),
        rows_(std::move(rows)),
        sieve_(file_.batch_schema(), kBatchSize),
        tally_(tally) {
    for (int i = 0; rows_.deleted && i < file_.group_count(); ++i) {
      rows_before_.push_back(i == 0 ? 0 : rows_before_.back() + file_.group(i - 1).rows);
    }
  }

  [[nodiscard]] SchemaPtr schema() const override { return file_.schema(); }
  [[nodiscard]] SchemaPtr batch_schema() const override { return file_.batch_schema(); }
  std::optional<int64_t> row_count() override {
    const int64_t rows = file_.rows();
    return rows_.deleted ? rows - rows_.deleted->count_in({0, rows}) : rows;
  }

  void skip_by(const std::shared_ptr<const Filter>& filter) override {
    sieve_.set_filter(filter);
    pruner_ = filter ? std::make_unique<Pruner>(file_, *filter) : nullptr;
    probed_.clear();
    for (const Sieve::Source& source : sieve_.sources().subspan(file_.columns().size())) {
      probed_.push_back(file_.plan_column(file_.columns()[source.column].index, source.type));
    }
  }

  bool divide(Portion& portion) override {
    groups_ = portion.among(file_.group_count());
    if (rows_.deleted) return true;
    int64_t& rows = portion.rows_before.emplace(0);
    for (int i = 0; i < groups_.first; ++i) rows += file_.group(i).rows;
    return true;
  }

  void start(const PartSize& size) override {
    size_ = size;
    next_group_ = groups_.first;
    waiting_.clear();
    taken_ = {};
  }

  /// Small row groups are read together, so that they are written as one, and large ones in pieces.
  std::unique_ptr<Part> next_part() override {
    auto part = std::make_unique<Ranges>(*this);
    for (int64_t bytes = 0; plan_ranges(); waiting_.pop_front()) {
      RowRange& range = waiting_.front();
      bytes += range.bytes;
      const int64_t rows = live_rows(range);
      const bool has_room =
          range.is_only && part->rows + rows <= size_.rows && bytes <= size_.bytes;
      if (part->rows > 0 && !has_room) break;
      part->rows += rows;
      part->ranges.push_back(std::move(range));
    }
    return part->ranges.empty() ? nullptr : std::move(part);
  }

 private:
  /// What was read of a range or a row group.
  struct Taken {
    int64_t rows = 0;
    std::vector<int64_t> page_offsets;  // Only under a filter.
  };

  struct Ranges final : Part {
    explicit Ranges(ParquetReader& owner) : reader(owner) {}

    void decode(const BatchSink& sink) override {
      taken.clear();
      for (const RowRange& range : ranges) taken.push_back(reader.decode(range, sink));
    }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return rows; }
    std::optional<double> commit() override {
      for (size_t i = 0; i < taken.size(); ++i) reader.count(ranges[i], taken[i]);
      return reach();
    }
    [[nodiscard]] std::optional<double> reach() const override {
      const RowRange& last = ranges.back();
      return (last.group + static_cast<double>(last.runs.back().end) /
                               static_cast<double>(reader.file_.group(last.group).rows)) /
             reader.file_.group_count();
    }

    ParquetReader& reader;
    std::vector<RowRange> ranges;
    std::vector<Taken> taken;
    int64_t rows = 0;
  };

  [[nodiscard]] Deletions deletions_in(int group) const {
    if (!rows_.deleted) return {};
    return {.rows = rows_.deleted.get(), .rows_before = rows_before_[group]};
  }

  [[nodiscard]] int64_t live_rows(const RowRange& range) const {
    const auto [deleted, before] = deletions_in(range.group);
    int64_t rows = range.rows;
    if (deleted == nullptr) return rows;
    for (const auto [first, end] : range.runs) {
      rows -= deleted->count_in({before + first, before + end});
    }
    return rows;
  }

  /// False if no range is left.
  bool plan_ranges() {
    for (; waiting_.empty() && next_group_ < groups_.second; ++next_group_) {
      if (file_.group(next_group_).rows == 0) continue;
      if (!pruner_ || pruner_->may_keep(next_group_)) {
        waiting_.append_range(cut_row_group(file_, next_group_, size_, pruner_.get()));
      }
      if (waiting_.empty()) count_group(next_group_, nullptr, nullptr);
    }
    return !waiting_.empty();
  }

  void count(const RowRange& range, const Taken& taken) {
    taken_.rows += taken.rows;
    taken_.page_offsets.append_range(taken.page_offsets);
    if (!range.is_last) return;
    std::vector<int64_t>& offsets = taken_.page_offsets;
    std::ranges::sort(offsets);
    offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());
    count_group(range.group, &taken_, range.pages.get());
    taken_ = {};
  }

  /// A chunk whose pages were never counted is taken to have one.
  void count_group(int index, const Taken* taken, const PageLists* lists) {
    tally_.add("row group", taken != nullptr ? 1 : 0, taken != nullptr ? 0 : 1);
    if (!pruner_) return;
    const GroupMetadata& group = file_.group(index);
    int64_t pages = 0;
    for (const ParquetFile::Column& column : file_.columns()) {
      for (const int leaf : column.leaves) {
        pages += lists != nullptr && lists->contains(leaf) ? std::ssize(lists->at(leaf).pages)
                                                           : std::max(group.chunks[leaf].pages, 1);
      }
    }
    const int64_t read = taken != nullptr ? std::ssize(taken->page_offsets) : 0;
    const int64_t rows = taken != nullptr ? taken->rows : 0;
    tally_.add("page", read, std::max<int64_t>(pages - read, 0));
    tally_.add("row", rows, group.rows - rows);
  }

  /// Small chunks that lie close together are fetched at once.
  [[nodiscard]] std::shared_ptr<Source> source_of(const RowRange& range) const {
    constexpr int64_t kSmallChunk = int64_t{32} << 10;
    constexpr int64_t kMostHeld = int64_t{4} << 20;
    constexpr int64_t kLastHeaderRead = 512;
    int64_t first = INT64_MAX;
    int64_t end = 0;
    int64_t most = 0;
    for (const ParquetFile::Column& column : file_.columns()) {
      for (const int leaf : column.leaves) {
        const ByteRange& stored = file_.group(range.group).chunks[leaf].stored;
        first = std::min(first, stored.offset);
        end = std::max(end, stored.end());
        most += kSmallChunk;
      }
    }
    if (!range.is_only || end <= first || end - first > std::min(most, kMostHeld)) {
      return file_.source();
    }
    return with_held(file_.source(), first, end - first + kLastHeaderRead);
  }

  [[nodiscard]] Taken decode(const RowRange& range, const BatchSink& sink) const {
    Taken taken;
    const std::shared_ptr<Source> source = source_of(range);
    const Assembler::OpenLeaf open_leaf = [&](int leaf, const TypePtr& type) {
      auto reader = std::make_unique<LeafReader>(file_.place_of(range.group, leaf, *source),
                                                 file_.layout().leaf(leaf), type);
      if (range.pages && range.pages->contains(leaf)) reader->use_list(range.pages->at(leaf));
      if (pruner_) reader->note_pages_in(taken.page_offsets);
      if (!pruner_) reader->claim_dictionary(range.runs[0].first);
      return reader;
    };
    std::vector<std::unique_ptr<ColumnCursor>> cursors;
    const auto open = [&]() -> Sieve::Cursors {
      cursors.clear();
      for (const auto* columns : {&file_.columns(), &probed_}) {
        for (const ParquetFile::Column& column : *columns) {
          cursors.push_back(in_column(column.field.field->name(), [&] {
            return std::make_unique<ChunkCursor>(column, file_.group(range.group).rows, open_leaf);
          }));
        }
      }
      return cursors;
    };
    const BatchSink finish = [&](const BatchPtr& batch) { rows_.finish(batch, sink); };
    taken.rows = sieve_.read(range.runs,
                             {.open = open,
                              .stored_bytes = file_.stored_bytes(range.group),
                              .row_bytes = range.bytes / range.rows,
                              .deleted = deletions_in(range.group)},
                             rows_.finish ? finish : sink);
    return taken;
  }

  std::unique_ptr<const ParquetFile> owned_file_;
  const ParquetFile& file_;
  ParquetRows rows_;
  std::vector<int64_t> rows_before_;  // Each row group, where rows are deleted.
  Sieve sieve_;
  Tally& tally_;
  std::unique_ptr<Pruner> pruner_;
  std::vector<ParquetFile::Column> probed_;  // The sieve's sources after the columns.

  PartSize size_{};
  std::pair<int, int> groups_{0, file_.group_count()};
  int next_group_ = 0;
  std::deque<RowRange> waiting_;
  Taken taken_;  // Of the row group that is being committed.
};

}  // namespace

std::unique_ptr<Reader> open_parquet(const ReadRequest& request) {
  return read_parquet_file(std::make_unique<ParquetFile>(request.source, request.columns),
                           request.tally);
}

std::unique_ptr<Reader> read_parquet_file(std::unique_ptr<const ParquetFile> file, Tally& tally,
                                          ParquetRows rows) {
  return std::make_unique<ParquetReader>(std::move(file), tally, std::move(rows));
}

}  // namespace decant
