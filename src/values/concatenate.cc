#include "values/concatenate.h"

#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "values/coded.h"
#include "values/gather.h"

namespace decant {
namespace {

using arrow::ArrayData;
using arrow::Type;
using Pieces = std::span<const DataPtr>;
using BufferPtr = std::shared_ptr<arrow::Buffer>;

DataPtr stretch_of(const DataPtr& array, int64_t first, int64_t length) {
  return first == 0 && length == array->length ? array : array->Slice(first, length);
}

/// A piece without that buffer has all its bits set.
BufferPtr join_bits(Pieces pieces, int buffer, int64_t length, Arena& arena) {
  BufferPtr bits = arena.allocate(arrow::bit_util::BytesForBits(length));
  uint8_t* const out = bits->mutable_data();
  std::memset(out, 0, bits->size());
  for (int64_t at = 0; const DataPtr& piece : pieces) {
    if (const BufferPtr& own = piece->buffers[buffer]) {
      arrow::internal::CopyBitmap(own->data(), piece->offset, piece->length, out, at);
    } else {
      arrow::bit_util::SetBitsTo(out, at, piece->length, true);
    }
    at += piece->length;
  }
  return bits;
}

BufferPtr join_fixed(Pieces pieces, int64_t width, int64_t length, Arena& arena) {
  BufferPtr values = arena.allocate(length * width);
  for (char* out = values->mutable_data_as<char>(); const DataPtr& piece : pieces) {
    if (is_coded(*piece)) {
      decode_fixed(*piece, out);
    } else {
      std::copy_n(piece->GetValues<char>(1, piece->offset * width), piece->length * width, out);
    }
    out += piece->length * width;
  }
  return values;
}

/// Of its bytes or its items.
template <class Offset>
int64_t inner_length(const ArrayData& piece) {
  const auto* const offsets = piece.GetValues<Offset>(1);
  return offsets[piece.length] - offsets[0];
}

/// Writes the piece's ends after `start`, which has the end of the piece before.
template <class Own, class Offset>
void continue_offsets(const ArrayData& piece, Offset* start) {
  const auto* const offsets = piece.GetValues<Own>(1);
  std::transform(
      offsets + 1, offsets + piece.length + 1, start + 1,
      [shift = *start - offsets[0]](Own offset) { return static_cast<Offset>(offset + shift); });
}

/// Adds the buffer, and returns its first offset.
template <class Offset>
Offset* add_offsets(ArrayData& whole, Arena& arena) {
  whole.buffers.push_back(arena.allocate((whole.length + 1) * sizeof(Offset)));
  return &(*whole.buffers[1]->mutable_data_as<Offset>() = 0);
}

bool is_large(const ArrayData& strings) {
  return arrow::is_large_binary_like(strings.type->storage_id());
}

template <class Own, class Offset>
void copy_strings(const ArrayData& piece, Offset* start, char* text) {
  std::copy_n(piece.GetValues<char>(2, piece.GetValues<Own>(1)[0]), inner_length<Own>(piece),
              text + *start);
  continue_offsets<Own>(piece, start);
}

template <class Offset>
bool join_strings(Pieces pieces, ArrayData& whole, Arena& arena) {
  int64_t size = 0;
  for (const DataPtr& piece : pieces) {
    size += is_coded(*piece)   ? decoded_bytes(*piece)
            : is_large(*piece) ? inner_length<int64_t>(*piece)
                               : inner_length<int32_t>(*piece);
  }
  if (!std::in_range<Offset>(size)) return false;
  auto* start = add_offsets<Offset>(whole, arena);
  char* const text = whole.buffers.emplace_back(arena.allocate(size))->mutable_data_as<char>();
  for (const DataPtr& piece : pieces) {
    if (is_coded(*piece)) {
      decode_strings(*piece, start, text);
    } else if (is_large(*piece)) {
      copy_strings<int64_t>(*piece, start, text);
    } else {
      copy_strings<int32_t>(*piece, start, text);
    }
    start += piece->length;
  }
  return true;
}

/// `own` gives a piece's share of the next child.
template <class Own>
bool join_child(Pieces pieces, const TypePtr& type, ArrayData& whole, Arena& arena, Own own) {
  arrow::ArrayDataVector children(pieces.size());
  std::ranges::transform(pieces, children.begin(), [&](const DataPtr& one) { return own(*one); });
  return whole.child_data.emplace_back(concatenate(children, type, arena)) != nullptr;
}

template <class Offset>
bool join_lists(Pieces pieces, const TypePtr& items, ArrayData& whole, Arena& arena) {
  const auto items_of = [](const ArrayData& piece) {
    return stretch_of(piece.child_data[0], piece.GetValues<Offset>(1)[0],
                      inner_length<Offset>(piece));
  };
  if (!join_child(pieces, items, whole, arena, items_of) ||
      !std::in_range<Offset>(whole.child_data[0]->length)) {
    return false;
  }
  for (auto* start = add_offsets<Offset>(whole, arena); const DataPtr& piece : pieces) {
    continue_offsets<Offset>(*piece, start);
    start += piece->length;
  }
  return true;
}

/// For a struct, or a list of `size` items.
bool join_fields(Pieces pieces, const arrow::DataType& type, int64_t size, ArrayData& whole,
                 Arena& arena) {
  for (int i = 0; i < type.num_fields(); ++i) {
    const auto field_of = [&](const ArrayData& piece) {
      return stretch_of(piece.child_data[i], piece.offset * size, piece.length * size);
    };
    if (!join_child(pieces, type.field(i)->type(), whole, arena, field_of)) return false;
  }
  return true;
}

bool have_one_dictionary(Pieces pieces) {
  const auto identical = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  const auto differ = [&](const DataPtr& a, const DataPtr& b) {
    return a->dictionary != b->dictionary &&
           !arrow::MakeArray(a->dictionary)->Equals(arrow::MakeArray(b->dictionary), identical);
  };
  return std::ranges::adjacent_find(pieces, differ) == pieces.end();
}

bool join_values(Pieces pieces, const arrow::DataType& type, ArrayData& whole, Arena& arena) {
  switch (type.id()) {
    case Type::STRING:
    case Type::BINARY: return join_strings<int32_t>(pieces, whole, arena);
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY: return join_strings<int64_t>(pieces, whole, arena);
    case Type::LIST:
    case Type::MAP: return join_lists<int32_t>(pieces, type.field(0)->type(), whole, arena);
    case Type::LARGE_LIST: return join_lists<int64_t>(pieces, type.field(0)->type(), whole, arena);
    case Type::STRUCT: return join_fields(pieces, type, 1, whole, arena);
    case Type::FIXED_SIZE_LIST:
      return join_fields(pieces, type,
                         static_cast<const arrow::FixedSizeListType&>(type).list_size(), whole,
                         arena);
    case Type::BOOL:
      whole.buffers.push_back(join_bits(pieces, 1, whole.length, arena));
      return true;
    case Type::DICTIONARY:
      if (!have_one_dictionary(pieces)) return false;
      whole.dictionary = pieces[0]->dictionary;
      [[fallthrough]];
    default:
      whole.buffers.push_back(join_fixed(pieces, type.byte_width(), whole.length, arena));
      return true;
  }
}

bool is_rare(Type::type id) {
  return arrow::is_union(id) || arrow::is_list_view(id) || arrow::is_binary_view_like(id) ||
         id == Type::RUN_END_ENCODED;
}

DataPtr join_rare(Pieces pieces, const arrow::DataType& type) {
  if (contains_type(type, [](const auto& inner) { return inner.id() == Type::DICTIONARY; })) {
    return nullptr;
  }
  arrow::ArrayVector arrays(pieces.size());
  std::ranges::transform(pieces, arrays.begin(), arrow::MakeArray);
  const arrow::Result<ArrayPtr> whole = arrow::Concatenate(arrays);
  return whole.ok() ? (*whole)->data() : nullptr;
}

}  // namespace

DataPtr concatenate(Pieces pieces, const TypePtr& type, Arena& arena) {
  // An empty array may lack its buffers.
  const auto is_empty = [](const DataPtr& piece) { return piece->length == 0; };
  if (std::ranges::any_of(pieces, is_empty)) {
    arrow::ArrayDataVector filled(pieces.begin(), pieces.end());
    std::erase_if(filled, is_empty);
    return filled.empty() ? pieces[0] : concatenate(filled, type, arena);
  }
  const TypePtr storage = storage_type(type);
  if (is_rare(storage->id())) return join_rare(pieces, *storage);

  int64_t length = 0;
  int64_t nulls = 0;
  for (const DataPtr& piece : pieces) {
    length += piece->length;
    nulls += piece->GetNullCount();
  }
  if (storage->id() == Type::NA) return ArrayData::Make(type, length, {nullptr}, length);
  DataPtr whole = std::make_shared<ArrayData>(type, length, nulls);
  whole->buffers.push_back(nulls > 0 ? join_bits(pieces, 0, length, arena) : nullptr);
  return join_values(pieces, *storage, *whole, arena) ? whole : nullptr;
}

}  // namespace decant
