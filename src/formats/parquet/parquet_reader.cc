#include <arrow/extension_type.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "core/check.h"
#include "formats/parquet/geometry.h"
#include "formats/parquet/parquet.h"
#include "formats/parquet/repairs.h"
#include "formats/validate.h"
#include "schema/stored_types.h"

namespace decant {
namespace {

using arrow::TimeUnit;

constexpr int64_t kBatchRows = 16'384;
constexpr int64_t kBatchBytes = int64_t{4} << 20;

parquet::ReaderProperties reader_properties() {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  // A page at a time, however large the row group.
  properties.enable_buffered_stream();
  properties.set_buffer_size(int64_t{64} << 10);
  return properties;
}

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) add_leaves(child, leaves);
}

/// Columns that are read together. libparquet takes one INT96 unit for a whole reader.
struct ColumnSet {
  TimeUnit::type int96_unit;
  std::vector<int> leaves;
  std::vector<size_t> places;  // In a batch.
};

class ParquetReader final : public Reader {
 public:
  explicit ParquetReader(const ReadRequest& request)
      : file_(as_arrow_file(request.source)), metadata_(read_metadata(*request.source)) {
    plan_columns(request.columns);
  }

  [[nodiscard]] SchemaPtr schema() const override { return schema_; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return batch_schema_; }
  std::optional<int64_t> row_count() override {
    int64_t rows = 0;
    for (int i = 0; i < metadata_->num_row_groups(); ++i)
      rows += metadata_->RowGroup(i)->num_rows();
    return rows;
  }

  void start(const PartSize& size) override {
    size_ = size;
    next_group_ = 0;
  }

  /// Small row groups are read together, so that they are written as one.
  std::unique_ptr<Part> next_part() override {
    auto part = std::make_unique<RowGroups>(*this);
    for (int64_t bytes = 0; next_group_ < metadata_->num_row_groups(); ++next_group_) {
      const auto group = metadata_->RowGroup(next_group_);
      bytes += group->total_byte_size();
      if (part->rows > 0 && (part->rows + group->num_rows() > size_.rows || bytes > size_.bytes))
        break;
      part->groups.push_back(next_group_);
      part->rows += group->num_rows();
      part->bytes = bytes;
    }
    return part->groups.empty() ? nullptr : std::move(part);
  }

 private:
  using Files = std::array<std::unique_ptr<parquet::arrow::FileReader>, 2>;  // One for each set.

  struct RowGroups final : Part {
    explicit RowGroups(const ParquetReader& owner) : reader(owner) {}
    void decode(const BatchSink& sink) override { reader.decode(*this, sink); }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return rows; }
    std::optional<double> commit() override {
      return (groups.back() + 1.0) / reader.metadata_->num_row_groups();
    }

    const ParquetReader& reader;
    std::vector<int> groups;
    int64_t rows = 0;
    int64_t bytes = 0;
  };

  std::shared_ptr<parquet::FileMetaData> read_metadata(Source& source) const {
    const std::string encrypted = "the file is encrypted, and decant does not decrypt";
    if (source.read_text(0, 4) == "PARE") throw Error(encrypted);
    const int64_t size = source.size().value_or(0);
    if (size < 12 || source.read_text(size - 4, 4) != "PAR1") {
      throw Error("the file is cut or is not Parquet: it does not end with a Parquet footer");
    }
    auto metadata = parquet::ParquetFileReader::Open(file_, reader_properties())->metadata();
    if (metadata->is_encryption_algorithm_set()) throw Error(encrypted);
    return with_readable_maps(std::move(metadata));
  }

  [[nodiscard]] std::unique_ptr<parquet::arrow::FileReader> open(TimeUnit::type int96_unit) const {
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    properties.set_arrow_extensions_enabled(true);
    properties.set_coerce_int96_timestamp_unit(int96_unit);
    return unwrap(parquet::arrow::FileReader::Make(
        arrow::default_memory_pool(),
        parquet::ParquetFileReader::Open(file_, reader_properties(), metadata_), properties));
  }

  [[nodiscard]] bool is_int96(int leaf) const {
    return metadata_->schema()->Column(leaf)->physical_type() == parquet::Type::INT96;
  }

  [[nodiscard]] TimeUnit::type int96_unit(parquet::ParquetFileReader& file,
                                          const std::vector<int>& leaves) const {
    Int96Units units;
    for (const int leaf : leaves) {
      const Int96Units own = is_int96(leaf) ? scan_int96(file, leaf) : Int96Units{};
      units = {.nanos = units.nanos && own.nanos, .micros = units.micros && own.micros};
    }
    if (!units.nanos && !units.micros) {
      throw Error(
          "its INT96 times need nanoseconds and reach outside 1677 to 2262, which no timestamp "
          "holds");
    }
    return units.nanos ? TimeUnit::NANO : TimeUnit::MICRO;
  }

  /// Leaf by leaf, since one struct may hold both kinds of time.
  TypePtr int96_as_instants(const TypePtr& type, int& next_leaf) const {
    if (type->id() == arrow::Type::EXTENSION) {
      int96_as_instants(static_cast<const arrow::ExtensionType&>(*type).storage_type(), next_leaf);
      return type;
    }
    if (type->num_fields() > 0) {
      return with_children(
          type, [&](const TypePtr& child) { return int96_as_instants(child, next_leaf); });
    }
    if (!is_int96(next_leaf++) || type->id() != arrow::Type::TIMESTAMP) return type;
    return arrow::timestamp(static_cast<const arrow::TimestampType&>(*type).unit(), "UTC");
  }

  void plan_columns(const ColumnChoice& choice) {
    const auto reader = open(TimeUnit::NANO);
    SchemaPtr stored;
    check(reader->GetSchema(&stored));
    SchemaPtr in_micros;
    const bool from_spark =
        stored->metadata() && stored->metadata()->Contains("org.apache.spark.version");

    arrow::FieldVector fields = stored->fields();
    std::vector<int> wanted;
    for (int i = 0; i < std::ssize(fields); ++i) {
      if (!choice.wants(fields[i]->name())) continue;
      std::vector<int> leaves;
      add_leaves(reader->manifest().schema_fields[i], leaves);
      const TimeUnit::type unit = in_column(
          fields[i]->name(), [&] { return int96_unit(*reader->parquet_reader(), leaves); });
      if (unit == TimeUnit::MICRO) {
        if (!in_micros) check(open(unit)->GetSchema(&in_micros));
        fields[i] = in_micros->field(i);
      }
      // Spark writes instants as INT96, and times without a zone as INT64.
      if (from_spark && std::ranges::any_of(leaves, [&](int leaf) { return is_int96(leaf); })) {
        int next_leaf = leaves[0];
        fields[i] = fields[i]->WithType(int96_as_instants(fields[i]->type(), next_leaf));
      }
      ColumnSet& set = sets_[unit == TimeUnit::MICRO ? 1 : 0];
      set.leaves.append_range(leaves);
      set.places.push_back(wanted.size());
      wanted.push_back(i);
    }

    schema_ = with_restored_types(arrow::Schema(fields, key_values(*stored)), parquet_holds);
    fields.clear();
    for (const int i : wanted) fields.push_back(schema_->field(i));
    batch_schema_ = arrow::schema(std::move(fields));
  }

  /// libparquet offers only the metadata in Arrow's stored schema, where there is one.
  [[nodiscard]] std::shared_ptr<arrow::KeyValueMetadata> key_values(
      const arrow::Schema& stored) const {
    auto all = metadata_->key_value_metadata() ? metadata_->key_value_metadata()->Copy()
                                               : std::make_shared<arrow::KeyValueMetadata>();
    if (stored.metadata()) all = stored.metadata()->Merge(*all);
    std::ignore = all->Delete("ARROW:schema");
    return all;
  }

  void decode(const RowGroups& part, const BatchSink& sink) const {
    const int64_t row_bytes = std::max<int64_t>(part.bytes / std::max<int64_t>(part.rows, 1), 1);
    const int64_t batch_rows = std::clamp<int64_t>(kBatchBytes / row_bytes, 1, kBatchRows);
    Files files;
    for (size_t i = 0; i < sets_.size(); ++i) {
      if (sets_[i].leaves.empty()) continue;
      files[i] = open(sets_[i].int96_unit);
      files[i]->set_batch_size(batch_rows);
    }
    // One row group at a time: Arrow cannot nest the dictionaries of two in one batch.
    for (const int group : part.groups) decode_group(files, group, batch_rows, sink);
  }

  void decode_group(const Files& files, int group, int64_t batch_rows,
                    const BatchSink& sink) const {
    std::array<std::unique_ptr<arrow::RecordBatchReader>, 2> readers;
    for (size_t i = 0; i < sets_.size(); ++i) {
      if (files[i]) readers[i] = unwrap(files[i]->GetRecordBatchReader({group}, sets_[i].leaves));
    }
    for (int64_t left = metadata_->RowGroup(group)->num_rows(); left > 0;) {
      arrow::ArrayVector columns(batch_schema_->num_fields());
      int64_t rows = std::min(left, batch_rows);
      for (size_t i = 0; i < sets_.size(); ++i) {
        if (!readers[i]) continue;
        const BatchPtr batch = unwrap(readers[i]->Next());
        if (!batch || (i > 0 && readers[0] && batch->num_rows() != rows)) {
          throw Error("the file is damaged: a row group has fewer rows than its metadata says");
        }
        rows = batch->num_rows();
        for (const auto& column : batch->column_data()) mend_empty_dictionaries(*column);
        validate(*batch);
        for (int j = 0; j < batch->num_columns(); ++j)
          columns[sets_[i].places[j]] = batch->column(j);
      }
      left -= rows;
      sink(recast(*arrow::RecordBatch::Make(batch_schema_, rows, std::move(columns)),
                  batch_schema_));
    }
  }

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  SchemaPtr schema_;
  SchemaPtr batch_schema_;
  std::array<ColumnSet, 2> sets_{{{.int96_unit = TimeUnit::NANO}, {.int96_unit = TimeUnit::MICRO}}};
  PartSize size_{};
  int next_group_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_parquet(const ReadRequest& request) {
  register_geometry_type();
  return std::make_unique<ParquetReader>(request);
}

}  // namespace decant
