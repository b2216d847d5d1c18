#pragma once

#include <arrow/array/data.h>
#include <arrow/util/bitmap_reader.h>

#include <cstdint>

#include "core/buffer.h"

namespace decant {

/// Calls `visit(i)` for each slot that is not null. Scattered nulls cost no branch each.
template <class Visit>
void for_each_valid(const arrow::ArrayData& array, Visit visit) {
  const int64_t length = array.length;
  if (!array.MayHaveNulls()) {
    for (int64_t i = 0; i < length; ++i) visit(i);
    return;
  }
  arrow::internal::BitmapUInt64Reader words(array.buffers[0]->data(), array.offset, length);
  for (int64_t first = 0; first < length; first += 64) {
    for_each_bit(words.NextWord(), [&](size_t bit) { visit(first + static_cast<int64_t>(bit)); });
  }
}

}  // namespace decant
