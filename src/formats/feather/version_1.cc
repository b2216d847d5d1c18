#include "formats/feather/version_1.h"

#include <arrow/io/interfaces.h>

#include <string>

#include "core/check.h"
#include "core/limits.h"
#include "formats/feather/flat_table.h"

namespace decant {
namespace {

// Field numbers and enums are those of Arrow's feather.fbs.
enum ValueType : uint8_t { kInt8 = 1, kUint64 = 8, kString = 11, kBinary = 12, kLargeString = 17 };
enum Meaning : uint8_t { kNone, kCategory, kTimestamp, kDate, kTime };

void require(bool condition) {
  if (!condition) FlatTable::refuse();
}

FlatTable required_table(const FlatTable& holder, int field) {
  const std::optional<FlatTable> table = holder.table(field);
  if (!table) FlatTable::refuse();
  return *table;
}

void require_text(const FlatTable& holder, int field) {
  if (const int64_t size = holder.size(field); size > 0)
    std::ignore = holder.item<char>(field, size - 1);
}

int64_t padded(int64_t bytes) { return (bytes + 7) / 8 * 8; }

/// Returns the size of its buffers, which lie side by side.
int64_t check_array(const FlatTable& array, int64_t file_size) {
  const auto type = array.number<uint8_t>(0);
  const auto offset = array.number<int64_t>(2);
  const auto length = array.number<int64_t>(3);
  const auto nulls = array.number<int64_t>(4);
  const auto bytes = array.number<int64_t>(5);
  require(offset >= 0 && bytes >= 0 && bytes <= file_size - offset);
  require(length >= 0 && length <= 8 * bytes && nulls >= 0 && nulls <= length);
  const int64_t offset_size = type >= kLargeString ? 8 : type == kString || type == kBinary ? 4 : 0;
  require((nulls > 0 ? padded((length + 7) / 8) : 0) + padded((length + 1) * offset_size) <= bytes);
  return bytes;
}

int64_t check_column(const FlatTable& column, int64_t file_size) {
  require(column.has(0));
  require_text(column, 0);
  const FlatTable values = required_table(column, 1);
  const int64_t bytes = check_array(values, file_size);
  const auto meaning = column.number<uint8_t>(2);
  require(meaning <= kTime);
  if (meaning == kNone) return bytes;
  const auto type = values.number<uint8_t>(0);
  require(type != kString && type != kBinary && type < kLargeString);
  const FlatTable details = required_table(column, 3);
  if (meaning == kCategory) {
    require(type >= kInt8 && type <= kUint64);
    std::ignore = details.number<uint8_t>(1);
    return bytes + check_array(required_table(details, 0), file_size);
  }
  if (meaning == kTimestamp) require_text(details, 1);
  // Arrow takes every time of day to have 32 bits, and so seconds or milliseconds.
  if (meaning != kDate) require(details.number<uint8_t>(0) <= (meaning == kTime ? 1 : 3));
  return bytes;
}

}  // namespace

std::shared_ptr<arrow::ipc::feather::Reader> open_feather_v1(
    const std::shared_ptr<Source>& source) {
  const int64_t size = source->size().value_or(0);
  require(size >= 12);
  const int64_t length = load<uint32_t>(source->read_text(size - 8, 4).data());
  require(length <= size - 12);
  const std::string metadata = source->read_text(size - 8 - length, length);
  const FlatTable table(metadata);
  require(table.number<int64_t>(1) >= 0 && table.has(2));
  // Arrow prints a remark on standard output for an earlier one, whose buffers have no padding.
  if (table.number<int32_t>(3) < 2) throw Error("the file is from before Feather 0.3, or damaged");
  int64_t bytes = 0;
  for (int64_t i = 0; i < table.size(2); ++i) {
    check_expansion("the columns", size, bytes += check_column(table.table(2, i), size));
  }
  return unwrap(arrow::ipc::feather::Reader::Open(as_arrow_file(source)));
}

}  // namespace decant
