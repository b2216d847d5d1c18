#include "schema/string_forms.h"

#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_run_reader.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/buffer.h"
#include "core/offsets.h"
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
  if constexpr (sizeof(To) == sizeof(int32_t)) check_offset(size);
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

/// `out` needs a Buffer's slack.
void copy_view(const arrow::ArrayData& array, const arrow::BinaryViewType::c_type& view,
               char* out) {
  if (view.is_inline()) {
    std::memcpy(out, view.inline_data(), arrow::BinaryViewType::kInlineSize);
    return;
  }
  const arrow::Buffer& bytes = *array.buffers[2 + view.ref.buffer_index];
  const char* const from = bytes.data_as<char>() + view.ref.offset;
  if (int64_t{view.ref.offset} + 64 <= bytes.size()) {
    copy_with_slack(out, from, view.size());
  } else {
    std::memcpy(out, from, view.size());
  }
}

ArrayPtr without_views(const arrow::ArrayData& array) {
  const auto* const views = array.GetValues<arrow::BinaryViewType::c_type>(1);
  // The views of nulls are not looked at, and in nested data most are.
  const auto for_each_run = [&](auto visit) {
    arrow::internal::VisitSetBitRunsVoid(array.GetValues<uint8_t>(0, 0), array.offset, array.length,
                                         visit);
  };
  Buffer<int32_t> offsets;
  int32_t* const starts = offsets.extend(array.length + 1);
  int64_t size = 0;
  int64_t filled = 0;
  for_each_run([&](int64_t first, int64_t count) {
    std::fill(starts + filled, starts + first, static_cast<int32_t>(size));
    for (filled = first; filled < first + count; ++filled) {
      starts[filled] = static_cast<int32_t>(size);
      size += views[filled].size();
    }
  });
  check_offset(size);
  std::fill(starts + filled, offsets.end(), static_cast<int32_t>(size));

  Bytes text;
  char* const out = text.extend(size);
  for_each_run([&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i) copy_view(array, views[i], out + starts[i]);
  });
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
