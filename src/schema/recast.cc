#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "core/buffer.h"
#include "core/check.h"
#include "schema/carry.h"
#include "schema/string_forms.h"
#include "values/coded.h"
#include "values/column_parser.h"
#include "values/list_items.h"
#include "values/print.h"
#include "values/type_text.h"

namespace decant {
namespace {

using arrow::ArrayData;
using arrow::Type;

template <class Concrete>
const Concrete& as(const ArrayPtr& array) {
  return static_cast<const Concrete&>(*array);
}

ArrayPtr make_array(const TypePtr& type, int64_t length, arrow::BufferVector buffers,
                    const arrow::ArrayVector& children = {}) {
  auto data = ArrayData::Make(type, length, std::move(buffers));
  for (const ArrayPtr& child : children) data->child_data.push_back(child->data());
  return arrow::MakeArray(data);
}

/// Positions to take from an array.
class Picks {
 public:
  void add(std::optional<int64_t> position) {
    positions_.push(position.value_or(0));
    validity_.append(position ? 1 : 0, 1);
  }
  ArrayPtr finish() {
    const int64_t length = validity_.size();
    return make_array(arrow::int64(), length, {validity_.finish(), positions_.finish()});
  }

 private:
  Buffer<int64_t> positions_;
  BitmapBuilder validity_;
};

ArrayPtr from_runs(const arrow::RunEndEncodedArray& array, const TypePtr& type) {
  const ArrayPtr ends = unwrap(arrow::compute::Cast(
      *unwrap(array.LogicalRunEnds(arrow::default_memory_pool())), arrow::int64()));
  Picks picks;
  for (int64_t run = 0, i = 0; i < array.length(); ++i) {
    if (i == as<arrow::Int64Array>(ends).Value(run)) ++run;
    picks.add(run);
  }
  return take_as(array.LogicalValues(), picks.finish(), type);
}

ArrayPtr to_runs(const ArrayPtr& array, const TypePtr& type) {
  const auto identical = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  Picks ends;
  Picks lasts;
  for (int64_t i = 1; i <= array->length(); ++i) {
    if (i < array->length() && array->RangeEquals(*array, i - 1, i, i, identical)) continue;
    ends.add(i);
    lasts.add(i - 1);
  }
  return unwrap(arrow::RunEndEncodedArray::Make(
      type, array->length(), recast(ends.finish(), type->field(0)->type()),
      take_as(array, lasts.finish(), type->field(1)->type())));
}

ArrayPtr to_dictionary(ArrayPtr array, const TypePtr& type) {
  const auto& wanted = static_cast<const arrow::DictionaryType&>(*type);
  if (array->type_id() != Type::DICTIONARY) {
    array = unwrap(arrow::compute::DictionaryEncode(array)).make_array();
  }
  const auto& encoded = as<arrow::DictionaryArray>(array);
  ArrayPtr indices;
  try {
    indices = recast(encoded.indices(), wanted.index_type());
  } catch (const Error&) {
    throw Error("there are more different values than " + type_text(*type) + " can number",
                "--cast gives the column the type of its values, or a wider dictionary");
  }
  return std::make_shared<arrow::DictionaryArray>(
      type, indices, recast(encoded.dictionary(), wanted.value_type()));
}

struct Lists {
  std::vector<int64_t> lengths;  // 0 for a null.
  ArrayPtr values;
};

template <class Concrete>
Lists flatten(const ArrayPtr& array) {
  Lists lists{.values = list_items(array)};
  for (int64_t i = 0; i < array->length(); ++i) {
    lists.lengths.push_back(array->IsValid(i) ? as<Concrete>(array).value_length(i) : 0);
  }
  return lists;
}

Lists flatten_lists(const ArrayPtr& array) {
  switch (array->type_id()) {
    case Type::LARGE_LIST: return flatten<arrow::LargeListArray>(array);
    case Type::LIST_VIEW: return flatten<arrow::ListViewArray>(array);
    case Type::LARGE_LIST_VIEW: return flatten<arrow::LargeListViewArray>(array);
    case Type::FIXED_SIZE_LIST: return flatten<arrow::FixedSizeListArray>(array);
    default: return flatten<arrow::ListArray>(array);
  }
}

template <class Offset>
ArrayPtr to_offset_lists(const ArrayPtr& array, const Lists& lists, const TypePtr& type) {
  if (!std::in_range<Offset>(lists.values->length())) throw Error("a list is too long");
  Buffer<Offset> offsets;
  Buffer<Offset> sizes;
  offsets.push(0);
  for (const int64_t length : lists.lengths) {
    sizes.push(static_cast<Offset>(length));
    offsets.push(offsets.back() + sizes.back());
  }
  arrow::BufferVector buffers{validity_from_start(*array->data()), offsets.finish()};
  if (arrow::is_list_view(type->id())) buffers.push_back(sizes.finish());
  const ArrayPtr values = recast(lists.values, type->field(0)->type());
  // Arrow aborts on a map unless these null counts are known to be 0.
  if (type->id() == Type::MAP &&
      values->null_count() + values->data()->child_data[0]->GetNullCount() > 0) {
    throw Error("a map's key is null");
  }
  return make_array(type, array->length(), buffers, {values});
}

ArrayPtr to_lists(const ArrayPtr& array, const TypePtr& type) {
  const Lists lists = flatten_lists(array);
  if (type->id() == Type::LARGE_LIST || type->id() == Type::LARGE_LIST_VIEW) {
    return to_offset_lists<int64_t>(array, lists, type);
  }
  if (type->id() != Type::FIXED_SIZE_LIST) return to_offset_lists<int32_t>(array, lists, type);

  const int64_t size = static_cast<const arrow::FixedSizeListType&>(*type).list_size();
  Picks picks;
  for (int64_t i = 0, next = 0; i < array->length(); ++i) {
    if (array->IsValid(i) && lists.lengths[i] != size) {
      throw Error("a list's length does not fit " + type_text(*type));
    }
    for (int64_t j = 0; j < size; ++j) {
      picks.add(array->IsValid(i) ? std::optional(next++) : std::nullopt);
    }
  }
  return make_array(type, array->length(), {validity_from_start(*array->data())},
                    {take_as(lists.values, picks.finish(), type->field(0)->type())});
}

arrow::ArrayVector recast_fields(const arrow::StructArray& array, const arrow::DataType& type) {
  arrow::ArrayVector fields;
  for (int i = 0; i < type.num_fields(); ++i) {
    // What lies under a null struct is no value, and must not be refused as one.
    const Type::type id = array.field(i)->type()->storage_id();
    const bool has_validity = id != Type::NA && id != Type::RUN_END_ENCODED && !arrow::is_union(id);
    const ArrayPtr field = has_validity ? unwrap(array.GetFlattenedField(i)) : array.field(i);
    fields.push_back(recast(field, type.field(i)->type()));
  }
  return fields;
}

/// A struct with one member set, or null.
ArrayPtr from_union(const ArrayPtr& array, const TypePtr& type) {
  const auto& members = as<arrow::UnionArray>(array);
  const bool dense = array->type_id() == Type::DENSE_UNION;
  arrow::ArrayVector fields;
  for (int member = 0; member < members.num_fields(); ++member) {
    Picks picks;
    for (int64_t i = 0; i < array->length(); ++i) {
      const int64_t position = dense ? as<arrow::DenseUnionArray>(array).value_offset(i) : i;
      picks.add(members.child_id(i) == member ? std::optional(position) : std::nullopt);
    }
    fields.push_back(take_as(members.field(member), picks.finish(), type->field(member)->type()));
  }
  BitmapBuilder validity;
  for (int64_t i = 0; i < array->length(); ++i) {
    validity.append(fields[members.child_id(i)]->IsValid(i) ? 1 : 0, 1);
  }
  return make_array(arrow::struct_(type->fields()), array->length(), {validity.finish()}, fields);
}

ArrayPtr to_union(const arrow::StructArray& array, const TypePtr& type) {
  const auto& all_codes = static_cast<const arrow::UnionType&>(*type).type_codes();
  const arrow::ArrayVector members = recast_fields(array, *type);
  Buffer<int8_t> codes;
  Buffer<int32_t> offsets;
  for (int32_t i = 0; i < array.length(); ++i) {
    std::optional<int8_t> code;
    for (int member = 0; member < type->num_fields() && array.IsValid(i); ++member) {
      if (array.field(member)->IsNull(i) || members[member]->IsNull(i)) continue;
      if (code) throw Error("a union's value has more than one member");
      code = all_codes[member];
    }
    codes.push(code.value_or(all_codes.at(0)));
    offsets.push(i);
  }
  arrow::BufferVector buffers{nullptr, codes.finish()};
  if (type->id() == Type::DENSE_UNION) buffers.push_back(offsets.finish());
  return make_array(type, array.length(), buffers, members);
}

/// An interval's struct, before its integers are carried any further.
TypePtr parts_of(const TypePtr& interval) { return carried_type(interval, holds_as_text); }

/// An interval is its struct's integers, side by side.
ArrayPtr from_interval(const ArrayPtr& array, const TypePtr& type) {
  const int64_t width = array->type()->byte_width();
  const char* from = array->data()->GetValues<char>(1, array->offset() * width);
  arrow::ArrayVector fields;
  for (const auto& field : type->fields()) {
    const size_t size = field->type()->byte_width();
    Bytes values;
    for (int64_t i = 0; i < array->length(); ++i) values.append({from + i * width, size});
    fields.push_back(make_array(field->type(), array->length(), {nullptr, values.finish()}));
    from += size;
  }
  return make_array(type, array->length(), {validity_from_start(*array->data())}, fields);
}

ArrayPtr to_interval(const arrow::StructArray& array, const TypePtr& type) {
  Bytes values;
  for (int64_t i = 0; i < array.length(); ++i) {
    for (const ArrayPtr& field : array.fields()) {
      if (array.IsValid(i) && field->IsNull(i)) throw Error("a part of an interval is missing");
      const int64_t size = field->type()->byte_width();
      values.append({field->data()->GetValues<char>(1, (field->offset() + i) * size),
                     static_cast<size_t>(size)});
    }
  }
  return make_array(type, array.length(), {validity_from_start(*array.data()), values.finish()});
}

ArrayPtr from_struct(const arrow::StructArray& array, const TypePtr& type) {
  if (arrow::is_union(type->id())) return to_union(array, type);
  if (arrow::is_interval(type->id())) {
    const ArrayPtr parts = from_struct(array, parts_of(type));
    return to_interval(as<arrow::StructArray>(parts), type);
  }
  return make_array(type, array.length(), {validity_from_start(*array.data())},
                    recast_fields(array, *type));
}

bool is_composite(Type::type id) { return arrow::is_nested(id) || arrow::is_interval(id); }

ArrayPtr recast_scalars(ArrayPtr array, const TypePtr& type) {
  // The usual case is spared the milliseconds that Arrow takes to set up its casts.
  if (arrow::is_base_binary_like(array->type_id()) ||
      arrow::is_binary_view_like(array->type_id())) {
    array = towards_string_form(std::move(array), type);
    if (array->type()->Equals(type)) return array;
  }
  // Arrow casts a time only to and from the integer of its own width.
  if ((array->type_id() == Type::TIME32 && type->id() == Type::INT64) ||
      (array->type_id() == Type::INT64 && type->id() == Type::TIME32)) {
    array = recast_scalars(array, arrow::int32());
  }
  auto result = arrow::compute::Cast(*array, type);
  if (!result.ok()) {
    throw Error("a value would change as " + type_text(*type) + ": " + result.status().message(),
                "--cast chooses another type");
  }
  return *result;
}

}  // namespace

ArrayPtr take_as(ArrayPtr values, const ArrayPtr& positions, const TypePtr& type) {
  const bool has_no_kernel = contains_type(*values->type(), [](const arrow::DataType& inner) {
    return arrow::is_binary_view_like(inner.id()) || inner.id() == Type::RUN_END_ENCODED;
  });
  if (has_no_kernel) values = recast(values, carried_type(values->type(), holds_as_text));
  return recast(unwrap(arrow::compute::Take(*values, *positions)), type);
}

ArrayPtr recast(const ArrayPtr& array, const TypePtr& type) {
  if (array->type()->Equals(type)) return array;
  const Type::type from = array->type_id();
  const Type::type to = type->id();

  if (from == Type::EXTENSION) return recast(storage_of(array), type);
  if (to == Type::EXTENSION) {
    const auto& storage = static_cast<const arrow::ExtensionType&>(*type).storage_type();
    return retyped(*recast(array, storage), type);
  }
  if (from == Type::RUN_END_ENCODED) return from_runs(as<arrow::RunEndEncodedArray>(array), type);
  if (to == Type::DICTIONARY) return to_dictionary(array, type);
  if (from == Type::DICTIONARY) {
    const auto& encoded = as<arrow::DictionaryArray>(array);
    return take_as(encoded.dictionary(), encoded.indices(), type);
  }
  if (to == Type::RUN_END_ENCODED) return to_runs(array, type);
  if (to == Type::NA && array->null_count() == array->length()) {
    return std::make_shared<arrow::NullArray>(array->length());
  }

  if (to == Type::STRING && (is_composite(from) || arrow::is_decimal(from))) {
    return print_strings(recast(array, carried_type(array->type(), holds_as_text)), Style::kJson);
  }
  if (from == Type::STRING && (is_composite(to) || arrow::is_decimal(to))) {
    const ColumnPlan plan = declared_plan(carried_type(type, holds_as_text), {}, Fit::kExact);
    return recast(parse_strings(as<arrow::StringArray>(array), plan), type);
  }
  if (from == Type::STRUCT ? !is_composite(to) : arrow::is_list_like(from) && to == Type::STRUCT) {
    throw Error(type_text(*array->type()) + " cannot become " + type_text(*type));
  }
  if (from == Type::STRUCT) return from_struct(as<arrow::StructArray>(array), type);
  if (arrow::is_union(from)) return recast(from_union(array, type), type);
  if (arrow::is_interval(from)) return recast(from_interval(array, parts_of(array->type())), type);
  if (arrow::is_nested(from)) return to_lists(array, type);
  return recast_scalars(array, type);
}

BatchPtr recast(const arrow::RecordBatch& batch, const SchemaPtr& schema, Codes kept) {
  arrow::ArrayDataVector columns = batch.column_data();
  for (int i = 0; i < schema->num_fields(); ++i) {
    const arrow::Field& field = *schema->field(i);
    if (is_coded(*columns[i])) {
      const bool keeps = kept == Codes::kAll ||
                         (kept == Codes::kOfStrings && arrow::is_binary_like(field.type()->id()));
      if (keeps && columns[i]->dictionary->type->Equals(field.type())) continue;
      columns[i] = in_column(field.name(), [&] { return decoded(*columns[i]); });
    }
    if (columns[i]->type->Equals(field.type())) continue;
    columns[i] = in_column(field.name(), [&] {
                   return recast(arrow::MakeArray(columns[i]), field.type());
                 })->data();
  }
  return arrow::RecordBatch::Make(schema, batch.num_rows(), std::move(columns));
}

}  // namespace decant
