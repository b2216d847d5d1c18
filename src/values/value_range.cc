#include "values/value_range.h"

#include <arrow/array.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>

#include "values/scatter.h"
#include "values/valid_slots.h"

namespace decant {
namespace {

using arrow::Type;

template <class Value>
auto numbers_of(const arrow::Array& array) {
  return [values = array.data()->GetValues<Value>(1)](int64_t i) { return values[i]; };
}

template <class Concrete>
auto views_of(const arrow::Array& array) {
  return [&own = static_cast<const Concrete&>(array)](int64_t i) { return own.GetView(i); };
}

template <class Decimal>
auto decimals_of(const arrow::Array& array) {
  return [&own = static_cast<const arrow::FixedSizeBinaryArray&>(array)](int64_t i) {
    return Decimal(own.GetValue(i));
  };
}

/// Calls `visit(of)`, where `of(array)(i)` compares as the values do. False if they have no order.
template <class Visit>
bool with_order(const arrow::DataType& type, Visit visit) {
  const auto by = [&](auto of) { return visit(of), true; };
  switch (type.id()) {
    case Type::BOOL: return by(views_of<arrow::BooleanArray>);
    case Type::STRING:
    case Type::BINARY: return by(views_of<arrow::BinaryArray>);
    case Type::FIXED_SIZE_BINARY: return by(views_of<arrow::FixedSizeBinaryArray>);
    case Type::DECIMAL128: return by(decimals_of<arrow::Decimal128>);
    case Type::DECIMAL256: return by(decimals_of<arrow::Decimal256>);
    case Type::HALF_FLOAT: return by(numbers_of<arrow::util::Float16>);
    case Type::FLOAT: return by(numbers_of<float>);
    case Type::DOUBLE: return by(numbers_of<double>);
    case Type::UINT8: return by(numbers_of<uint8_t>);
    case Type::UINT16: return by(numbers_of<uint16_t>);
    case Type::UINT32: return by(numbers_of<uint32_t>);
    case Type::UINT64: return by(numbers_of<uint64_t>);
    case Type::INT8: return by(numbers_of<int8_t>);
    case Type::INT16: return by(numbers_of<int16_t>);
    case Type::INT32:
    case Type::DATE32:
    case Type::TIME32:
    case Type::DECIMAL32: return by(numbers_of<int32_t>);
    case Type::INT64:
    case Type::DATE64:
    case Type::TIME64:
    case Type::TIMESTAMP:
    case Type::DURATION:
    case Type::DECIMAL64: return by(numbers_of<int64_t>);
    default: return false;
  }
}

/// JSON's text is not in the order of its values.
ArrayPtr ordered_form(const ArrayPtr& values) {
  return is_json(*values->type()) ? values : storage_of(values);
}

bool is_less(const ArrayPtr& a, const ArrayPtr& b) {
  bool result = false;
  with_order(*ordered_form(a)->type(),
             [&](auto of) { result = of(*ordered_form(a))(0) < of(*ordered_form(b))(0); });
  return result;
}

}  // namespace

void ValueRange::add_values(const ArrayPtr& values) {
  const ArrayPtr array = ordered_form(values);
  int32_t least = -1;
  int32_t greatest = -1;
  const bool has_order = with_order(*array->type(), [&](auto of) {
    const auto value_at = of(*array);
    decltype(value_at(0)) min{};
    decltype(min) max{};
    for_each_valid(*array->data(), [&](int64_t i) {
      const auto value = value_at(i);
      if (value != value) return;  // NOLINT(misc-redundant-expression): NaN.
      if (least < 0 || value < min) min = value, least = static_cast<int32_t>(i);
      if (greatest < 0 || max < value) max = value, greatest = static_cast<int32_t>(i);
    });
  });
  if (!has_order) return add_unknown();
  if (least >= 0) add({pick(values, {&least, 1})}, {pick(values, {&greatest, 1})});
}

void ValueRange::add(const End& min, const End& max) {
  if (!is_known_) return;
  const ArrayPtr& sample = min_.value ? min_.value : min.value;
  if (!sample->type()->Equals(min.value->type()) ||
      !with_order(*ordered_form(sample)->type(), [](auto) {})) {
    return add_unknown();
  }
  // A value says more than a bound that equals it.
  if (!min_.value ||
      (min.is_exact ? !is_less(min_.value, min.value) : is_less(min.value, min_.value)))
    min_ = min;
  if (!max_.value ||
      (max.is_exact ? !is_less(max.value, max_.value) : is_less(max_.value, max.value)))
    max_ = max;
}

void ValueRange::add(const ValueRange& other) {
  if (!other.is_known_) return add_unknown();
  if (other.min_.value) add(other.min_, other.max_);
}

}  // namespace decant
