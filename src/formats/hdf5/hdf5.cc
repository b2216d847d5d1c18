#include "formats/hdf5/hdf5.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "formats/file_layout.h"

namespace decant {
namespace {

/// The signature may follow a user block of 512 bytes, or of twice as many, and so on. Text is
/// spared the search beyond its first bytes, and so is a stream.
bool recognizes(Source& source) {
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1A\n";
  constexpr int64_t kNear = 2048;
  const std::string head = source.read_text(0, kNear + kSignature.size());
  for (int64_t at = 0; at < std::ssize(head); at = std::max<int64_t>(2 * at, 512)) {
    if (head.compare(at, kSignature.size(), kSignature) == 0) return true;
  }
  if (!head.contains('\0')) return false;
  for (int64_t at = 2 * kNear; at < source.size().value_or(0); at *= 2) {
    if (source.read_text(at, kSignature.size()) == kSignature) return true;
  }
  return false;
}

bool is_array_of_numbers(const arrow::DataType& type, int depth) {
  constexpr int kMostDimensions = 32;
  if (type.id() != arrow::Type::FIXED_SIZE_LIST) {
    return type.id() == arrow::Type::BOOL || arrow::is_numeric(type.id());
  }
  return depth < kMostDimensions &&
         static_cast<const arrow::FixedSizeListType&>(type).list_size() > 0 &&
         is_array_of_numbers(*type.field(0)->type(), depth + 1);
}

}  // namespace

bool hdf5::holds(const arrow::DataType& type) {
  using arrow::Type;
  switch (type.id()) {
    case Type::STRING:
    case Type::BINARY:
    case Type::DATE32:
    case Type::TIMESTAMP:
    case Type::DURATION: return true;
    case Type::FIXED_SIZE_BINARY: return type.byte_width() > 0;
    default: return is_array_of_numbers(type, 0);
  }
}

Format hdf5_format() {
  const std::vector codecs{Codec::kGzip, Codec::kNone};
  return {
      .name = "hdf5",
      .description = "HDF5, with PyTables' tables and pandas' HDFStore",
      .extensions = {"h5", "hdf5", "he5"},
      .codecs = codecs,
      .chunk_bytes = int64_t{8} << 20,
      .chunk_slots = int64_t{2} << 20,
      .own_options = {"--out-table"},
      .reader_divides = true,
      .traits = {.splits = true,
                 .read_by = {{.engine = Engine::kPandas, .codecs = codecs, .reads_nested = false}}},
      .rewriting_drops = "the files' groups and layout",
      .recognizes = recognizes,
      .holds = hdf5::holds,
      .open = hdf5::open_reader,
      .create = hdf5::create_writer,
      .describe = hdf5::describe,
      .checksummed = hdf5::checksummed,
  };
}

}  // namespace decant
