#pragma once

#include <arrow/array/data.h>

#include <cstddef>
#include <cstdint>

#include "core/buffer.h"

namespace decant {

/// Some values of an array, in ascending order. Writers go down nested arrays with these, so what
/// lies under a null is never looked at, and a sparse column costs only what it holds.
struct Selection {
  const arrow::ArrayData* array;
  int64_t offset;            ///< Into its buffers: the array's own, and its parents'.
  const int32_t* positions;  ///< From that offset. Null means 0, 1, 2 and so on.
  size_t count;

  static Selection of(const arrow::ArrayData& array, int64_t first, int64_t count) {
    return {&array, array.offset + first, nullptr, static_cast<size_t>(count)};
  }

  [[nodiscard]] int64_t operator[](size_t i) const {
    return offset + (positions == nullptr ? static_cast<int64_t>(i) : positions[i]);
  }

  /// The same rows of a struct's field, or of a sparse union's member.
  [[nodiscard]] Selection child(size_t index) const {
    const arrow::ArrayData& inner = *array->child_data[index];
    return {&inner, offset + inner.offset, positions, count};
  }

  /// The items of these lists or maps, of which there is at least one. `storage` may hold their
  /// positions.
  [[nodiscard]] Selection items(Buffer<int32_t>& storage) const {
    const auto* const offsets = array->GetValues<int32_t>(1, 0);
    const arrow::ArrayData& inner = *array->child_data[0];
    const int32_t first = offsets[(*this)[0]];
    int64_t total = 0;
    for_each([&](size_t /*i*/, int64_t at) { total += offsets[at + 1] - offsets[at]; });
    if (total == offsets[(*this)[count - 1] + 1] - first) return of(inner, first, total);

    // The lists in between are null, and yet not empty.
    int32_t* next = storage.reset(total);
    for_each([&](size_t /*i*/, int64_t at) {
      for (int32_t item = offsets[at]; item < offsets[at + 1]; ++item) *next++ = item;
    });
    return {&inner, inner.offset, storage.data(), storage.size()};
  }

  /// Calls `visit(i, (*this)[i])` for each value.
  template <class Visit>
  void for_each(Visit visit) const {
    const auto [unused, first, at, size] = *this;
    if (at == nullptr) {
      for (size_t i = 0; i < size; ++i) visit(i, first + static_cast<int64_t>(i));
    } else {
      for (size_t i = 0; i < size; ++i) visit(i, first + at[i]);
    }
  }
};

}  // namespace decant
