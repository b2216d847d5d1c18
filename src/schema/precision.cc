#include "schema/precision.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>

#include "core/buffer.h"
#include "core/check.h"
#include "schema/leaf_arrays.h"
#include "values/type_text.h"

namespace decant {
namespace {

using arrow::Type;

bool is_decimal(const arrow::DataType& type) { return arrow::is_decimal(type.id()); }

template <class Number>
void require_digits(const arrow::FixedSizeBinaryArray& values, const arrow::DecimalType& type) {
  Number limit = 1;
  for (int i = 0; i < type.precision(); ++i) limit *= 10;
  const Number lowest = -limit;
  for (int64_t i = 0; i < values.length(); ++i) {
    const auto value = load<Number>(values.raw_values() + i * sizeof(Number));
    if ((value < limit && value > lowest) || values.IsNull(i)) continue;
    throw Error("a value has more digits than " + type_text(type) + " allows",
                "--cast to a decimal with more digits");
  }
}

void require_digits_of(const ArrayPtr& decimals) {
  const auto& values = static_cast<const arrow::FixedSizeBinaryArray&>(*decimals);
  const auto& type = static_cast<const arrow::DecimalType&>(*decimals->type());
  switch (type.id()) {
    case Type::DECIMAL32: return require_digits<int32_t>(values, type);
    case Type::DECIMAL64: return require_digits<int64_t>(values, type);
    case Type::DECIMAL128: return require_digits<__int128>(values, type);
    default: return require_digits<arrow::BasicDecimal256>(values, type);
  }
}

bool has_decimals(const arrow::Schema& schema, int column) {
  return contains_type(*schema.field(column)->type(), is_decimal);
}

void require_in_column(const arrow::RecordBatch& batch, int column) {
  in_column(batch.column_name(column),
            [&] { for_each_leaf_array(batch.column(column), is_decimal, require_digits_of); });
}

}  // namespace

void require_precision(const arrow::RecordBatch& batch) {
  for (int i = 0; i < batch.num_columns(); ++i) {
    if (has_decimals(*batch.schema(), i)) require_in_column(batch, i);
  }
}

void require_carried_precision(const arrow::RecordBatch& batch, const arrow::Schema& stored) {
  for (int i = 0; i < batch.num_columns(); ++i) {
    if (has_decimals(*batch.schema(), i) && !has_decimals(stored, i)) require_in_column(batch, i);
  }
}

}  // namespace decant
