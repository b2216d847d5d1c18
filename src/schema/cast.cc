#include "schema/cast.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <simdutf.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/check.h"
#include "core/strings.h"
#include "schema/carry.h"
#include "values/column_parser.h"
#include "values/print.h"
#include "values/type_text.h"

namespace decant {
namespace {

using arrow::Type;

ArrayPtr unchecked_cast(const ArrayPtr& array, const TypePtr& type) {
  return unwrap(arrow::compute::Cast(*array, type, arrow::compute::CastOptions::Unsafe()));
}

std::shared_ptr<arrow::DoubleArray> as_doubles(const ArrayPtr& array) {
  return std::static_pointer_cast<arrow::DoubleArray>(unchecked_cast(array, arrow::float64()));
}

[[noreturn]] void refuse(const ArrayPtr& array, int64_t index, const arrow::DataType& type, Fit fit,
                         std::string hint = {}) {
  const ArrayPtr value = recast(array->Slice(index, 1), carried_type(array->type(), holds_as_text));
  Problem problem = misfit_problem(type, fit, print_values(value, Style::kPlain)[0]);
  if (!hint.empty()) problem.hint = std::move(hint);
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

bool prints_as_base64(Type::type id) { return is_bytes(id) && id != Type::STRING; }

ArrayPtr cast_bytes(const ArrayPtr& array, const TypePtr& type, Fit fit) {
  try {
    return recast(array, type);
  } catch (const Error&) {  // Arrow does not say which value it was.
    const auto values =
        std::static_pointer_cast<arrow::BinaryArray>(recast(array, arrow::binary()));
    for (int64_t i = 0; i < values->length(); ++i) {
      if (values->IsNull(i)) continue;
      const std::string_view value = values->GetView(i);
      if (type->id() != Type::STRING) {
        if (std::ssize(value) == type->byte_width()) continue;
        refuse(array, i, *type, fit, "it has " + counted(std::ssize(value), "byte"));
      }
      if (simdutf::validate_utf8(value.data(), value.size())) continue;
      throw Error(Problem{.reason = "these bytes are not UTF-8, so they do not fit string",
                          .hint = "choose a type of bytes",
                          .row = i + 1,
                          .text = std::string(value.substr(0, 1024))});
    }
    throw;
  }
}

/// Whether no value of the one scalar type is a value of the other.
bool is_other_kind(Type::type from, Type::type to) {
  const auto kind = [](Type::type id) {
    if (arrow::is_numeric(id) || arrow::is_decimal(id)) return Type::DOUBLE;
    if (id == Type::DATE32) return Type::TIMESTAMP;
    return id == Type::TIME32 ? Type::TIME64 : id;
  };
  const auto is_scalar = [](Type::type id) {
    return arrow::is_primitive(id) || arrow::is_decimal(id);
  };
  return is_scalar(from) && is_scalar(to) && kind(from) != kind(to);
}

/// `from`, with strings and bytes inside it as `to` has them in the same places. Those convert by
/// their bytes, which the way through text would take for base64.
TypePtr with_bytes_as(const TypePtr& from, const TypePtr& to) {
  if (!to) return from;
  if (is_bytes(from->id()) && is_bytes(to->id())) return to;
  if (from->id() != to->id()) return from;
  return with_children(from, [&, next = 0](const TypePtr& child) mutable {
    const int i = next++;
    if (to->id() != Type::STRUCT) {
      return with_bytes_as(child,
                           (to->id() == Type::MAP ? to->field(0)->type() : to)->field(i)->type());
    }
    const auto same =
        static_cast<const arrow::StructType&>(*to).GetFieldByName(from->field(i)->name());
    return with_bytes_as(child, same ? same->type() : nullptr);
  });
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
  if (is_bytes(from) && is_bytes(to)) return cast_bytes(array, type, fit);
  if (is_uuid(*array->type()) && prints_as_base64(to))
    return cast_bytes(storage_of(array), type, fit);
  if (const TypePtr nearer = with_bytes_as(array->type(), type); !nearer->Equals(array->type())) {
    return cast_plain(recast(array, nearer), type, fit, rules);
  }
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
  const bool is_base64 = prints_as_base64(to) || (prints_as_base64(from) && !is_json(*type));
  const bool is_flag = fit == Fit::kRounded && to == Type::BOOL;  // From 0 and 1.
  if (is_base64 || (is_other_kind(from, to) && !is_flag) ||
      (fit == Fit::kExact && !survives_text(*array->type(), *type))) {
    return only_nulls(array, type);
  }
  const ArrayPtr text =
      is_text ? array : print_strings(array, is_json(*type) ? Style::kJson : Style::kPlain);
  const ArrayPtr parsed = parse_strings(static_cast<const arrow::StringArray&>(*text),
                                        declared_plan(type, is_text ? rules : TextRules{}, fit));
  return fit == Fit::kExact ? without_new_nulls(array, parsed) : parsed;
}

/// The types of what a nested type holds, apart from a map's keys.
arrow::FieldVector contents(const arrow::DataType& type) {
  return type.id() == Type::MAP ? arrow::FieldVector{type.field(0)->type()->field(1)}
                                : type.fields();
}

}  // namespace

bool survives_text(const arrow::DataType& from, const arrow::DataType& to) {
  if (from.Equals(to) || from.id() == Type::NA || is_json(from) || is_json(to)) return true;
  // JSON text says itself what its values are, and a string takes any.
  if (from.id() == Type::STRING && to.num_fields() > 0 && !arrow::is_union(to.id())) return true;
  if (from.num_fields() > 0 && to.id() == Type::STRING) return true;
  if (from.id() == Type::STRUCT && to.id() == Type::STRUCT) {
    return std::ranges::all_of(from.fields(), [&](const auto& field) {
      const auto same = static_cast<const arrow::StructType&>(to).GetFieldByName(field->name());
      return std::ranges::all_of(
          same ? arrow::FieldVector{same} : to.fields(),
          [&](const auto& other) { return survives_text(*field->type(), *other->type()); });
    });
  }
  const bool opens_from = from.num_fields() > 0 && !arrow::is_union(to.id());
  if (to.num_fields() > 0) {
    return std::ranges::all_of(contents(to), [&](const auto& other) {
      if (!opens_from) return survives_text(from, *other->type());
      return std::ranges::all_of(contents(from), [&](const auto& field) {
        return survives_text(*field->type(), *other->type());
      });
    });
  }
  if (opens_from) return true;  // No scalar reads it.
  if (prints_as_base64(from.id()) != prints_as_base64(to.id())) return false;
  return !arrow::is_floating(from.id()) || !arrow::is_numeric(to.id());
}

ArrayPtr only_nulls(const ArrayPtr& array, const TypePtr& type) {
  const bool is_count = (counts_ticks(array->type_id()) && arrow::is_integer(type->id())) ||
                        (arrow::is_integer(array->type_id()) && counts_ticks(type->id()));
  for (int64_t i = 0; i < array->length(); ++i) {
    if (array->IsNull(i)) continue;
    refuse(array, i, *type, Fit::kExact,
           "the column is " + type_text(*array->type()) +
               (is_count ? "; --cast to this type keeps the bare count"
                         : ", so choose a type of that kind"));
  }
  return unwrap(arrow::MakeArrayOfNull(type, array->length()));
}

ArrayPtr without_new_nulls(const ArrayPtr& array, ArrayPtr parsed) {
  if (is_json(*array->type()) ||
      parsed->ComputeLogicalNullCount() == array->ComputeLogicalNullCount()) {
    return parsed;
  }
  for (int64_t i = 0; i < array->length(); ++i) {
    if (array->IsNull(i) || parsed->IsValid(i)) continue;
    refuse(array, i, *parsed->type(), Fit::kExact, "--cast to this type makes it a null");
  }
  return parsed;
}

ArrayPtr cast_values(const ArrayPtr& array, const TypePtr& type, Fit fit, const TextRules& rules) {
  if (array->type()->Equals(type)) return array;
  const ArrayPtr plain = recast(array, carried_type(array->type(), holds_as_text));
  return recast(cast_plain(plain, carried_type(type, holds_as_text), fit, rules), type);
}

}  // namespace decant
