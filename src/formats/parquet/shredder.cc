#include "formats/parquet/shredder.h"

#include <arrow/array/array_dict.h>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>
#include <parquet/schema.h>

#include "core/check.h"
#include "formats/parquet/kernels.h"

namespace decant {
namespace {

using arrow::Type;

bool has_null_entries(const arrow::ArrayData& array) {
  return array.dictionary && array.dictionary->GetNullCount() > 0;
}

}  // namespace

Shredder::Shredder(const arrow::Schema& schema, const parquet::SchemaDescriptor& layout,
                   const Compression& compression)
    : schema_(schema) {
  leaves_.reserve(layout.num_columns());
  for (const auto& field : schema.fields()) add_leaves(*field->type(), layout, compression);
}

void Shredder::add_leaves(const arrow::DataType& type, const parquet::SchemaDescriptor& layout,
                          const Compression& compression) {
  for (const auto& field : type.fields()) add_leaves(*field->type(), layout, compression);
  if (type.num_fields() > 0) return;
  const parquet::ColumnDescriptor& column = *layout.Column(static_cast<int>(leaves_.size()));
  if (!std::in_range<uint8_t>(column.max_definition_level())) {
    throw Error("a column nests deeper than 255 levels", "--cast COLUMN=json makes it one value");
  }
  leaves_.emplace_back(type, column, compression);
}

void Shredder::add(const arrow::RecordBatch& batch) {
  next_leaf_ = 0;
  rows_ = batch.num_rows();
  const Entries rows{.levels = {.count = static_cast<size_t>(rows_)}};
  for (int i = 0; i < batch.num_columns(); ++i) {
    const arrow::Field& field = *schema_.field(i);
    in_column(field.name(), [&] { shred(field, *batch.column_data()[i], 0, rows, 0); });
  }
}

/// A bit for each entry, or null if the array has no nulls.
const uint8_t* Shredder::validity_of(const arrow::ArrayData& array, int64_t offset,
                                     const Entries& entries) {
  if (array.length == 0 || (array.GetNullCount() == 0 && !has_null_entries(array))) return nullptr;
  const auto count = static_cast<int64_t>(entries.levels.count);
  validity_.clear();
  validity_.fill(count / 8 + 1, 0);
  const uint8_t* const bits = array.GetValues<uint8_t>(0, 0);
  if (array.type->id() == Type::NA) return validity_.data();
  if (entries.positions == nullptr && !has_null_entries(array)) {
    arrow::internal::CopyBitmap(bits, offset, count, validity_.data(), 0);
    return validity_.data();
  }

  std::optional<arrow::DictionaryArray> encoded;
  if (has_null_entries(array)) encoded.emplace(array.Copy());
  for (int64_t i = 0; i < count; ++i) {
    const int64_t at = offset + (entries.positions == nullptr ? i : entries.positions[i]);
    bool valid = bits == nullptr || arrow::bit_util::GetBit(bits, at);
    if (encoded && valid)
      valid = array.dictionary->IsValid(encoded->GetValueIndex(at - array.offset));
    validity_[i / 8] |= static_cast<uint8_t>(valid) << (i % 8);
  }
  return validity_.data();
}

Shredder::Entries Shredder::open_lists(const int32_t* offsets, const Entries& entries,
                                       Scratch& scratch) {
  scratch.definitions.clear();
  scratch.repetitions.clear();
  scratch.positions.clear();
  const auto [definitions, repetitions, count] = entries.levels;
  const auto defined = static_cast<uint8_t>(entries.defined + 1);
  const auto depth = static_cast<uint8_t>(entries.depth + 1);
  for (size_t i = 0; i < count; ++i) {
    const uint8_t definition = definitions == nullptr ? entries.defined : definitions[i];
    int32_t first = 0;
    int32_t length = 0;
    if (definition == entries.defined) {
      const size_t list = entries.positions == nullptr ? i : entries.positions[i];
      length = offsets[list + 1] - offsets[list];
      first = length > 0 ? offsets[list] : 0;
    }
    // A null or empty list takes one entry. Whole steps into the slack keep the loop predictable.
    const int32_t size = std::max(length, 1);
    uint8_t* const out_definitions = scratch.definitions.extend(size);
    uint8_t* const out_repetitions = scratch.repetitions.extend(size);
    int32_t* const out_positions = scratch.positions.extend(size);
    constexpr int32_t kStep = 8;
    for (int32_t j = 0; j < size; j += kStep) {
      std::memset(out_definitions + j, length > 0 ? defined : definition, kStep);
      std::memset(out_repetitions + j, depth, kStep);
      for (int32_t k = j; k < j + kStep; ++k) out_positions[k] = first + k;
    }
    out_repetitions[0] = repetitions == nullptr ? 0 : repetitions[i];
  }
  return {.levels = {.definitions = scratch.definitions.data(),
                     .repetitions = scratch.repetitions.data(),
                     .count = scratch.positions.size()},
          .positions = scratch.positions.data(),
          .defined = defined,
          .depth = depth};
}

void Shredder::shred(const arrow::Field& field, const arrow::ArrayData& array,
                     int64_t parent_offset, Entries entries, size_t nesting) {
  if (scratch_.size() == nesting) scratch_.emplace_back();
  Scratch& scratch = scratch_[nesting];
  const int64_t offset = parent_offset + array.offset;
  Levels& levels = entries.levels;

  const uint8_t* const validity = validity_of(array, offset, entries);
  if (validity != nullptr || (field.nullable() && levels.definitions != nullptr)) {
    uint8_t* const raised = scratch.raised.reset(levels.count);
    raise_levels(levels.definitions, entries.defined, validity, levels.count, raised);
    if (field.nullable()) {
      levels.definitions = raised;
    } else if (std::ranges::contains(scratch.raised, entries.defined)) {
      throw Error("a value is null, and its field says that none is");
    }
  }
  if (field.nullable()) ++entries.defined;

  const arrow::DataType& type = *field.type();
  if (type.num_fields() == 0) return write_leaf(array, offset, entries);
  if (type.id() != Type::STRUCT) {
    return shred(*type.field(0), *array.child_data[0], 0,
                 open_lists(array.GetValues<int32_t>(1, offset), entries, scratch), nesting + 1);
  }
  for (int i = 0; i < type.num_fields(); ++i) {
    shred(*type.field(i), *array.child_data[i], offset, entries, nesting + 1);
  }
}

void Shredder::write_leaf(const arrow::ArrayData& array, int64_t offset, const Entries& entries) {
  const Levels& levels = entries.levels;
  Selection values{.array = &array, .offset = offset, .positions = nullptr, .count = levels.count};
  if (levels.definitions != nullptr) {
    int32_t* const selected = selected_.reset(levels.count);
    values.count = select_level(levels.definitions, entries.defined, levels.count, selected);
    values.positions = selected;
    if (entries.positions != nullptr) {
      for (size_t i = 0; i < values.count; ++i) selected[i] = entries.positions[selected[i]];
    }
  }
  leaves_[next_leaf_++].add(rows_, levels, values);
}

}  // namespace decant
