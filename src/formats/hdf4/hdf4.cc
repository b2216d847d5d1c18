#include "formats/hdf4/hdf4.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/buffer.h"
#include "core/limits.h"
#include "core/strings.h"
#include "formats/file_layout.h"
#include "formats/hdf4/columns.h"
#include "formats/hdf4/elements.h"
#include "formats/table_choice.h"

namespace decant {
namespace hdf4 {
namespace {

std::vector<TableReport> tables_of(const File& file) {
  static constexpr std::array kKinds{"Vdata", "data set", "dimension scale"};
  std::vector<std::string> names;
  for (const Object& object : file.objects()) names.push_back(object.name);
  names = unique_names(names);
  std::vector<TableReport> tables;
  for (const Object& object : file.objects()) {
    tables.push_back({.name = names[tables.size()],
                      .kind = kKinds.at(static_cast<size_t>(object.kind)),
                      .rows = object.rows,
                      .columns = std::ssize(object.fields)});
  }
  return tables;
}

const Object& chosen_object(const File& file, const std::string& name) {
  if (file.objects().empty())
    throw Error("the file has no Vdata and no scientific data set; its images are not read");
  return file.objects()[choose_table(tables_of(file), name)];
}

class Hdf4Reader final : public Reader {
 public:
  explicit Hdf4Reader(const ReadRequest& request)
      : file_(request.source, request.options.follow_links,
              std::filesystem::absolute(request.name).parent_path()),
        object_(chosen_object(file_, request.options.table)),
        columns_(file_, object_, request.columns),
        wanted_(columns_.row),
        file_size_(request.source->size().value_or(0)) {
    std::erase_if(wanted_.members,
                  [&](const RawType& member) { return !request.columns.wants(member.name); });
    wanted_ = RawType::record(std::move(wanted_.members), wanted_.size);
    batch_schema_ = arrow::schema(wanted_.type->fields());
  }

  [[nodiscard]] SchemaPtr schema() const override { return columns_.schema; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return batch_schema_; }
  std::optional<int64_t> row_count() override { return object_.rows; }

  void start(const PartSize& size) override {
    constexpr int64_t kMostPartBytes = int64_t{64} << 20;
    part_rows_ = object_.is_read_whole
                     ? object_.rows
                     : std::clamp<int64_t>(
                           std::min(size.bytes, kMostPartBytes) / (wanted_.size + 1), 1, size.rows);
    next_row_ = 0;
  }

  std::unique_ptr<Part> next_part() override {
    if (next_row_ == object_.rows) return nullptr;
    auto part = std::make_unique<Rows>(*this, std::min(part_rows_, object_.rows - next_row_));
    // Values that were never written take no room in the file.
    check_expansion(part->rows == 1 ? "a row" : "the table", file_size_, part->rows * wanted_.size);
    if (wanted_.size > 0)
      file_.read(object_, next_row_, part->rows, part->bytes.reset(part->rows * wanted_.size));
    next_row_ += part->rows;
    part->fraction = static_cast<double>(next_row_) / static_cast<double>(object_.rows);
    return part;
  }

 private:
  struct Rows final : Part {
    Rows(const Hdf4Reader& owner, int64_t count) : reader(owner), rows(count) {}

    void decode(const BatchSink& sink) override {
      constexpr int64_t kBatchRows = 4096;
      const RawType& row = reader.wanted_;
      for (int64_t first = 0; first < rows; first += kBatchRows) {
        const DataPtr values = unpack_raw(row, bytes.data() + first * row.size, row.size,
                                          std::min(kBatchRows, rows - first));
        sink(arrow::RecordBatch::Make(reader.batch_schema_, values->length, values->child_data));
      }
    }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return rows; }
    std::optional<double> commit() override { return fraction; }

    const Hdf4Reader& reader;
    int64_t rows;
    Bytes bytes;
    double fraction = 0;
  };

  File file_;
  const Object& object_;
  Columns columns_;
  RawType wanted_;
  int64_t file_size_;
  SchemaPtr batch_schema_;
  int64_t part_rows_ = 0;
  int64_t next_row_ = 0;
};

FileLayout describe(const std::shared_ptr<Source>& source, const ReadOptions& options) {
  const File file(source, options.follow_links, ".");
  FileLayout layout{.tables = tables_of(file)};
  if (const std::optional<size_t> place = find_table(layout.tables, options.table)) {
    const Object& object = file.objects()[*place];
    layout.schema = Columns(file, object, ColumnChoice({})).schema;
    layout.codecs = {object.codec};
    layout.rows = object.rows;
  }
  return layout;
}

}  // namespace
}  // namespace hdf4

Format hdf4_format() {
  return {
      .name = "hdf4",
      .description = "HDF4 Vdata and scientific data sets",
      .extensions = {"hdf", "h4", "hdf4"},
      .recognizes = [](Source& source) { return source.read_text(0, 4) == hdf4::kMagic; },
      .open = [](const ReadRequest& request) -> std::unique_ptr<Reader> {
        return std::make_unique<hdf4::Hdf4Reader>(request);
      },
      .describe = hdf4::describe,
  };
}

}  // namespace decant
