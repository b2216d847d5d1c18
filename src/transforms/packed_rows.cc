#include "transforms/packed_rows.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "core/offsets.h"
#include "decant/error.h"

namespace decant {
namespace {

[[gnu::always_inline]] inline char* put_word(uint64_t word, char* at) {
  const int size = (std::bit_width(word) + 7) / 8;
  *at = static_cast<char>(size + 1);
  store(at + 1, word);
  return at + size + 1;
}

char* put_length(size_t length, char* at) {
  for (++length; length >= 0x80; length >>= 7) *at++ = static_cast<char>(length | 0x80);
  *at = static_cast<char>(length);
  return at + 1;
}

char* put_rare(const ColumnView& column, int64_t row, char* at);

[[gnu::always_inline]] inline char* put_value(const ColumnView& column, int64_t row, char* at) {
  if (column.is_null(row)) {
    *at = 0;
    return at + 1;
  }
  if (column.layout == Layout::kInt64) {
    return put_word(to_zigzag(load<int64_t>(column.values + 8 * row)), at);
  }
  if (column.layout == Layout::kDouble) {
    return put_word(std::byteswap(load<uint64_t>(column.values + 8 * row)), at);
  }
  if (column.layout == Layout::kInt32) {
    return put_word(to_zigzag(load<int32_t>(column.values + 4 * row)), at);
  }
  if (column.layout != Layout::kBytes) return put_rare(column, row, at);
  const std::string_view text = column.text(row);
  return std::ranges::copy(text, put_length(text.size(), at)).out;
}

char* put_rare(const ColumnView& column, int64_t row, char* at) {
  if (column.layout == Layout::kList) {
    at = put_length(column.offsets[row + 1] - column.offsets[row], at);
    for (int64_t item = column.offsets[row]; item < column.offsets[row + 1]; ++item) {
      at = put_value(column.children[0], item, at);
    }
    return at;
  }
  const bool is_true = column.layout == Layout::kBool && column.bit(row);
  *at++ = static_cast<char>(column.layout == Layout::kNull ? 0 : is_true ? 2 : 1);
  for (const ColumnView& field : column.children) at = put_value(field, row, at);
  return std::copy_n(column.values + row * column.width, column.width, at);
}

/// 0 for a null too.
size_t take_length(const char*& at) {
  size_t tag = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(*at++);
    tag |= static_cast<size_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return tag - (tag != 0 ? 1 : 0);
  }
}

uint64_t take_word(const char*& at) {
  static constexpr std::array<uint64_t, 10> kMasks{
      0,    0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF,
      ~0ULL};
  const auto tag = static_cast<uint8_t>(*at);
  const uint64_t word = load<uint64_t>(at + 1) & kMasks[tag];
  at += std::max<uint8_t>(tag, 1);
  return word;
}

const char* skip_value(const arrow::DataType& type, const char* at) {
  if (*at == 0) return at + 1;
  switch (layout_of(type)) {
    case Layout::kInt32:
    case Layout::kInt64:
    case Layout::kDouble: return at + *at;
    case Layout::kBytes: {
      const size_t length = take_length(at);
      return at + length;
    }
    case Layout::kList:
      for (size_t left = take_length(at); left > 0; --left) {
        at = skip_value(*type.field(0)->type(), at);
      }
      return at;
    case Layout::kStruct:
      ++at;
      for (const auto& field : type.fields()) at = skip_value(*field->type(), at);
      return at;
    default: return at + 1 + std::max(type.byte_width(), 0);
  }
}

/// Unpacks one array. `slots`, ascending, are those that have a packed value or null at their
/// cursor; the others lie under a null struct. So a sparse column costs only what it holds.
template <class Slots>
class Unpacker {
 public:
  Unpacker(const TypePtr& type, std::span<const char*> cursors, Slots slots)
      : cursors_(cursors),
        slots_(slots),
        array_(arrow::ArrayData::Make(type, std::ssize(cursors), {nullptr})) {}

  DataPtr unpack() {
    const Layout layout = layout_of(*array_->type);
    switch (layout) {
      case Layout::kNull: each([](size_t, const char*& at) { ++at; }); break;
      case Layout::kBool: booleans(); break;
      case Layout::kInt32: words<int32_t>(from_zigzag); break;
      case Layout::kInt64: words<int64_t>(from_zigzag); break;
      case Layout::kDouble: words<uint64_t>(std::byteswap<uint64_t>); break;
      case Layout::kBytes: strings(); break;
      case Layout::kList: lists(); break;
      case Layout::kStruct: structs(); break;
      default: fixed();
    }
    if (layout == Layout::kNull) array_->buffers[0] = nullptr;
    return array_;
  }

 private:
  [[nodiscard]] size_t length() const { return cursors_.size(); }

  template <class T>
  T* zeroed_unless_full(Buffer<T>& values, size_t count) const {
    T* const first = values.extend(count);
    if (slots_.size() < length()) std::fill_n(first, count, T());
    return first;
  }

  /// Calls `take(slot, cursor)` for each slot, and makes the validity.
  template <class Take>
  [[gnu::flatten]] void each(Take take) {
    const char** const cursors = cursors_.data();
    Buffer<uint64_t> validity;
    Buffer<int32_t> nulls;
    int32_t* null = nulls.room(slots_.size());
    for (const int32_t slot : slots_) {
      const char* at = cursors[slot];
      *null = slot;
      null += *at == 0 ? 1 : 0;
      take(slot, at);
      cursors[slot] = at;
    }
    nulls.end_at(null);
    array_->null_count = static_cast<int64_t>(length() - slots_.size() + nulls.size());
    if (array_->null_count == 0) return;
    const bool is_full = slots_.size() == length();
    validity.fill((length() + 63) / 64, is_full ? ~uint64_t{0} : 0);
    const auto flip = [&](int32_t slot) { validity[slot / 64] ^= uint64_t{1} << (slot % 64); };
    if (!is_full) std::ranges::for_each(slots_, flip);
    std::ranges::for_each(nulls, flip);
    array_->buffers[0] = validity.finish();
  }

  void booleans() {
    Buffer<uint64_t> bits;
    bits.fill((length() + 63) / 64, 0);
    each([&](size_t slot, const char*& at) {
      bits[slot / 64] |= static_cast<uint64_t>(*at++ >> 1) << (slot % 64);
    });
    array_->buffers.push_back(bits.finish());
  }

  template <class T, class Convert>
  [[gnu::always_inline]] void words(Convert convert) {
    Buffer<T> values;
    T* const out = zeroed_unless_full(values, length());
    each([=](size_t slot, const char*& at) { out[slot] = static_cast<T>(convert(take_word(at))); });
    array_->buffers.push_back(values.finish());
  }

  void fixed() {
    const size_t width = array_->type->byte_width();
    Bytes values;
    values.fill(length() * width, 0);
    each([&](size_t slot, const char*& at) {
      if (*at++ == 0) return;
      std::memcpy(&values[slot * width], at, width);
      at += width;
    });
    array_->buffers.push_back(values.finish());
  }

  /// `take(cursor, length)` takes the bytes or items of a value.
  template <class Take>
  void with_offsets(Take take) {
    Buffer<int32_t> offsets;
    int32_t* const sizes = zeroed_unless_full(offsets, length() + 1) + 1;
    each([&](size_t slot, const char*& at) {
      const size_t size = take_length(at);
      sizes[slot] = static_cast<int32_t>(size);
      take(at, size);
    });
    int64_t end = offsets[0] = 0;
    for (size_t i = 0; i < length(); ++i) sizes[i] = static_cast<int32_t>(end += sizes[i]);
    check_offset(end);
    array_->buffers.push_back(offsets.finish());
  }

  void strings() {
    Bytes text;
    text.room(16 * slots_.size());
    with_offsets([&](const char*& at, size_t size) {
      copy_with_slack(text.extend(size), at, size);
      at += size;
    });
    array_->buffers.push_back(text.finish());
  }

  void lists() {
    const TypePtr& item = array_->type->field(0)->type();
    std::vector<const char*> items;
    with_offsets([&](const char*& at, size_t size) {
      for (; size > 0; --size, at = skip_value(*item, at)) items.push_back(at);
    });
    array_->child_data.push_back(unpack_column(item, items));
  }

  void structs() {
    Buffer<int32_t> present;
    each([&](size_t slot, const char*& at) {
      if (*at++ != 0) present.push(static_cast<int32_t>(slot));
    });
    for (const auto& field : array_->type->fields()) {
      array_->child_data.push_back(
          Unpacker<std::span<const int32_t>>(field->type(), cursors_, present).unpack());
    }
  }

  std::span<const char*> cursors_;
  Slots slots_;
  DataPtr array_;
};

}  // namespace

RowBytes pack_rows(std::span<const DataPtr> columns, int64_t rows) {
  const RowsView view(columns, rows);
  return {rows, view.most_bytes, [all = std::span(view.columns)](int64_t row, char* at) {
            for (const ColumnView& column : all) at = put_value(column, row, at);
            return at;
          }};
}

DataPtr unpack_column(const TypePtr& basic, std::span<const char*> cursors) {
  return Unpacker(basic, cursors, std::views::iota(0, static_cast<int32_t>(cursors.size())))
      .unpack();
}

}  // namespace decant
