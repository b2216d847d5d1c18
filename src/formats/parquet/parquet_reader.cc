#include <arrow/record_batch.h>

#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <map>

#include "core/check.h"
#include "formats/parquet/assembler.h"
#include "formats/parquet/geometry.h"
#include "formats/parquet/parquet.h"
#include "formats/parquet/parquet_file.h"
#include "values/coded.h"

namespace decant {
namespace {

constexpr int64_t kFirstBatchRows = 512;
constexpr int64_t kBatchRows = 8192;
constexpr int64_t kBatchBytes = int64_t{8} << 20;
constexpr int64_t kSmallestPartBytes = int64_t{8} << 20;

/// For each leaf that is read, by its column number.
using PageLists = std::map<int, PageList>;

/// Some or all of a row group's rows.
struct RowRange {
  int group;
  int64_t first;
  int64_t rows;
  std::shared_ptr<PageLists> pages;  // Unless the range is the whole group.
};

class ParquetReader final : public Reader {
 public:
  explicit ParquetReader(const ReadRequest& request)
      : file_(request.source, request.columns),
        plain_forms_(arrow::schema(
            with_plain_forms(arrow::struct_(file_.batch_schema()->fields()))->fields())) {}

  [[nodiscard]] SchemaPtr schema() const override { return file_.schema(); }
  [[nodiscard]] SchemaPtr batch_schema() const override { return file_.batch_schema(); }
  std::optional<int64_t> row_count() override {
    int64_t rows = 0;
    for (int i = 0; i < file_.group_count(); ++i) rows += file_.group(i)->num_rows();
    return rows;
  }

  void start(const PartSize& size) override {
    size_ = size;
    next_group_ = 0;
    pieces_.clear();
  }

  /// Small row groups are read together, so that they are written as one, and large ones in pieces.
  std::unique_ptr<Part> next_part() override {
    auto part = std::make_unique<Ranges>(*this);
    for (int64_t bytes = 0; pieces_.empty() && next_group_ < file_.group_count(); ++next_group_) {
      const auto group = file_.group(next_group_);
      bytes += group->total_byte_size();
      if (part->rows > 0 && (part->rows + group->num_rows() > size_.rows || bytes > size_.bytes))
        break;
      if (part->rows == 0) cut_into_pieces(next_group_);
      if (pieces_.empty()) part->add({.group = next_group_, .first = 0, .rows = group->num_rows()});
    }
    if (!pieces_.empty()) {
      part->add(std::move(pieces_.back()));
      pieces_.pop_back();
    }
    return part->ranges.empty() ? nullptr : std::move(part);
  }

 private:
  struct Ranges final : Part {
    explicit Ranges(const ParquetReader& owner) : reader(owner) {}

    void add(RowRange range) {
      rows += range.rows;
      ranges.push_back(std::move(range));
    }
    void decode(const BatchSink& sink) override {
      for (const RowRange& range : ranges) reader.decode(range, sink);
    }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return rows; }
    std::optional<double> commit() override {
      const RowRange& last = ranges.back();
      const auto whole =
          static_cast<double>(std::max<int64_t>(reader.file_.group(last.group)->num_rows(), 1));
      return (last.group + static_cast<double>(last.first + last.rows) / whole) /
             reader.file_.group_count();
    }

    const ParquetReader& reader;
    std::vector<RowRange> ranges;
    int64_t rows = 0;
  };

  /// Leaves `pieces_` empty if the group is best read whole.
  void cut_into_pieces(int index) {
    const auto group = file_.group(index);
    const int64_t rows = group->num_rows();
    const int64_t bytes = group->total_byte_size();
    const int64_t idle_threads = (size_.threads + file_.group_count() - 1) / file_.group_count();
    int64_t count = std::max({(rows + size_.rows / 2) / size_.rows,
                              bytes / std::max(size_.bytes, kSmallestPartBytes),
                              std::min(idle_threads, bytes / kSmallestPartBytes)});
    if (count < 2 || rows < 2) return;

    auto pages = std::make_shared<PageLists>();
    int64_t entry_cost = 1;
    for (const ParquetFile::Column& column : file_.columns()) {
      in_column(column.field->field->name(), [&] {
        for (const int leaf : column.leaves) {
          file_.open_leaf(*group, leaf, nullptr)->list_pages((*pages)[leaf]);
          entry_cost += (*pages)[leaf].largest;
        }
      });
    }
    // Each piece decodes a page of each column anew, which must not outweigh its own work. Making a
    // value takes about as long as decompressing four bytes.
    const int64_t work = bytes + 4 * rows * std::ssize(*pages);
    count = std::min({count, rows, std::max<int64_t>(work / entry_cost, 1)});
    if (count > size_.threads && file_.group_count() == 1) count -= count % size_.threads;
    for (int64_t piece = count, end = rows; count > 1 && piece-- > 0;) {
      const int64_t first = rows / count * piece;
      pieces_.push_back({.group = index,
                         .first = first,
                         .rows = std::exchange(end, first) - first,
                         .pages = pages});
    }
  }

  void decode(const RowRange& range, const BatchSink& sink) const {
    if (range.rows <= 0) return;
    const auto group = file_.group(range.group);
    const auto open_leaf = [&](int leaf, const TypePtr& type) {
      std::unique_ptr<LeafReader> reader = file_.open_leaf(*group, leaf, type);
      if (range.pages) reader->seek(range.pages->at(leaf), range.first);
      return reader;
    };
    std::vector<Assembler> assemblers;
    for (const ParquetFile::Column& column : file_.columns()) {
      in_column(column.field->field->name(),
                [&] { assemblers.emplace_back(*column.field, column.plain_type, open_leaf); });
    }

    // A row may be far larger than it is stored, so each batch is sized by the one before.
    int64_t row_bytes = group->total_byte_size() / group->num_rows();
    const SchemaPtr& schema = file_.batch_schema();
    for (int64_t done = 0, most = kFirstBatchRows; done < range.rows;
         most = kBatchRows - done % kBatchRows) {
      const int64_t rows = std::clamp<int64_t>(kBatchBytes / (std::max<int64_t>(row_bytes, 0) + 1),
                                               1, std::min(most, range.rows - done));
      arrow::ArrayDataVector columns;
      int64_t bytes = 0;
      for (Assembler& assembler : assemblers) {
        columns.push_back(in_column(schema->field(static_cast<int>(columns.size()))->name(),
                                    [&] { return assembler.read(rows, range.rows / 2); }));
        bytes += buffer_bytes(*columns.back());
      }
      row_bytes = bytes / rows;
      done += rows;
      const BatchPtr restored = recast(*arrow::RecordBatch::Make(schema, rows, std::move(columns)),
                                       plain_forms_, /*keep_codes=*/true);
      sink(arrow::RecordBatch::Make(schema, rows, restored->column_data()));
    }
  }

  ParquetFile file_;
  SchemaPtr plain_forms_;
  PartSize size_{};
  int next_group_ = 0;
  std::vector<RowRange> pieces_;  // Of one row group; the next is last.
};

}  // namespace

std::unique_ptr<Reader> open_parquet(const ReadRequest& request) {
  register_geometry_type();
  return std::make_unique<ParquetReader>(request);
}

}  // namespace decant
