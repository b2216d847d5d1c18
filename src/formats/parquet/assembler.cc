#include "formats/parquet/assembler.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/extension_type.h>
#include <parquet/arrow/schema.h>

#include "core/check.h"
#include "formats/long_batches.h"
#include "schema/carry.h"
#include "values/byte_scan.h"
#include "values/coded.h"
#include "values/spread.h"

namespace decant {
namespace {

using arrow::Type;

/// With fewer, a writer would gain less than it costs each thread to go through all entries.
constexpr int64_t kFewestUses = 16;

/// What a ValueReader makes for a leaf of this type.
TypePtr value_type(const TypePtr& type) {
  if (type->id() == Type::DICTIONARY)
    return static_cast<const arrow::DictionaryType&>(*type).value_type();
  return type->id() == Type::BOOL ? arrow::uint8() : type;
}

[[noreturn]] void refuse_levels() {
  throw Error("the file is damaged: the parts of a nested column do not fit together");
}

}  // namespace

Assembler::Assembler(const parquet::arrow::SchemaField& field, TypePtr type,
                     const OpenLeaf& open_leaf)
    : field_(field), type_(std::move(type)), storage_(storage_type(type_)) {
  if (field.is_leaf()) {
    leaf_ = open_leaf(field.column_index, value_type(storage_));
    return;
  }
  if (field.children.empty() || std::ssize(field.children) != storage_->num_fields())
    refuse_levels();
  for (int i = 0; i < storage_->num_fields(); ++i) {
    children_.emplace_back(field.children[i], storage_->field(i)->type(), open_leaf);
  }
}

DataPtr Assembler::read(int64_t first, const Picks& rows) {
  read_leaves(first, rows);
  return build(static_cast<int64_t>(rows.count()), /*is_top=*/true);
}

void Assembler::require_end() const {
  if (leaf_) leaf_->require_end();
  for (const Assembler& child : children_) child.require_end();
}

void Assembler::read_leaves(int64_t first, const Picks& rows) {
  if (leaf_) values_ = leaf_->read(first, rows);
  for (Assembler& child : children_) child.read_leaves(first, rows);
}

const LeafReader& Assembler::first_leaf() const {
  return leaf_ ? *leaf_ : children_[0].first_leaf();
}

/// The definition level of each slot of a struct or a leaf; none if there are no levels.
std::span<const uint8_t> Assembler::slot_levels(int64_t length) {
  std::span<const uint8_t> levels = first_leaf().definitions();
  const std::span<const uint8_t> repetitions = first_leaf().repetitions();
  if (repetitions.empty()) return levels;
  const auto lowest = field_.level_info.repeated_ancestor_def_level;
  const auto depth = field_.level_info.rep_level;
  uint8_t* const out = levels_.reset(levels.size());
  int64_t count = 0;
  for (size_t i = 0; i < levels.size(); ++i) {
    out[count] = levels[i];
    count += static_cast<int>(levels[i] >= lowest) & static_cast<int>(repetitions[i] <= depth);
  }
  if (count != length) refuse_levels();
  return {out, static_cast<size_t>(count)};
}

void Assembler::add_validity(std::span<const uint8_t> levels, int level,
                             arrow::ArrayData& data) const {
  data.buffers[0] = nullptr;
  data.null_count = 0;
  if (!field_.field->nullable() || levels.empty()) return;
  Buffer<uint64_t> bits;
  const size_t valid =
      mark_at_least(levels, static_cast<uint8_t>(level), bits.extend((levels.size() + 63) / 64));
  data.null_count = static_cast<int64_t>(levels.size() - valid);
  if (data.null_count > 0) data.buffers[0] = bits.finish();
}

/// The file's dictionary comes first, which keeps the order of categories.
DataPtr Assembler::as_dictionary(const DataPtr& values) const {
  ArrayPtr array = arrow::MakeArray(values);
  if (!is_coded(*values) && leaf_->dictionary()) {
    const ArrayPtr all = unwrap(arrow::Concatenate({arrow::MakeArray(leaf_->dictionary()), array}));
    array = recast(all, arrow::dictionary(arrow::int32(), values->type))
                ->Slice(leaf_->dictionary()->length);
  }
  DataPtr result = recast(array, storage_)->data()->Copy();
  result->type = type_;
  if (result->dictionary->length == 0) {  // There is nothing for a required slot to point to.
    result->buffers[0] = unwrap(arrow::AllocateEmptyBitmap(result->offset + result->length));
    result->null_count = result->length;
  }
  return result;
}

DataPtr Assembler::build_leaf(int64_t length, bool is_top) {
  DataPtr values = std::move(values_);
  const std::span<const uint8_t> levels = slot_levels(length);
  if (storage_->id() == Type::NA)
    return arrow::ArrayData::Make(storage_, length, {nullptr}, length);
  const bool is_dictionary = storage_->id() == Type::DICTIONARY;
  // Long batches go to no writer, and are decoded once, into their final place.
  if (is_coded(*values) && !is_dictionary &&
      (!is_top || type_ != storage_ ||
       (LongBatches::wish().rows == 0 &&
        values->dictionary->length > leaf_->coded_values() / kFewestUses))) {
    values = decoded(*values);
  }
  if (values->length != length) {
    const auto highest = static_cast<uint8_t>(field_.level_info.def_level);
    thread_local Buffer<int32_t> slots;
    slots.truncate(select_level(levels.data(), highest, levels.size(), slots.reset(levels.size())));
    if (std::ssize(slots) != values->length) refuse_levels();
    spread_values(*values, slots, static_cast<int32_t>(length));
    add_validity(levels, highest, *values);
  }
  if (is_dictionary) return as_dictionary(values);
  if (storage_->id() == Type::BOOL) {
    values->buffers[1] =
        pack_flags({values->buffers[1]->data(), static_cast<size_t>(length)}).bitmap;
  }
  if (!is_coded(*values)) values->type = type_;
  return values;
}

DataPtr Assembler::build_list(int64_t length) {
  const std::span<const uint8_t> definitions = first_leaf().definitions();
  const std::span<const uint8_t> repetitions = first_leaf().repetitions();
  const auto lowest = field_.level_info.repeated_ancestor_def_level;
  const auto filled = field_.level_info.def_level;
  const auto depth = field_.level_info.rep_level;
  if (!std::in_range<int32_t>(definitions.size())) throw Error("a list is too long");
  Buffer<int32_t> offsets;
  int32_t* const starts = offsets.room(definitions.size() + 1);
  uint8_t* const levels = levels_.reset(definitions.size());
  int64_t lists = 0;
  int32_t items = 0;
  for (size_t i = 0; i < definitions.size(); ++i) {
    starts[lists] = items;
    levels[lists] = definitions[i];
    lists += static_cast<int>(definitions[i] >= lowest) & static_cast<int>(repetitions[i] < depth);
    items += static_cast<int>(definitions[i] >= filled) & static_cast<int>(repetitions[i] <= depth);
  }
  starts[lists] = items;
  if (lists != length || starts[0] != 0) refuse_levels();
  offsets.advance(lists + 1);
  DataPtr data = arrow::ArrayData::Make(type_, length, {nullptr, offsets.finish()});
  add_validity({levels, static_cast<size_t>(lists)}, filled - 1, *data);
  data->child_data.push_back(children_[0].build(items, /*is_top=*/false));
  return data;
}

DataPtr Assembler::build(int64_t length, bool is_top) {
  if (leaf_) return build_leaf(length, is_top);
  if (storage_->id() != Type::STRUCT) return build_list(length);
  DataPtr data = arrow::ArrayData::Make(type_, length, {nullptr}, 0);
  if (field_.field->nullable())
    add_validity(slot_levels(length), field_.level_info.def_level, *data);
  for (Assembler& child : children_)
    data->child_data.push_back(child.build(length, /*is_top=*/false));
  return data;
}

}  // namespace decant
