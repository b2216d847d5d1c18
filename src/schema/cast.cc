#include "schema/cast.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>

#include <cmath>
#include <limits>

#include "core/check.h"
#include "schema/carry.h"
#include "values/column_parser.h"
#include "values/print.h"

namespace decant {
namespace {

using arrow::Type;

ArrayPtr unchecked_cast(const ArrayPtr& array, const TypePtr& type) {
  return unwrap(arrow::compute::Cast(*array, type, arrow::compute::CastOptions::Unsafe()));
}

std::shared_ptr<arrow::DoubleArray> as_doubles(const ArrayPtr& array) {
  return std::static_pointer_cast<arrow::DoubleArray>(unchecked_cast(array, arrow::float64()));
}

[[noreturn]] void refuse(const ArrayPtr& array, int64_t index, const arrow::DataType& type,
                         Fit fit) {
  Problem problem =
      misfit_problem(type, fit, print_values(array->Slice(index, 1), Style::kPlain)[0]);
  problem.row = index + 1;
  throw Error(std::move(problem));
}

/// By value: a float's shortest text is only near it, and would read as another integer or double.
ArrayPtr cast_floats(const ArrayPtr& array, const TypePtr& type, Fit fit) {
  const auto values = as_doubles(array);
  const bool to_integer = arrow::is_integer(type->id());
  const double limit = std::ldexp(1, value_bits(*type));
  Buffer<double> rounded;
  rounded.fill(values->offset(), 0);
  for (int64_t i = 0; i < values->length(); ++i) {
    rounded.push(to_integer ? std::round(values->Value(i)) : values->Value(i));
  }
  auto data = values->data()->Copy();
  data->buffers[1] = rounded.finish();
  const arrow::DoubleArray wanted(data);

  ArrayPtr result = unchecked_cast(arrow::MakeArray(data), type);
  const auto back = as_doubles(result);
  for (int64_t i = 0; i < values->length(); ++i) {
    const double value = values->Value(i);
    if (values->IsNull(i) || (!to_integer && std::isnan(value))) continue;

    const bool in_range = to_integer ? back->Value(i) == wanted.Value(i) && wanted.Value(i) < limit
                                     : std::isinf(back->Value(i)) == std::isinf(value);
    if (!in_range || (fit == Fit::kExact && back->Value(i) != value)) {
      refuse(array, i, *type, fit);
    }
  }
  return result;
}

/// By value too: a float that prints as 123456790 is 123456792.
ArrayPtr integers_as_floats(const ArrayPtr& array, const TypePtr& type) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  ArrayPtr result = unchecked_cast(array, type);
  const auto back = as_doubles(result);
  const bool is_signed = arrow::is_signed_integer(array->type_id());
  const DataPtr wide = unchecked_cast(array, is_signed ? arrow::int64() : arrow::uint64())->data();
  for (int64_t i = 0; i < array->length(); ++i) {
    const long double value = is_signed ? static_cast<long double>(wide->GetValues<int64_t>(1)[i])
                                        : static_cast<long double>(wide->GetValues<uint64_t>(1)[i]);
    if (value != back->Value(i) && array->IsValid(i)) refuse(array, i, *type, Fit::kExact);
  }
  return result;
}

/// Where Arrow's checked cast changes no value. If it fails, the slower way finds which one.
bool casts_directly(const arrow::DataType& from, const arrow::DataType& to) {
  if (from.id() == Type::TIMESTAMP && to.id() == Type::TIMESTAMP) {
    return static_cast<const arrow::TimestampType&>(from).timezone().empty() ==
           static_cast<const arrow::TimestampType&>(to).timezone().empty();
  }
  if (from.id() == Type::FLOAT) return to.id() == Type::DOUBLE;
  return arrow::is_integer(from.id()) && (arrow::is_integer(to.id()) || to.id() == Type::DOUBLE);
}

bool counts_ticks(Type::type id) { return arrow::is_temporal(id) || id == Type::DURATION; }

TypePtr ticks_type(const arrow::DataType& type) {
  return type.byte_width() == 4 ? arrow::int32() : arrow::int64();
}

bool is_bytes(Type::type id) {
  return id == Type::STRING || id == Type::BINARY || id == Type::FIXED_SIZE_BINARY;
}

/// Both types are ones that text formats hold.
ArrayPtr cast_plain(const ArrayPtr& array, const TypePtr& type, Fit fit, const TextRules& rules) {
  if (array->type()->Equals(type)) return array;
  const Type::type from = array->type_id();
  const Type::type to = type->id();
  if (casts_directly(*array->type(), *type)) {
    if (auto result = arrow::compute::Cast(*array, type); result.ok()) return *result;
  }
  if (arrow::is_integer(from) && (to == Type::FLOAT || to == Type::DOUBLE) && fit == Fit::kExact) {
    return integers_as_floats(array, type);
  }
  if (arrow::is_floating(from) && arrow::is_numeric(to)) return cast_floats(array, type, fit);
  if (is_json(*array->type()) && to == Type::STRING) return storage_of(array);
  if (is_bytes(from) && is_bytes(to)) return recast(array, type);
  if (fit == Fit::kRounded) {
    if (from == Type::BOOL && arrow::is_numeric(to)) return recast(array, type);
    if (counts_ticks(from) && arrow::is_integer(to)) {
      return cast_plain(retyped(*array, ticks_type(*array->type())), type, fit, rules);
    }
    if (arrow::is_integer(from) && counts_ticks(to)) {
      ArrayPtr ticks = retyped(*cast_plain(array, ticks_type(*type), fit, rules), type);
      check(ticks->ValidateFull());
      return ticks;
    }
  }
  const bool is_text = from == Type::STRING;
  const ArrayPtr text =
      is_text ? array : print_strings(array, is_json(*type) ? Style::kJson : Style::kPlain);
  return parse_strings(static_cast<const arrow::StringArray&>(*text),
                       declared_plan(type, is_text ? rules : TextRules{}, fit));
}

}  // namespace

ArrayPtr cast_values(const ArrayPtr& array, const TypePtr& type, Fit fit, const TextRules& rules) {
  if (array->type()->Equals(type)) return array;
  const ArrayPtr plain = recast(array, carried_type(array->type(), holds_as_text));
  return recast(cast_plain(plain, carried_type(type, holds_as_text), fit, rules), type);
}

}  // namespace decant
