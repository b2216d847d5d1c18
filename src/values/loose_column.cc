#include "values/loose_column.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/basic_decimal.h>

#include "core/offsets.h"
#include "decant/error.h"
#include "values/spread.h"

namespace decant {

using arrow::Type;

LooseColumn::LooseColumn(const LooseShape& shape, TypePtr type)
    : LooseColumn(shape, std::move(type), shape.kinds_) {}

LooseColumn::LooseColumn(const LooseShape& shape, TypePtr type, uint16_t kinds)
    : id_(type->storage_id()), type_(std::move(type)) {
  takers_.fill(kUnseen);
  for_each_bit(kinds, [&](size_t kind) { takers_[kind] = kSelf; });
  if (id_ == Type::STRUCT) {
    plan_struct(shape);
  } else if (id_ == Type::SPARSE_UNION) {
    plan_union(shape);
  } else if (id_ == Type::MAP || (id_ == Type::LIST && takers_[LooseKind::kMap] == kSelf)) {
    has_entries_ = true;
    const std::vector<LooseShape> entries = shape.entries();
    for (const int i : {0, 1}) {
      children_.emplace_back(entries[i], type_->field(0)->type()->field(i)->type());
    }
  } else if (id_ == Type::LIST) {
    const LooseShape none;
    children_.emplace_back(shape.items_.empty() ? none : shape.items_[0], type_->field(0)->type());
  } else if (arrow::is_decimal(id_)) {
    scale_ = static_cast<const arrow::DecimalType&>(*type_).scale();
  } else if (id_ == Type::TIMESTAMP || id_ == Type::TIME64 || id_ == Type::DURATION) {
    scale_ = 3 * LooseShape::unit_of(*type_);
  }
}

void LooseColumn::plan_struct(const LooseShape& shape) {
  const LooseShape none;
  std::vector<const LooseShape*> shapes(type_->num_fields(), &none);
  for (const int field : shape.fields_in(*type_)) {
    const std::string& key = shape.keys_.index().key(keys_.index().size());
    if (field >= 0) shapes[field] = &shape.members_[members_.size()];
    const std::string& name = field >= 0 ? type_->field(field)->name() : key;
    members_.push_back({.field = field, .key = key, .name = name, .is_renamed = name != key});
    keys_.add(key);
  }
  children_.reserve(shapes.size());
  for (const LooseShape* member : shapes) {
    children_.emplace_back(*member, type_->field(static_cast<int>(children_.size()))->type());
  }
}

void LooseColumn::plan_union(const LooseShape& shape) {
  std::vector<uint16_t> kinds(type_->num_fields());
  for_each_bit(shape.kinds_, [&](size_t kind) {
    const int member = LooseShape::member_for(static_cast<LooseKind::Id>(kind), *type_);
    takers_[kind] = static_cast<int8_t>(member);
    kinds[member] |= 1 << kind;
  });
  for (int i = 0; i < type_->num_fields(); ++i) {
    children_.push_back(LooseColumn(shape, type_->field(i)->type(), kinds[i]));
  }
}

void LooseColumn::fail() { throw Error("the input changed while it was being read"); }

bool LooseColumn::push_number(int64_t coefficient, int32_t scale) {
  if (id_ == Type::DOUBLE) {
    push(static_cast<double>(coefficient));
    return false;
  }
  if (id_ == Type::DECIMAL128 && scale <= scale_ && scale >= scale_ - 18) {
    int64_t factor = 1;
    for (int i = scale; i < scale_; ++i) factor *= 10;
    push(__int128{coefficient} * factor);
    return scale == scale_;
  }
  const std::string digits = coefficient == 0 ? "" : std::to_string(magnitude_of(coefficient));
  return push_number({.negative = coefficient < 0, .digits = digits, .scale = scale});
}

bool LooseColumn::push_number(const LooseDigits& value) {
  if (id_ == Type::STRING) {
    push_bytes(value.text());
    return false;
  }
  if (!arrow::is_decimal(id_) || value.scale > scale_) fail();
  arrow::BasicDecimal256 number;
  if (!value.digits.empty()) {
    const int64_t zeros = int64_t{scale_} - value.scale;
    if (std::ssize(value.digits) + zeros > arrow::Decimal256Type::kMaxPrecision) fail();
    for (size_t at = 0; at < value.digits.size(); at += 18) {
      const std::string_view group = value.digits.substr(at, 18);
      int64_t part = 0;
      for (const char digit : group) part = 10 * part + (digit - '0');
      number = number.IncreaseScaleBy(static_cast<int32_t>(group.size()));
      number += part;
    }
    number = number.IncreaseScaleBy(static_cast<int32_t>(zeros));
    if (value.negative) number.Negate();
  }
  values_.append({reinterpret_cast<const char*>(number.native_endian_bytes()),
                  static_cast<size_t>(type_->byte_width())});
  return value.scale == scale_;
}

bool LooseColumn::push_time(LooseKind::Id kind, LooseTime value) {
  if (id_ == Type::STRING) {
    push_bytes(value.text(kind));
    return false;
  }
  const int64_t ticks = ticks_per_second(static_cast<arrow::TimeUnit::type>(scale_ / 3));
  // The earliest times pass below the range on the way, so this is unsigned.
  push(static_cast<uint64_t>(value.seconds) * ticks + value.nanos * ticks / kNanosPerSecond);
  return value.digits == scale_;
}

int64_t LooseColumn::count_slots(int32_t length) const {
  const bool has_items = id_ == Type::LIST || id_ == Type::MAP;
  int64_t count = length;
  for (const LooseColumn& child : children_)
    count += child.count_slots(has_items ? items_ : length);
  return count;
}

DataPtr LooseColumn::finish_scalars(int32_t length) {
  if (id_ == Type::NA) return arrow::ArrayData::Make(type_, length, {nullptr}, length);
  check_offset(values_.size());
  const auto count = std::ssize(slots_);
  arrow::BufferVector buffers{spread_validity(slots_, length)};
  if (id_ == Type::STRING || id_ == Type::BINARY) {
    buffers.push_back(spread_offsets(ends_.data(), slots_, length));
    buffers.push_back(values_.finish());
    return arrow::ArrayData::Make(type_, length, std::move(buffers), length - count);
  }
  if (id_ == Type::BOOL) {
    const auto* const flags = reinterpret_cast<const uint8_t*>(values_.room(0)) - count;
    buffers.push_back(pack_flags({flags, slots_.size()}).bitmap);
    values_.clear();
  } else {
    buffers.push_back(values_.finish());
  }
  DataPtr data = arrow::ArrayData::Make(storage_type(type_), count, std::move(buffers));
  if (count != length) spread_values(*data, slots_, length);
  data->null_count = length - count;
  data->type = type_;
  return data;
}

DataPtr LooseColumn::finish_union(int32_t length) {
  Buffer<int8_t> codes;
  const auto& all_codes = static_cast<const arrow::UnionType&>(*type_).type_codes();
  codes.fill(length, all_codes[0]);
  arrow::ArrayDataVector members;
  for (LooseColumn& member : children_) {
    for (const int32_t slot : member.slots_) codes[slot] = all_codes[members.size()];
    members.push_back(member.finish(length));
  }
  return arrow::ArrayData::Make(type_, length, {nullptr, codes.finish()}, std::move(members), 0);
}

DataPtr LooseColumn::finish(int32_t length) {
  if (id_ == Type::SPARSE_UNION) return finish_union(length);
  DataPtr data;
  if (arrow::is_nested(id_)) {
    const int64_t nulls = length - std::ssize(slots_);
    data = arrow::ArrayData::Make(type_, length, {spread_validity(slots_, length)}, nulls);
    for (LooseColumn& child : children_) {
      data->child_data.push_back(child.finish(id_ == Type::STRUCT ? length : items_));
    }
    if (id_ != Type::STRUCT) data->buffers.push_back(spread_offsets(ends_.data(), slots_, length));
    if (has_entries_) {
      data->child_data = {arrow::ArrayData::Make(type_->field(0)->type(), items_, {nullptr},
                                                 std::move(data->child_data), 0)};
    }
  } else {
    data = finish_scalars(length);
  }
  slots_.clear();
  ends_.clear();
  items_ = 0;
  return data;
}

}  // namespace decant
