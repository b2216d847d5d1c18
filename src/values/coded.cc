#include "values/coded.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/buffer.h"
#include "core/check.h"
#include "core/offsets.h"
#include "values/gather.h"

namespace decant {
namespace {

class CodedType final : public arrow::DictionaryType {
 public:
  explicit CodedType(const TypePtr& values) : DictionaryType(arrow::int32(), values) {}
};

std::span<const int32_t> codes_of(const arrow::ArrayData& coded) {
  return {coded.GetValues<int32_t>(1), static_cast<size_t>(coded.length)};
}

/// Calls `visit(start, size)` with each row's string; a null's is empty.
template <class Visit>
void for_each_string(const arrow::ArrayData& coded, Visit visit) {
  const auto* const starts = coded.dictionary->GetValues<int32_t>(1);
  if (!coded.MayHaveNulls()) {
    for (const int32_t code : codes_of(coded)) visit(starts[code], starts[code + 1] - starts[code]);
    return;
  }
  const uint8_t* const validity = coded.buffers[0]->data();
  for (int64_t bit = coded.offset; const int32_t code : codes_of(coded)) {
    const int32_t mask = -static_cast<int32_t>(arrow::bit_util::GetBit(validity, bit++));
    visit(starts[code], (starts[code + 1] - starts[code]) & mask);
  }
}

/// From a sample, unless one entry that it misses could be very long.
int64_t estimated_bytes(const arrow::ArrayData& coded) {
  constexpr int64_t kStep = 31;
  const arrow::ArrayData& dictionary = *coded.dictionary;
  if (dictionary.type->byte_width() >= 0 || dictionary.buffers[2]->size() > int64_t{2} << 20)
    return decoded_bytes(coded);
  const auto* const starts = dictionary.GetValues<int32_t>(1);
  const auto* const codes = coded.GetValues<int32_t>(1);
  int64_t bytes = 4 * coded.length;
  for (int64_t i = 0; i < coded.length; i += kStep) {
    bytes += std::min(kStep, coded.length - i) * (starts[codes[i] + 1] - starts[codes[i]]);
  }
  return bytes;
}

/// From the first of its bytes or items to the last.
template <class Offset>
std::pair<int64_t, int64_t> inner_range(const arrow::ArrayData& array, int64_t first,
                                        int64_t length) {
  const auto* const offsets = array.GetValues<Offset>(1, first);
  return {offsets[0], offsets[length] - offsets[0]};
}

/// What some rows take, of buffers that may hold many more. `first` is counted from the array's
/// offset.
int64_t bytes_of_rows(const arrow::ArrayData& array, int64_t first, int64_t length) {
  using arrow::Type;
  if (length == 0) return 0;
  first += array.offset;
  const Type::type id = array.type->storage_id();
  int64_t bytes = !array.buffers.empty() && array.buffers[0] ? length / 8 : 0;
  if (const int64_t bits = array.type->bit_width(); bits > 0) return bytes + length * bits / 8;
  if (arrow::is_base_binary_like(id) || arrow::is_var_length_list(id)) {
    const bool is_large = arrow::is_large_binary_like(id) || id == Type::LARGE_LIST;
    const auto [start, size] = is_large ? inner_range<int64_t>(array, first, length)
                                        : inner_range<int32_t>(array, first, length);
    return bytes + length * (is_large ? 8 : 4) +
           (array.child_data.empty() ? size : bytes_of_rows(*array.child_data[0], start, size));
  }
  if (arrow::is_binary_view_like(id)) {
    // A sample will do, unless the strings that it misses could be very long.
    int64_t held = 0;
    for (const auto& buffer : std::span(array.buffers).subspan(2))
      held += buffer ? buffer->size() : 0;
    const int64_t step = length < 256 || held > int64_t{1} << 30 ? 1 : 31;
    const auto* const views = array.GetValues<arrow::BinaryViewType::c_type>(1, first);
    for (int64_t i = 0; i < length; i += step) {
      const bool is_null =
          array.buffers[0] && !arrow::bit_util::GetBit(array.buffers[0]->data(), first + i);
      bytes += std::min(step, length - i) * (4 + int64_t{is_null ? 0 : views[i].size()});
    }
    return bytes;
  }
  if (id == Type::STRUCT || id == Type::SPARSE_UNION || id == Type::FIXED_SIZE_LIST) {
    const int64_t size =
        id == Type::FIXED_SIZE_LIST
            ? static_cast<const arrow::FixedSizeListType&>(*storage_type(array.type)).list_size()
            : 1;
    for (const auto& child : array.child_data) {
      bytes += bytes_of_rows(*child, first * size, length * size);
    }
    return bytes;
  }
  // The other layouts would need a search, so rows are taken to be alike up to the last of these.
  for (const auto& buffer : array.buffers) bytes += buffer ? buffer->size() : 0;
  for (const auto& child : array.child_data) bytes += bytes_of_rows(*child, 0, child->length);
  return bytes / ((first + length) / length);
}

}  // namespace

int64_t decoded_bytes(const arrow::ArrayData& coded) {
  const int64_t width = coded.dictionary->type->byte_width();
  if (width >= 0) return width * coded.length;
  int64_t bytes = 0;
  for_each_string(coded, [&](int32_t /*start*/, int32_t size) { bytes += size; });
  return bytes;
}

void decode_fixed(const arrow::ArrayData& coded, char* out) {
  take_fixed(*coded.dictionary, codes_of(coded), out);
}

template <class Offset>
void decode_strings(const arrow::ArrayData& coded, Offset* start, char* text) {
  const char* const entries = coded.dictionary->GetValues<char>(2, 0);
  Offset end = *start;
  for_each_string(coded, [&](int32_t first, int32_t size) {
    copy_with_slack(text + end, entries + first, size);
    *++start = end += size;
  });
}
template void decode_strings(const arrow::ArrayData&, int32_t*, char*);
template void decode_strings(const arrow::ArrayData&, int64_t*, char*);

bool is_coded(const arrow::ArrayData& column) {
  return column.dictionary && dynamic_cast<const CodedType*>(column.type.get()) != nullptr;
}

DataPtr as_coded(const arrow::ArrayData& codes, DataPtr dictionary) {
  DataPtr coded = codes.Copy();
  coded->type = std::make_shared<CodedType>(dictionary->type);
  coded->dictionary = std::move(dictionary);
  return coded;
}

DataPtr decoded(const arrow::ArrayData& coded) {
  const TypePtr& type = coded.dictionary->type;
  const int64_t size = decoded_bytes(coded);
  arrow::BufferVector buffers{validity_from_start(coded)};
  Bytes values;
  if (type->byte_width() >= 0) {
    decode_fixed(coded, values.extend(size));
  } else {
    check_offset(size);
    Buffer<int32_t> offsets;
    *offsets.extend(coded.length + 1) = 0;
    decode_strings(coded, offsets.data(), values.extend(size));
    buffers.push_back(offsets.finish());
  }
  buffers.push_back(values.finish());
  return arrow::ArrayData::Make(type, coded.length, std::move(buffers), coded.null_count);
}

int64_t buffer_bytes(const arrow::ArrayData& array) {
  return is_coded(array) ? estimated_bytes(array) : bytes_of_rows(array, 0, array.length);
}

}  // namespace decant
