#pragma once

#include <arrow/array/data.h>

#include <cstddef>
#include <cstdint>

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
