#include "engine/output/sound_values.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_run_reader.h>
#include <simdutf.h>

#include <algorithm>

#include "core/buffer.h"
#include "core/check.h"
#include "engine/part_around.h"
#include "formats/validate.h"
#include "schema/carry.h"
#include "schema/leaf_arrays.h"
#include "values/list_items.h"

namespace decant {
namespace {

using arrow::Type;

template <class Concrete>
const Concrete& as(const ArrayPtr& array) {
  return static_cast<const Concrete&>(*array);
}

/// Most fields promise nothing, and most that do have no bitmap of nulls.
bool may_break_promise(const arrow::ArrayData& data, const arrow::Field& field) {
  if (!field.nullable() && data.MayHaveNulls()) return true;
  const arrow::DataType* type = field.type().get();
  if (type->id() == Type::EXTENSION) {
    type = static_cast<const arrow::ExtensionType*>(type)->storage_type().get();
  }
  for (size_t i = 0; i < std::min(data.child_data.size(), type->fields().size()); ++i) {
    if (may_break_promise(*data.child_data[i], *type->fields()[i])) return true;
  }
  return false;
}

/// `excused` of the nulls lie under null structs.
void require_promised(const ArrayPtr& values, const arrow::Field& field, int64_t excused = 0) {
  if (!may_break_promise(*values->data(), field)) return;
  if (!field.nullable() && values->null_count() > excused) {
    throw Error("a value is null, and its field says that none is",
                "--cast COLUMN=TYPE lets a column have nulls");
  }
  const ArrayPtr array = storage_of(values);
  const arrow::DataType& type = *array->type();
  if (type.id() == Type::STRUCT) {
    for (int i = 0; i < type.num_fields(); ++i) {
      require_promised(field_values(array, i), *type.field(i), array->null_count());
    }
  } else if (arrow::is_list_like(type.id()) || arrow::is_list_view(type.id())) {
    require_promised(list_items(array), *type.field(0));
  }
}

void require_text_views(const arrow::StringViewArray& strings) {
  const auto require_run = [&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i) {
      const auto& view = strings.raw_values()[i];
      const uint64_t bits =
          load<uint64_t>(view.inline_data()) | load<uint32_t>(view.inline_data() + 8);
      if (view.is_inline() && (bits & 0x8080'8080'8080'8080) == 0) continue;
      const std::string_view text = strings.GetView(i);
      if (simdutf::validate_utf8(text.data(), text.size())) continue;
      require_utf8(*recast(strings.Slice(i, 1), arrow::utf8())->data());
    }
  };
  arrow::internal::VisitSetBitRunsVoid(strings.null_bitmap_data(), strings.offset(),
                                       strings.length(), require_run);
}

bool is_text(const arrow::DataType& type) {
  return arrow::is_string(type.id()) || type.id() == Type::STRING_VIEW;
}

void require_text_in(const ArrayPtr& values) {
  for_each_leaf_array(values, is_text, [](const ArrayPtr& strings) {
    if (strings->type_id() != Type::STRING_VIEW) return require_utf8(*strings->data());
    require_text_views(as<arrow::StringViewArray>(strings));
  });
}

void require_text(const arrow::RecordBatch& batch) {
  for (int i = 0; i < batch.num_columns(); ++i) {
    if (!contains_type(*batch.schema()->field(i)->type(), is_text)) continue;
    try {
      in_column(batch.column_name(i), [&] { require_text_in(batch.column(i)); });
    } catch (Error& error) {
      error.problem().hint = "--cast COLUMN=binary writes a top-level column's bytes";
      throw;
    }
  }
}

}  // namespace

void require_promised_values(const arrow::RecordBatch& batch) {
  for (int i = 0; i < batch.num_columns(); ++i) {
    const arrow::Field& field = *batch.schema()->field(i);
    if (!may_break_promise(*batch.column_data()[i], field)) continue;
    in_column(field.name(), [&] { require_promised(batch.column(i), field); });
  }
}

OrderedWork::NextPart with_text_required(OrderedWork::NextPart parts) {
  return with_batches_changed(std::move(parts), [](const BatchPtr& batch) {
    require_text(*batch);
    return batch;
  });
}

}  // namespace decant
