#include "schema/cast.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>

#include <cmath>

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

/// By value: a float's shortest text is only near it, and would read as another integer or double.
ArrayPtr cast_floats(const ArrayPtr& array, const TypePtr& type, Fit fit) {
  const auto as_doubles = [](const ArrayPtr& values) {
    return std::static_pointer_cast<arrow::DoubleArray>(unchecked_cast(values, arrow::float64()));
  };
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
      Problem problem =
          misfit_problem(*type, fit, print_values(array->Slice(i, 1), Style::kPlain)[0]);
      problem.row = i + 1;
      throw Error(std::move(problem));
    }
  }
  return result;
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
