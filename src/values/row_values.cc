#include "values/row_values.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "decant/error.h"

namespace decant {
namespace {

constexpr const char* kReason = "a row has over 16 million values, with the nulls in its lists";

int64_t count_values(const arrow::ArrayDataVector& arrays, int64_t first, int64_t end) {
  int64_t count = 0;
  for (const auto& array : arrays) {
    count += end - first;
    if (array->child_data.empty() || first == end) continue;
    if (arrow::is_list_like(array->type->id())) {
      const auto* const offsets = array->GetValues<int32_t>(1);
      count += count_values(array->child_data, offsets[first], offsets[end]);
    } else {
      count += count_values(array->child_data, array->offset + first, array->offset + end);
    }
  }
  return count;
}

}  // namespace

void refuse_row_values() { throw Error(kReason); }

void require_few_row_values(const arrow::RecordBatch& batch) {
  if (count_values(batch.column_data(), 0, batch.num_rows()) <= kMostRowValues) return;
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    if (count_values(batch.column_data(), row, row + 1) <= kMostRowValues) continue;
    throw Error(Problem{.reason = kReason, .row = row + 1});
  }
}

}  // namespace decant
