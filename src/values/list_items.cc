#include "values/list_items.h"

#include <arrow/array/array_nested.h>

#include "core/check.h"

namespace decant {
namespace {

template <class Concrete>
ArrayPtr items_of(const arrow::Array& array) {
  const auto& lists = static_cast<const Concrete&>(array);
  for (int64_t i = 0; i < lists.length(); ++i) {
    if (lists.IsValid(i) && lists.value_length(i) > 0) return unwrap(lists.Flatten());
  }
  // Arrow would build the empty array anew, which it cannot do for extension types.
  return lists.values()->Slice(0, 0);
}

}  // namespace

ArrayPtr list_items(const ArrayPtr& lists) {
  switch (lists->type_id()) {
    case arrow::Type::LARGE_LIST: return items_of<arrow::LargeListArray>(*lists);
    case arrow::Type::LIST_VIEW: return items_of<arrow::ListViewArray>(*lists);
    case arrow::Type::LARGE_LIST_VIEW: return items_of<arrow::LargeListViewArray>(*lists);
    case arrow::Type::FIXED_SIZE_LIST: return items_of<arrow::FixedSizeListArray>(*lists);
    default: return items_of<arrow::ListArray>(*lists);
  }
}

}  // namespace decant
