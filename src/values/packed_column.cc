#include "values/packed_column.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>

#include <array>
#include <functional>
#include <numeric>

#include "core/offsets.h"
#include "decant/error.h"
#include "values/coded.h"

namespace decant {
namespace {

constexpr int64_t kMostEntries = int64_t{1} << 16;

struct Header {
  uint32_t rows;
  uint32_t entries;
  uint8_t code_width;  // 0 where there are no codes.
  bool has_validity;
};

/// Of an entry before it is narrowed. A boolean takes a byte, and a string has no width.
size_t width_of(const arrow::DataType& type) {
  return type.id() == arrow::Type::BOOL ? 1 : std::max(type.byte_width(), 0);
}

/// Calls `visit` with a constant for the widths that are worth a loop of their own.
template <class Visit>
void with_width(size_t width, Visit visit) {
  switch (width) {
    case 1: return visit(std::integral_constant<size_t, 1>());
    case 2: return visit(std::integral_constant<size_t, 2>());
    case 4: return visit(std::integral_constant<size_t, 4>());
    case 8: return visit(std::integral_constant<size_t, 8>());
    default: return visit(width);
  }
}

/// Appends the lowest `width` bytes of the values at these positions, which lie `stride` apart.
void gather(const void* values, size_t stride, size_t width, std::span<const int32_t> positions,
            Bytes& out) {
  with_width(width, [=, to = out.extend(positions.size() * width)](auto size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < positions.size(); ++i) {
      std::memcpy(to + i * size, static_cast<const char*>(values) + positions[i] * stride, size);
    }
  });
}

/// Adds `base` to each of `count` numbers, in whole steps into the slack, which become vectors.
template <class From, class To>
void convert(const void* __restrict from, size_t count, To base, void* __restrict to) {
  constexpr size_t kStep = 16;
  for (size_t first = 0; first < count; first += kStep) {
    const char* const in = static_cast<const char*>(from) + first * sizeof(From);
    char* const out = static_cast<char*>(to) + first * sizeof(To);
    for (size_t i = 0; i < kStep; ++i) {
      store(out + i * sizeof(To), static_cast<To>(base + load<From>(in + i * sizeof(From))));
    }
  }
}

/// From numbers of `width` bytes. Returns where they end.
template <class Word>
const char* widen(const char* from, size_t width, size_t count, Word base, Word* to) {
  switch (width) {
    case 1: convert<uint8_t>(from, count, base, to); break;
    case 2: convert<uint16_t>(from, count, base, to); break;
    case 4: convert<uint32_t>(from, count, base, to); break;
    default: convert<Word>(from, count, base, to);
  }
  return from + count * width;
}

/// The bits in which any of the words differs from the first.
uint64_t differing_bits(std::span<const uint64_t> words) {
  std::array<uint64_t, 8> bits{};
  const uint64_t first = words[0];
  for (; words.size() >= bits.size(); words = words.subspan(bits.size())) {
    for (size_t i = 0; i < bits.size(); ++i) bits[i] |= words[i] ^ first;
  }
  for (const uint64_t word : words) bits[0] |= word ^ first;
  return std::ranges::fold_left(bits, uint64_t{0}, std::bit_or());
}

void append_bits_as_bytes(const uint8_t* bits, int64_t offset, int64_t count, void* to) {
  for (int64_t i = 0; i < count; i += 8) {
    const uint8_t* const at = bits + (offset + i) / 8;
    const int shift = static_cast<int>(offset % 8);
    const bool spans_two = shift + std::min<int64_t>(count - i, 8) > 8;
    const uint64_t eight = ((spans_two ? load<uint16_t>(at) : *at) >> shift) & 0xFF;
    const uint64_t spread = eight * 0x0101010101010101 & 0x8040201008040201;
    store(static_cast<char*>(to) + i, (spread + 0x7F7F7F7F7F7F7F7F) >> 7 & 0x0101010101010101);
  }
}

/// From bytes that are 0 or 1.
BitmapBuilder as_bits(Bytes& bytes) {
  const size_t count = bytes.size();
  bytes.fill(64, 0);
  BitmapBuilder bits;
  for (size_t first = 0; first < count; first += 64) {
    uint64_t word = 0;
    for (size_t i = 0; i < 64; i += 8) {
      word |= load<uint64_t>(&bytes[first + i]) * 0x0102040810204080 >> 56 << i;
    }
    bits.append(word, std::min<size_t>(64, count - first));
  }
  return bits;
}

class Unpacker {
 public:
  explicit Unpacker(TypePtr type) : type_(std::move(type)), width_(width_of(*type_)) {}

  DataPtr unpack(std::span<const char*> cursors) {
    size_t rows = 0;
    size_t entries = 0;
    bool has_codes = false;
    bool has_validity = false;
    for (const char* const at : cursors) {
      const auto header = load<Header>(at);
      rows += header.rows;
      entries += header.entries;
      has_codes |= header.code_width > 0;
      has_validity |= header.has_validity;
    }
    values_.room(entries * width_);
    if (width_ == 0) offsets_.push(0);
    if (has_codes) codes_.room(rows);
    if (has_validity) validity_.room(rows + 64);
    for (const char*& at : cursors) at = read_segment(at, has_codes, has_validity);

    arrow::BufferVector buffers{nullptr};
    if (width_ == 0) buffers.push_back(offsets_.finish());
    buffers.push_back(type_->id() == arrow::Type::BOOL ? as_bits(values_).finish()
                                                       : values_.finish());
    DataPtr array =
        arrow::ArrayData::Make(type_, static_cast<int64_t>(entries), std::move(buffers), 0);
    if (has_codes) {
      array = as_coded({arrow::int32(), static_cast<int64_t>(rows), {nullptr, codes_.finish()}, 0},
                       array);
    }
    if (has_validity) {
      BitmapBuilder validity = as_bits(validity_);
      array->null_count = validity.clear_bits();
      if (validity.clear_bits() > 0) array->buffers[0] = validity.finish();
    }
    return array;
  }

 private:
  const char* read_segment(const char* at, bool has_codes, bool has_validity) {
    const auto header = load<Header>(at);
    at = width_ == 0 ? read_strings(at + sizeof(Header), header.entries)
                     : read_values(at + sizeof(Header), header.entries);
    if (header.code_width > 0) {
      at = widen(at, header.code_width, header.rows, entries_, codes_.extend(header.rows));
    } else if (has_codes) {
      std::ranges::iota(std::span(codes_.extend(header.rows), header.rows), entries_);
    }
    entries_ += header.entries;
    if (header.has_validity) {
      validity_.append({at, header.rows});
      return at + header.rows;
    }
    if (has_validity) validity_.fill(header.rows, 1);
    return at;
  }

  const char* read_strings(const char* at, size_t count) {
    size_t end = values_.size();
    for (int32_t& offset : std::span(offsets_.extend(count), count)) {
      offset = static_cast<int32_t>(end += load<uint32_t>(at));
      at += sizeof(uint32_t);
    }
    check_offset(end);
    const size_t size = end - values_.size();
    values_.append({at, size});
    return at + size;
  }

  const char* read_values(const char* at, size_t count) {
    if (width_ != sizeof(uint64_t)) {
      values_.append({at, count * width_});
      return at + count * width_;
    }
    return widen(at + 9, static_cast<uint8_t>(at[8]), count, load<uint64_t>(at),
                 reinterpret_cast<uint64_t*>(values_.extend(count * width_)));
  }

  TypePtr type_;
  size_t width_;
  Bytes values_;
  Buffer<int32_t> offsets_;
  Buffer<uint32_t> codes_;
  Bytes validity_;
  uint32_t entries_ = 0;
};

}  // namespace

bool is_packable(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  return arrow::is_binary_like(id) ||
         (id != arrow::Type::DICTIONARY && id != arrow::Type::EXTENSION && width_of(type) > 0);
}

ColumnPacker::ColumnPacker(std::vector<DataPtr> chunks) : chunks_(std::move(chunks)) {
  const DataPtr dictionary = chunks_[0]->dictionary;
  const bool keeps_codes =
      dictionary && dictionary->length <= kMostEntries &&
      std::ranges::all_of(chunks_, [&](const auto& c) { return c->dictionary == dictionary; });
  const bool has_nulls = std::ranges::any_of(chunks_, &arrow::ArrayData::MayHaveNulls);
  width_ = kept_width_ = width_of(dictionary ? *dictionary->type : *chunks_[0]->type);
  size_t rows = 0;
  for (const DataPtr& chunk : chunks_) rows += chunk->length;
  if (keeps_codes) {
    codes_.room(rows);
    add_entries(*dictionary);
  } else {
    values_.room(rows * width_);
  }

  for (DataPtr& chunk : chunks_) {
    if (chunk->MayHaveNulls()) {
      append_bits_as_bytes(chunk->buffers[0]->data(), chunk->offset, chunk->length,
                           validity_.extend(chunk->length));
    } else if (has_nulls) {
      validity_.fill(chunk->length, 1);
    }
    if (keeps_codes) {
      convert<int32_t>(chunk->GetValues<int32_t>(1), chunk->length, uint16_t{0},
                       codes_.extend(chunk->length));
    } else {
      if (chunk->dictionary) chunk = decoded(*chunk);
      add_entries(*chunk);
    }
  }

  if (width_ == sizeof(uint64_t)) {
    const std::span words(reinterpret_cast<const uint64_t*>(values_.data()), entry_count_);
    const uint64_t differing = differing_bits(words) | 1;
    kept_width_ = std::bit_ceil((static_cast<size_t>(std::bit_width(differing)) + 7) / 8);
  }
  if (width_ > 0) entry_bytes_ = entry_count_ * kept_width_;
}

void ColumnPacker::add_entries(const arrow::ArrayData& array) {
  const auto count = static_cast<size_t>(array.length);
  entry_count_ += count;
  if (array.type->id() == arrow::Type::BOOL) {
    append_bits_as_bytes(array.buffers[1]->data(), array.offset, array.length,
                         values_.extend(count));
  } else if (width_ > 0) {
    values_.append({array.GetValues<char>(1, 0) + array.offset * width_, count * width_});
  } else {
    const auto* const offsets = array.GetValues<int32_t>(1);
    const char* const text = array.GetValues<char>(2, 0);
    std::string_view* const strings = strings_.extend(count);
    for (size_t i = 0; i < count; ++i) strings[i] = {text + offsets[i], text + offsets[i + 1]};
    entry_bytes_ += sizeof(uint32_t) * count + offsets[count] - offsets[0];
    has_slack_ &= text != nullptr && array.buffers[2]->capacity() - offsets[count] >= 64;
  }
}

void ColumnPacker::append_entries(std::span<const int32_t> entries, Bytes& out) const {
  if (width_ == sizeof(uint64_t)) {
    store(out.extend(width_), load<uint64_t>(values_.data()) & ~low_bits(8 * kept_width_));
    out.push(static_cast<char>(kept_width_));
  }
  if (width_ > 0) return gather(values_.data(), width_, kept_width_, entries, out);
  const std::string_view* const strings = strings_.data();
  size_t size = 0;
  for (char* at = out.extend(sizeof(uint32_t) * entries.size()); const int32_t entry : entries) {
    store(std::exchange(at, at + sizeof(uint32_t)), static_cast<uint32_t>(strings[entry].size()));
    size += strings[entry].size();
  }
  for (char* at = out.extend(size); const int32_t entry : entries) {
    const std::string_view text = strings[entry];
    if (has_slack_) {
      copy_with_slack(at, text.data(), text.size());
    } else {
      std::ranges::copy(text, at);
    }
    at += text.size();
  }
}

void ColumnPacker::append_segment(std::span<const int32_t> rows, Bytes& out) {
  const size_t code_width = entry_count_ <= 256 ? 1 : 2;
  const bool has_codes = !codes_.empty() && entry_bytes_ + rows.size() * code_width <
                                                rows.size() * entry_bytes_ / entry_count_;
  store(out.extend(sizeof(Header)),
        Header{.rows = static_cast<uint32_t>(rows.size()),
               .entries = static_cast<uint32_t>(has_codes ? entry_count_ : rows.size()),
               .code_width = static_cast<uint8_t>(has_codes ? code_width : 0),
               .has_validity = !validity_.empty()});
  if (has_codes) {
    std::ranges::iota(std::span(scratch_.reset(entry_count_), entry_count_), 0);
    append_entries(scratch_, out);
    gather(codes_.data(), sizeof(uint16_t), code_width, rows, out);
  } else if (!codes_.empty()) {
    std::ranges::transform(rows, scratch_.reset(rows.size()),
                           [codes = codes_.data()](int32_t row) { return codes[row]; });
    append_entries(scratch_, out);
  } else {
    append_entries(rows, out);
  }
  if (!validity_.empty()) gather(validity_.data(), 1, 1, rows, out);
}

DataPtr unpack_segments(const TypePtr& type, std::span<const char*> cursors) {
  return Unpacker(type).unpack(cursors);
}

}  // namespace decant
