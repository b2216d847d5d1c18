#include "formats/parquet/parquet.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "formats/parquet/describe.h"
#include "formats/parquet/geometry.h"

namespace decant {
namespace {

using arrow::Type;

/// A text may start with "PAR1" too. A Parquet file goes on with a Thrift struct whose first field
/// is an integer, or at least ends as it began.
bool recognizes(Source& source) {
  const std::string head = source.read_text(0, 5);
  if (!head.starts_with("PAR1") && !head.starts_with("PARE")) return false;
  const int64_t size = source.size().value_or(0);
  return head.ends_with('\x15') || (size >= 12 && head.starts_with(source.read_text(size - 4, 4)));
}

Traits traits() {
  using enum Codec;
  using enum Engine;
  const std::vector usual{kZstd, kSnappy, kLz4, kGzip, kNone};
  const std::vector all{kZstd, kSnappy, kLz4, kGzip, kBrotli, kNone};
  return {.tried = {kSnappy, kZstd, kGzip},
          .evolves = true,
          .splits = true,
          .read_by = {{kSpark, usual},
                      {kHive, usual},
                      // Its lz4 is Hadoop's, not the LZ4_RAW that we write.
                      {kImpala, {kZstd, kSnappy, kGzip, kNone}},
                      {kDuckDb, all},
                      {kPandas, all}}};
}

}  // namespace

bool parquet_holds(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::EXTENSION: return holds_as_text(type) || is_geometry(type);
    case Type::STRUCT: return type.num_fields() > 0;
    case Type::MAP: return true;
    case Type::FIXED_SIZE_BINARY: return type.byte_width() > 0;
    case Type::TIME32:
      return static_cast<const arrow::TimeType&>(type).unit() != arrow::TimeUnit::SECOND;
    case Type::TIMESTAMP:
      return static_cast<const arrow::TimestampType&>(type).unit() != arrow::TimeUnit::SECOND;
    case Type::DICTIONARY:
      return arrow::is_binary_like(
          static_cast<const arrow::DictionaryType&>(type).value_type()->id());
    case Type::DECIMAL128:
    case Type::DECIMAL256: return is_plain_decimal(type);
    default: return holds_as_text(type);
  }
}

Format parquet_format() {
  return {
      .name = "parquet",
      .description = "Apache Parquet",
      .extensions = {"parquet", "parq", "pq"},
      .codecs = {Codec::kZstd, Codec::kSnappy, Codec::kLz4, Codec::kGzip, Codec::kBrotli,
                 Codec::kNone},
      .chunk_bytes = int64_t{32} << 20,
      .chunk_slots = int64_t{16} << 20,
      .own_options = {"--bloom"},
      .reader_divides = true,
      .traits = traits(),
      .recognizes = recognizes,
      .holds = parquet_holds,
      .open = open_parquet,
      .create = create_parquet,
      .describe = describe_parquet,
      .checksummed = checksummed_in_parquet,
  };
}

}  // namespace decant
