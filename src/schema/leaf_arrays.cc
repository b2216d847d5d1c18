#include "schema/leaf_arrays.h"

#include <arrow/array.h>
#include <arrow/type_traits.h>

#include "core/check.h"
#include "schema/carry.h"
#include "values/list_items.h"

namespace decant {

ArrayPtr field_values(const ArrayPtr& structs, int field) {
  const auto& array = static_cast<const arrow::StructArray&>(*structs);
  return arrow::internal::may_have_validity_bitmap(array.field(field)->type()->storage_id())
             ? unwrap(array.GetFlattenedField(field))
             : array.field(field);
}

void for_each_leaf_array(const ArrayPtr& values, bool (*is_wanted)(const arrow::DataType&),
                         const std::function<void(const ArrayPtr&)>& visit) {
  using arrow::Type;
  if (!contains_type(*values->type(), is_wanted)) return;
  const auto descend = [&](const ArrayPtr& inner) { for_each_leaf_array(inner, is_wanted, visit); };
  const ArrayPtr array = storage_of(values);
  const Type::type id = array->type_id();
  if (id == Type::STRUCT) {
    for (int i = 0; i < array->num_fields(); ++i) descend(field_values(array, i));
  } else if (arrow::is_list_like(id) || arrow::is_list_view(id)) {
    descend(list_items(array));
  } else if (id == Type::DICTIONARY) {
    const ArrayPtr& entries = static_cast<const arrow::DictionaryArray&>(*array).dictionary();
    descend(entries->length() <= array->length() ? entries : recast(array, entries->type()));
  } else if (id == Type::RUN_END_ENCODED) {
    descend(static_cast<const arrow::RunEndEncodedArray&>(*array).LogicalValues());
  } else if (arrow::is_union(id)) {
    descend(recast(array, arrow::struct_(array->type()->fields())));
  } else {
    visit(array);
  }
}

}  // namespace decant
