#include "formats/parquet/parquet_file.h"

#include <arrow/extension_type.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "core/check.h"
#include "formats/parquet/parquet.h"
#include "formats/parquet/repairs.h"
#include "schema/stored_types.h"

namespace decant {
namespace {

using arrow::TimeUnit;

parquet::ReaderProperties reader_properties() {
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();  // For the scan of INT96 times.
  return properties;
}

std::shared_ptr<parquet::FileMetaData> read_metadata(const std::shared_ptr<Source>& source) {
  const std::string encrypted = "the file is encrypted, and decant does not decrypt";
  if (source->read_text(0, 4) == "PARE") throw Error(encrypted);
  const int64_t size = source->size().value_or(0);
  if (size < 12 || source->read_text(size - 4, 4) != "PAR1") {
    throw Error("the file is cut or is not Parquet: it does not end with a Parquet footer");
  }
  auto metadata = parquet::ReadMetaData(as_arrow_file(source));
  if (metadata->is_encryption_algorithm_set()) throw Error(encrypted);
  return with_readable_maps(std::move(metadata));
}

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) add_leaves(child, leaves);
}

/// Calls `change` for each leaf in order. An extension type stays as it is.
TypePtr with_leaves(const TypePtr& type, const std::function<TypePtr(const TypePtr&)>& change) {
  if (type->id() == arrow::Type::EXTENSION) {
    with_leaves(static_cast<const arrow::ExtensionType&>(*type).storage_type(), change);
    return type;
  }
  if (type->num_fields() == 0) return change(type);
  return with_children(type, [&](const TypePtr& child) { return with_leaves(child, change); });
}

Codec codec_of(arrow::Compression::type compression) {
  switch (compression) {
    case arrow::Compression::UNCOMPRESSED: return Codec::kNone;
    case arrow::Compression::SNAPPY: return Codec::kSnappy;
    case arrow::Compression::GZIP: return Codec::kGzip;
    case arrow::Compression::BROTLI: return Codec::kBrotli;
    case arrow::Compression::ZSTD: return Codec::kZstd;
    case arrow::Compression::LZ4:
    case arrow::Compression::LZ4_HADOOP: return Codec::kLz4;
    default:
      throw Error("the column is compressed with LZO, which decant does not read in Parquet");
  }
}

}  // namespace

ParquetFile::ParquetFile(std::shared_ptr<Source> source, const ColumnChoice& choice)
    : source_(std::move(source)), metadata_(read_metadata(source_)) {
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_arrow_extensions_enabled(true);
  library_ = unwrap(parquet::arrow::FileReader::Make(
      arrow::default_memory_pool(),
      parquet::ParquetFileReader::Open(as_arrow_file(source_), reader_properties(), metadata_),
      properties));
  SchemaPtr stored;
  check(library_->GetSchema(&stored));
  const auto metadata = key_values(*stored);
  // Spark writes instants as INT96, and times without a zone as INT64. Hive, where it names its
  // zone, has moved its times from there to UTC.
  const bool has_instants =
      metadata->Contains("org.apache.spark.version") || metadata->Contains("writer.time.zone");
  const CalendarMarks calendar(metadata.get(), CalendarMarks::Format::kParquet);
  if (calendar.any()) mark_as_gregorian(*metadata);

  arrow::FieldVector fields = stored->fields();
  std::vector<int> wanted;
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (!choice.wants(fields[i]->name())) continue;
    if (choice.wants_bytes(*fields[i])) fields[i] = fields[i]->WithType(arrow::binary());
    Column& column = columns_.emplace_back(&library_->manifest().schema_fields[i]);
    add_leaves(*column.field, column.leaves);
    in_column(fields[i]->name(), [&] {
      fields[i] =
          fields[i]->WithType(with_int96_times(fields[i]->type(), column.leaves, has_instants));
      column.plain_type = carried_type(fields[i]->type(), parquet_holds);
    });
    column.rebasing = Rebasing(*column.plain_type, [&, next = size_t{0}](const auto& leaf) mutable {
      const bool is_old_form = next < column.leaves.size() && is_int96(column.leaves[next]);
      ++next;
      return is_old_form ? calendar.int96 : calendar.clock_for(leaf);
    });
    wanted.push_back(i);
  }

  schema_ = with_restored_types(arrow::Schema(fields, metadata), parquet_holds);
  fields.clear();
  for (const int i : wanted) fields.push_back(schema_->field(i));
  batch_schema_ = arrow::schema(std::move(fields));
}

ParquetFile::~ParquetFile() = default;

int ParquetFile::group_count() const { return metadata_->num_row_groups(); }

std::unique_ptr<parquet::RowGroupMetaData> ParquetFile::group(int index) const {
  auto group = metadata_->RowGroup(index);
  if (group->num_rows() < 0) throw Error("the file is damaged: a row group has fewer than no rows");
  return group;
}

std::unique_ptr<LeafReader> ParquetFile::open_leaf(const parquet::RowGroupMetaData& group, int leaf,
                                                   const TypePtr& type) const {
  const auto chunk = group.ColumnChunk(leaf);
  if (!chunk->file_path().empty()) throw Error("the column lies in another file");
  int64_t offset = chunk->data_page_offset();
  if (chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0) {
    offset = std::min(offset, chunk->dictionary_page_offset());
  }
  const ChunkPlace place{
      .source = source_.get(),
      .offset = offset,
      .values = chunk->num_values(),
      .codec = codec_of(chunk->compression()),
      .framing = chunk->compression() == arrow::Compression::LZ4 ? Framing::kBare : Framing::kBlock,
      .ignores_compressed_flag = metadata_->writer_version().VersionLt(
          parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION())};
  return std::make_unique<LeafReader>(place, *metadata_->schema()->Column(leaf), type);
}

bool ParquetFile::is_int96(int leaf) const {
  return metadata_->schema()->Column(leaf)->physical_type() == parquet::Type::INT96;
}

/// Leaf by leaf, since one struct may hold both kinds of time.
TypePtr ParquetFile::with_int96_times(const TypePtr& type, const std::vector<int>& leaves,
                                      bool are_instants) const {
  if (std::ranges::none_of(leaves, [&](int leaf) { return is_int96(leaf); })) return type;
  return with_leaves(type, [&, next = leaves.begin()](const TypePtr& own) mutable {
    const int leaf = *next++;
    if (!is_int96(leaf) || own->id() != arrow::Type::TIMESTAMP) return own;
    const Int96Units units = scan_int96(*library_->parquet_reader(), leaf);
    if (!units.nanos && !units.micros) {
      throw Error(
          "its INT96 times need nanoseconds and reach outside 1677 to 2262, which no timestamp "
          "holds");
    }
    return arrow::timestamp(
        units.nanos ? TimeUnit::NANO : TimeUnit::MICRO,
        are_instants ? "UTC" : static_cast<const arrow::TimestampType&>(*own).timezone());
  });
}

/// libparquet offers only the metadata in Arrow's stored schema, where there is one.
std::shared_ptr<arrow::KeyValueMetadata> ParquetFile::key_values(
    const arrow::Schema& stored) const {
  auto all = metadata_->key_value_metadata() ? metadata_->key_value_metadata()->Copy()
                                             : std::make_shared<arrow::KeyValueMetadata>();
  if (stored.metadata()) all = stored.metadata()->Merge(*all);
  std::ignore = all->Delete("ARROW:schema");
  return all;
}

}  // namespace decant
