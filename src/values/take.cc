#include "values/take.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_base.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "core/buffer.h"
#include "core/check.h"
#include "core/offsets.h"
#include "values/gather.h"

namespace decant {
namespace {

using Positions = std::span<const int32_t>;

BitmapBuilder take_bits(const uint8_t* bits, int64_t offset, Positions positions) {
  BitmapBuilder taken;
  for (size_t first = 0; first < positions.size(); first += 64) {
    const size_t count = std::min<size_t>(64, positions.size() - first);
    uint64_t word = 0;
    for (size_t i = 0; i < count; ++i) {
      word |= static_cast<uint64_t>(arrow::bit_util::GetBit(bits, offset + positions[first + i]))
              << i;
    }
    taken.append(word, count);
  }
  return taken;
}

template <class Width>
void take_each(const char* values, Positions positions, Width width, char* out) {
#pragma GCC unroll 4
  for (size_t i = 0; i < positions.size(); ++i) {
    std::memcpy(out + i * width, values + static_cast<size_t>(positions[i]) * width, width);
  }
}

/// The offsets of the strings or lists at these positions, once they lie side by side.
Buffer<int32_t> take_offsets(const int32_t* offsets, Positions positions) {
  Buffer<int32_t> taken;
  int32_t* next = taken.extend(positions.size() + 1);
  int64_t end = *next++ = 0;
  for (const int32_t at : positions) {
    end += offsets[at + 1] - offsets[at];
    *next++ = static_cast<int32_t>(end);
  }
  check_offset(end);
  return taken;
}

void take_strings(const arrow::ArrayData& array, Positions positions, arrow::ArrayData& taken) {
  const auto* const offsets = array.GetValues<int32_t>(1);
  const char* const bytes = array.GetValues<char>(2, 0);
  Buffer<int32_t> starts = take_offsets(offsets, positions);
  Bytes text;
  char* const out = text.extend(starts.back());
  const int64_t last_with_slack = bytes == nullptr ? -1 : array.buffers[2]->capacity() - 64;
  for (size_t i = 0; i < positions.size(); ++i) {
    const int32_t start = offsets[positions[i]];
    const int32_t size = starts[i + 1] - starts[i];
    if (start + size <= last_with_slack) {
      copy_with_slack(out + starts[i], bytes + start, size);
    } else if (size > 0) {
      std::memcpy(out + starts[i], bytes + start, size);
    }
  }
  taken.buffers.push_back(starts.finish());
  taken.buffers.push_back(text.finish());
}

void take_lists(const arrow::ArrayData& array, Positions positions, arrow::ArrayData& taken) {
  const auto* const offsets = array.GetValues<int32_t>(1);
  Buffer<int32_t> starts = take_offsets(offsets, positions);
  Buffer<int32_t> items;
  int32_t* next = items.extend(starts.back());
  for (const int32_t at : positions) {
    for (int32_t item = offsets[at]; item < offsets[at + 1]; ++item) *next++ = item;
  }
  taken.buffers.push_back(starts.finish());
  taken.child_data.push_back(take(array.child_data[0], items));
}

TypePtr without_extensions(const TypePtr& type) {
  if (type->id() != arrow::Type::EXTENSION) return with_children(type, without_extensions);
  return without_extensions(storage_type(type));
}

/// `type` differs from the array's own only by extensions, at any depth.
DataPtr relabelled(const arrow::ArrayData& values, const TypePtr& type) {
  const bool is_extension = type->id() == arrow::Type::EXTENSION;
  DataPtr copy = is_extension ? relabelled(values, storage_type(type)) : values.Copy();
  copy->type = type;
  for (int i = 0; i < type->num_fields(); ++i) {
    copy->child_data[i] = relabelled(*values.child_data[i], type->field(i)->type());
  }
  if (type->id() == arrow::Type::DICTIONARY) {
    copy->dictionary = relabelled(*values.dictionary,
                                  static_cast<const arrow::DictionaryType&>(*type).value_type());
  }
  return copy;
}

DataPtr take_rare(const DataPtr& values, Positions positions) {
  const arrow::Int32Array indices(std::ssize(positions),
                                  arrow::Buffer::Wrap(positions.data(), positions.size()));
  if (auto taken = arrow::compute::Take(*arrow::MakeArray(values), indices); taken.ok()) {
    return (*taken)->data();
  }
  // Take lacks views and run ends, which builders have; but they lack extensions.
  const DataPtr bare = relabelled(*values, without_extensions(values->type));
  const auto builder = unwrap(arrow::MakeBuilderExactIndex(bare->type));
  const arrow::ArraySpan span(*bare);
  for (const int32_t at : positions) check(builder->AppendArraySlice(span, at, 1));
  return relabelled(*unwrap(builder->Finish())->data(), values->type);
}

}  // namespace

void take_fixed(const arrow::ArrayData& array, Positions positions, char* out) {
  const size_t width = array.type->byte_width();
  const char* const values = array.GetValues<char>(1, array.offset * static_cast<int64_t>(width));
  switch (width) {
    case 1: return take_each(values, positions, std::integral_constant<size_t, 1>(), out);
    case 4: return take_each(values, positions, std::integral_constant<size_t, 4>(), out);
    case 8: return take_each(values, positions, std::integral_constant<size_t, 8>(), out);
    case 16: return take_each(values, positions, std::integral_constant<size_t, 16>(), out);
    default: return take_each(values, positions, width, out);
  }
}

DataPtr take(const DataPtr& values, Positions positions) {
  using Type = arrow::Type;
  const Type::type id = values->type->id();
  if (id == Type::EXTENSION) {
    DataPtr taken = take(storage_of(arrow::MakeArray(values))->data(), positions)->Copy();
    taken->type = values->type;
    return taken;
  }
  DataPtr taken = arrow::ArrayData::Make(values->type, std::ssize(positions), {nullptr}, 0);
  if (id == Type::NA) return taken;
  if (id == Type::BOOL) {
    taken->buffers.push_back(
        take_bits(values->GetValues<uint8_t>(1, 0), values->offset, positions).finish());
  } else if (values->type->byte_width() > 0) {
    Bytes bytes;
    take_fixed(*values, positions, bytes.extend(positions.size() * values->type->byte_width()));
    taken->buffers.push_back(bytes.finish());
    taken->dictionary = values->dictionary;
  } else if (id == Type::STRING || id == Type::BINARY) {
    take_strings(*values, positions, *taken);
  } else if (id == Type::LIST || id == Type::MAP) {
    take_lists(*values, positions, *taken);
  } else if (id == Type::STRUCT) {
    for (const DataPtr& child : values->child_data) {
      taken->child_data.push_back(take(
          values->offset == 0 ? child : child->Slice(values->offset, values->length), positions));
    }
  } else {
    return take_rare(values, positions);
  }
  if (values->MayHaveNulls()) {
    BitmapBuilder validity = take_bits(values->buffers[0]->data(), values->offset, positions);
    taken->null_count = validity.clear_bits();
    if (validity.clear_bits() > 0) taken->buffers[0] = validity.finish();
  }
  return taken;
}

BatchPtr take(const arrow::RecordBatch& batch, Positions rows) {
  arrow::ArrayDataVector columns;
  for (const DataPtr& column : batch.column_data()) columns.push_back(take(column, rows));
  return arrow::RecordBatch::Make(batch.schema(), std::ssize(rows), std::move(columns));
}

}  // namespace decant
