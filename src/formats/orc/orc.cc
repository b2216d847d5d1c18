#include "formats/orc/orc.h"

#include <arrow/type.h>

#include <algorithm>

#include "formats/orc/describe.h"
#include "formats/orc/layout.h"

namespace decant {
namespace {

/// A CSV may begin "ORCID,". An ORC file also ends with the magic and the postscript's length, or
/// at least goes on with bytes that are not text.
bool recognizes(Source& source) {
  const std::string head = source.read_text(0, 16);
  if (!head.starts_with(orc::kMagic)) return false;
  const int64_t size = source.size().value_or(0);
  if (size > 16 && source.read_text(size - 6, 5) == "\3\3ORC") return true;
  const bool is_ascii = std::ranges::none_of(head, [](char c) { return (c & 0x80) != 0; });
  // Streams start with a block's header or with an index entry's length.
  return std::ranges::any_of(head, [is_ascii](char c) {
    if (c == '\1' && is_ascii) return false;  // Hive's text may begin "ORCL".
    return static_cast<uint8_t>(c) < ' ' && c != '\t' && c != '\n' && c != '\r';
  });
}

Traits traits() {
  using enum Codec;
  using enum Engine;
  const std::vector all{kZstd, kSnappy, kLz4, kGzip, kNone};
  return {.tried = {kSnappy, kZstd, kGzip},
          .evolves = true,
          .splits = true,
          .read_by = {{kSpark, all}, {kHive, all}, {kImpala, all}, {kPandas, all}}};
}

}  // namespace

bool orc::holds(const arrow::DataType& type) {
  using arrow::Type;
  switch (type.id()) {
    case Type::BOOL:
    case Type::INT8:
    case Type::INT16:
    case Type::INT32:
    case Type::INT64:
    case Type::FLOAT:
    case Type::DOUBLE:
    case Type::STRING:
    case Type::BINARY:
    case Type::DATE32:
    case Type::LIST:
    case Type::MAP:
    case Type::STRUCT: return true;
    case Type::SPARSE_UNION:
      return type.num_fields() > 0 && std::ranges::all_of(type.fields(), &arrow::Field::nullable);
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return decimal.scale() >= 0 && decimal.scale() <= decimal.precision();
    }
    case Type::TIMESTAMP: {  // Java counts milliseconds, which some counts of seconds overflow.
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      return timestamp.unit() != arrow::TimeUnit::SECOND &&
             (timestamp.timezone().empty() || timestamp.timezone() == "UTC");
    }
    default: return false;
  }
}

Format orc_format() {
  return {
      .name = "orc",
      .description = "Apache ORC",
      .extensions = {"orc"},
      .codecs = {Codec::kZstd, Codec::kSnappy, Codec::kLz4, Codec::kGzip, Codec::kNone},
      .chunk_bytes = int64_t{32} << 20,
      .chunk_slots = int64_t{16} << 20,
      .own_options = {"--bloom", "--stripe-size"},
      .reader_divides = true,
      .traits = traits(),
      .recognizes = recognizes,
      .holds = orc::holds,
      .open = orc::open_reader,
      .create = orc::create_writer,
      .describe = orc::describe,
      .checksummed = orc::checksummed,
  };
}

}  // namespace decant
