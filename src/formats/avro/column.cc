#include "formats/avro/column.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include "core/check.h"
#include "formats/allowance.h"
#include "formats/avro/binary.h"
#include "formats/avro/logical.h"
#include "schema/avro_types.h"
#include "values/spread.h"

namespace decant::avro {
namespace {

using Kind = AvroType::Kind;

/// One for each of the record's members; null for those that a pruned struct lacks.
arrow::FieldVector fields_of(const AvroType& record, const arrow::DataType& type) {
  if (std::ssize(record.fields) == type.num_fields()) return type.fields();
  arrow::FieldVector fields;
  for (const AvroType::Field& member : record.fields) {
    fields.push_back(static_cast<const arrow::StructType&>(type).GetFieldByName(member.label));
  }
  return fields;
}

}  // namespace

Column::Column(const AvroType& own_type, std::shared_ptr<arrow::Field> own_field)
    : type(&own_type), field(std::move(own_field)) {
  const AvroChoices choices(own_type);
  if (choices.values.empty()) return;
  is_optional = choices.null_tag && choices.values.size() == 1;
  if (choices.is_union && !is_optional) {
    if (field) plan_union(own_type);
    return;
  }
  type = choices.values[0];
  value_tag = static_cast<char>(2 * choices.tags[0]);
  field ? plan_value() : plan_skip();
}

Column::Column(const std::vector<AvroType::Field>& members, const arrow::FieldVector& fields)
    : step(Step::kRecord) {
  arrow::FieldVector kept;
  for (size_t i = 0; i < members.size(); ++i) {
    children.emplace_back(*members[i].type, fields[i]);
    if (fields[i]) kept.push_back(fields[i]);
  }
  field = arrow::field("", arrow::struct_(kept), /*nullable=*/false);
}

void Column::plan_union(const AvroType& union_type) {
  const AvroChoices choices(union_type);
  step = Step::kUnion;
  width = 1;
  member_of_tag.assign(union_type.branches.size(), -1);
  for (int member = 0; member < std::ssize(choices.values); ++member) {
    member_of_tag[choices.tags[member]] = member;
    children.emplace_back(*choices.values[member],
                          choices.values.size() == 1 ? field : field->type()->field(member));
  }
}

void Column::plan_value() {
  const arrow::DataType& arrow_type = *field->type();
  const auto plan = [this](Step own_step, uint32_t own_width) {
    step = own_step;
    width = own_width;
  };
  switch (type->kind) {
    case Kind::kBoolean: return plan(Step::kBoolean, 1);
    case Kind::kInt: return plan(Step::kInt, 4);
    case Kind::kLong: return plan(Step::kLong, 8);
    case Kind::kEnum: return plan(Step::kEnum, 4);
    case Kind::kFloat: return plan(Step::kFloat, 4);
    case Kind::kDouble: return plan(Step::kDouble, 8);
    case Kind::kFixed:
      if (type->size > 16 << 20) throw Error("a fixed type is larger than 16 MB");
      return plan(Step::kFixed, type->size);
    case Kind::kRecord:
      if (is_json(arrow_type)) return plan(Step::kRecursion, 4);
      children = std::move(Column(type->fields, fields_of(*type, arrow_type)).children);
      return plan(Step::kRecord, 0);
    case Kind::kArray:
      children.emplace_back(*type->items, arrow_type.field(0));
      items_are_empty = is_empty(*type->items);
      return plan(Step::kItems, 4);
    case Kind::kMap:
      children.emplace_back(entry_fields(*type), arrow_type.field(0)->type()->fields());
      return plan(Step::kItems, 4);
    default: return plan(Step::kBytes, 4);
  }
}

void Column::plan_skip() {
  switch (type->kind) {
    case Kind::kInt:
    case Kind::kLong:
    case Kind::kEnum: step = Step::kSkipLong; break;
    case Kind::kBytes:
    case Kind::kString: step = Step::kSkipBytes; break;
    case Kind::kBoolean:
    case Kind::kFloat:
    case Kind::kDouble:
      step = Step::kSkipFixed;
      width = type->kind == Kind::kBoolean ? 1 : type->kind == Kind::kFloat ? 4 : 8;
      break;
    default: break;
  }
}

size_t Column::slot_bytes() const {
  size_t bytes = field ? width + 1 : 1;
  for (const Column& child : children) bytes += child.slot_bytes();
  return bytes;
}

void Column::reserve(size_t wanted) {
  if (!field) {
    // Flags that nobody reads spare the decoder a branch.
    if (is_optional) valid.reset(wanted);
    return;
  }
  if (step == Step::kBytes || step == Step::kRecursion) text.room(0);
  // One more, since offsets are.
  slots.fill((wanted + 1) * width - slots.size(), 0);
  if (field->nullable()) valid.fill(wanted - valid.size(), 0);
  capacity = wanted;
  if (step == Step::kItems) return;
  for (Column& child : children) child.reserve(wanted);
}

void Column::grow() {
  constexpr size_t kOnTheWay = 8;  // What a writer needs for an item, be it empty.
  const size_t weight = slot_bytes() + kOnTheWay;
  const size_t more = std::clamp<size_t>(Allowance::left() / weight / 8, 1, capacity + 16);
  Allowance::spend(more, weight);
  reserve(capacity + more);
}

DataPtr Column::finish_raw(size_t length, const uint8_t* present) {
  auto data = arrow::ArrayData::Make(field->type(), static_cast<int64_t>(length), {nullptr}, 0);
  if (step == Step::kSkip) return data;
  const bool has_nulls = field->nullable() && step != Step::kUnion;
  if (has_nulls) present = valid.data();
  // Under a null, a required field is zero or empty; where that is no value, it is null too.
  const bool has_no_zero = step == Step::kEnum || data->type->id() == arrow::Type::EXTENSION;
  if (has_nulls || (has_no_zero && present != nullptr && step != Step::kUnion)) {
    const PackedFlags bits = pack_flags({present, length});
    data->null_count = data->length - bits.set;
    if (data->null_count > 0) data->buffers[0] = bits.bitmap;
  }
  if (step == Step::kBoolean) {
    data->buffers.push_back(pack_flags({reinterpret_cast<uint8_t*>(slots.data()), length}).bitmap);
  } else if (step == Step::kBytes || step == Step::kRecursion) {
    data->buffers.push_back(sum_sizes(slots, length, text.size()));
    data->buffers.push_back(text.finish());
  } else if (step == Step::kItems) {
    data->buffers.push_back(sum_sizes(slots, length, item_count));
    length = std::exchange(item_count, 0);
    present = nullptr;
    children[0].reserve(std::max(length, children[0].capacity));
  } else if (step != Step::kRecord) {
    slots.truncate(length * width);
    data->buffers.push_back(slots.finish());
  }
  for (Column& child : children) {
    if (!child.field) continue;
    try {
      data->child_data.push_back(child.finish(length, present));
    } catch (Error& error) {
      error.problem().column = child.field->name();  // The outermost name is the last to be set.
      error.problem().row.reset();
      throw;
    }
  }
  return data;
}

DataPtr Column::finish(size_t length, const uint8_t* present) {
  DataPtr data = finish_raw(length, present);
  slots.clear();
  valid.clear();
  capacity = 0;
  if (step == Step::kSkip) data->null_count = data->length;
  if (step == Step::kUnion && children.size() == 1) return data->child_data[0];
  return type == nullptr ? data : with_meaning(std::move(data), *type);
}

}  // namespace decant::avro
