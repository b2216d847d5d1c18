#include "schema/string_forms.h"

#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/buffer.h"
#include "decant/error.h"
#include "schema/carry.h"

namespace decant {
namespace {

/// The same strings under offsets of the other width. These start from 0, so that a slice deep in a
/// large array fits.
template <class From, class To>
ArrayPtr with_other_offsets(const arrow::ArrayData& array, const TypePtr& type) {
  const auto* const offsets = array.GetValues<From>(1);
  const int64_t size = offsets[array.length] - offsets[0];
  if (!std::in_range<To>(size)) throw Error("the strings of one batch are over 2 GB");
  Buffer<To> converted;
  std::transform(offsets, offsets + array.length + 1, converted.extend(array.length + 1),
                 [first = offsets[0]](From offset) { return static_cast<To>(offset - first); });
  const auto& bytes = array.buffers[2];
  // What follows is the strings' slack, which spares the writers a copy.
  const int64_t kept =
      offsets[0] == 0 ? 0 : std::min<int64_t>(size + kSlack, bytes->size() - offsets[0]);
  return arrow::MakeArray(arrow::ArrayData::Make(
      type, array.length,
      {validity_from_start(array), converted.finish(),
       offsets[0] == 0 ? bytes : arrow::SliceBuffer(bytes, offsets[0], kept)},
      array.null_count));
}

ArrayPtr without_views(const arrow::ArrayData& array) {
  const auto* const views = array.GetValues<arrow::BinaryViewType::c_type>(1);
  const uint8_t* const validity = array.MayHaveNulls() ? array.buffers[0]->data() : nullptr;
  const auto size_at = [&](int64_t i) {
    const bool is_valid =
        validity == nullptr || arrow::bit_util::GetBit(validity, array.offset + i);
    return views[i].size() & -int32_t{is_valid};
  };
  Buffer<int32_t> offsets;
  int32_t* const starts = offsets.extend(array.length + 1);
  int64_t size = *starts = 0;
  for (int64_t i = 0; i < array.length; ++i)
    starts[i + 1] = static_cast<int32_t>(size += size_at(i));
  if (!std::in_range<int32_t>(size)) throw Error("the strings of one batch are over 2 GB");

  Bytes text;
  char* const out = text.extend(size);
  for (int64_t i = 0; i < array.length; ++i) {
    const int32_t length = starts[i + 1] - starts[i];
    if (length <= arrow::BinaryViewType::kInlineSize) {
      std::memcpy(out + starts[i], views[i].inline_data(), arrow::BinaryViewType::kInlineSize);
      continue;
    }
    const arrow::Buffer& bytes = *array.buffers[2 + views[i].ref.buffer_index];
    const char* const from = bytes.data_as<char>() + views[i].ref.offset;
    if (int64_t{views[i].ref.offset} + 64 <= bytes.size()) {
      copy_with_slack(out + starts[i], from, length);
    } else {
      std::memcpy(out + starts[i], from, length);
    }
  }
  return arrow::MakeArray(arrow::ArrayData::Make(
      with_plain_forms(array.type), array.length,
      {validity_from_start(array), offsets.finish(), text.finish()}, array.null_count));
}

}  // namespace

ArrayPtr towards_string_form(ArrayPtr array, const TypePtr& type) {
  const TypePtr& own = array->type();
  if (array->length() == 0) return array;
  if (arrow::is_large_binary_like(own->id())) {
    return with_other_offsets<int64_t, int32_t>(*array->data(), with_plain_forms(own));
  }
  if (arrow::is_binary_view_like(own->id()) && with_plain_forms(own)->Equals(type)) {
    return without_views(*array->data());
  }
  if (arrow::is_large_binary_like(type->id()) && with_plain_forms(type)->Equals(own)) {
    return with_other_offsets<int32_t, int64_t>(*array->data(), type);
  }
  return array;
}

}  // namespace decant
