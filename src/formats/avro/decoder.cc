#include "formats/avro/decoder.h"

#include <arrow/type.h>

#include <algorithm>

#include "decant/error.h"
#include "formats/avro/binary.h"

namespace decant::avro {
namespace {

using Step = Column::Step;

constexpr size_t kBatchBytes = size_t{8} << 20;
/// One byte of a null item has a slot in every field inside it.
constexpr int64_t kBatchSlotBytes = int64_t{48} << 20;

const char* decode(std::span<Column> columns, const char* at, const char* end, size_t slot);

template <class T>
void put(Column& column, size_t slot, T value) {
  store(column.slots.data() + slot * sizeof(T), value);
}

void put_bytes(Column& column, size_t slot, const char* bytes, size_t size) {
  put(column, slot + 1, static_cast<uint32_t>(size));
  copy_with_slack(column.text.extend(size), bytes, size);
}

[[gnu::noinline]] const char* decode_items(Column& list, const char* at, const char* end,
                                           size_t slot) {
  Column& items = list.children[0];
  const size_t first = list.item_count;
  while (const int64_t count = read_item_count(at, end, list.items_are_empty)) {
    if (list.items_are_empty && list.item_count + count > kMostEmptyValues) {
      throw Error("arrays hold more than 16 million items that take no bytes");
    }
    for (int64_t i = 0; i < count; ++i) {
      // Room follows the items that are there, not the count that is claimed.
      if (list.item_count == items.capacity) items.grow();

      at = decode({&items, 1}, at, end, list.item_count++);
    }
  }
  put(list, slot + 1, static_cast<uint32_t>(list.item_count - first));
  return at;
}

[[gnu::noinline]] const char* decode_rare(Column& column, const char* at, const char* end,
                                          size_t slot) {
  if (column.step == Step::kUnion) {
    const int member = column.member_of_tag[read_tag(at, column.member_of_tag.size())];
    if (member < 0 || at > end) return at;
    Column& chosen = column.children[member];
    put(column, slot, static_cast<int8_t>(member));
    if (chosen.field->nullable()) chosen.valid[slot] = 1;
    return decode({&chosen, 1}, at, end, slot);
  }
  if (column.step == Step::kEnum) {
    put(column, slot, static_cast<int32_t>(read_tag(at, column.type->symbols.size())));
    return at;
  }
  const char* const after = skip_value(*column.type, at, end);
  if (column.step == Step::kRecursion) put_bytes(column, slot, at, after - at);
  if (column.step == Step::kFixed)
    std::memcpy(&column.slots[slot * column.width], at, column.width);
  return after;
}

[[gnu::always_inline]] inline const char* decode_value(Column& column, const char* at,
                                                       const char* end, size_t slot) {
  switch (column.step) {
    case Step::kInt: {
      const int64_t value = read_long(at);
      if (!std::in_range<int32_t>(value)) refuse_damaged("an int has more than 32 bits");
      put(column, slot, static_cast<int32_t>(value));
      return at;
    }
    case Step::kLong: put(column, slot, read_long(at)); return at;
    case Step::kBoolean:
      if ((*at & ~1) != 0) refuse_damaged("a boolean is neither 0 nor 1");
      put(column, slot, *at);
      return at + 1;
    case Step::kFloat: put(column, slot, load<uint32_t>(at)); return at + 4;
    case Step::kDouble: put(column, slot, load<uint64_t>(at)); return at + 8;
    case Step::kBytes: {
      const size_t size = read_size(at, end);
      put_bytes(column, slot, at, size);
      return at + size;
    }
    case Step::kRecord: return decode(column.children, at, end, slot);
    case Step::kItems: return decode_items(column, at, end, slot);
    case Step::kSkipLong: read_long(at); return at;
    case Step::kSkipFixed: return at + column.width;
    case Step::kSkipBytes: {
      const size_t size = read_size(at, end);
      return at + size;
    }
    default: return decode_rare(column, at, end, slot);
  }
}

/// Decodes one value for each column. `at` is at most `end`, before and after.
const char* decode(std::span<Column> columns, const char* at, const char* end, size_t slot) {
  for (Column& column : columns) {
    if (!column.is_optional) {
      at = decode_value(column, at, end, slot);
    } else if (const char tag = *at++; tag == column.value_tag) {
      column.valid[slot] = 1;
      at = decode_value(column, at, end, slot);
    } else if ((tag & ~2) != 0) {
      refuse_damaged("a value is neither null nor its one other choice");
    }
    if (at > end) refuse_damaged("a row runs past its end");
  }
  return at;
}

}  // namespace

Decoder::Decoder(const std::vector<AvroType::Field>& members, const arrow::FieldVector& fields,
                 size_t most_rows, int64_t stored)
    : allowance_(stored),
      row_(members, fields),
      most_rows_(std::clamp<size_t>(kBatchBytes / row_.slot_bytes(), 1, most_rows)) {}

bool Decoder::is_full() const {
  return rows_ == most_rows_ || bytes_ >= kBatchBytes ||
         (rows_ > 0 && allowance_.spent() >= kBatchSlotBytes);
}

void Decoder::add(std::string_view& bytes, int64_t& rows) {
  if (row_.capacity == 0) {
    Allowance::spend(most_rows_, row_.slot_bytes());
    row_.reserve(most_rows_);
  }
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  const char* const enough = at + std::min(bytes.size(), kBatchBytes - bytes_);
  const size_t last = rows_ + std::min<size_t>(rows, most_rows_ - rows_);
  size_t slot = rows_;
  while (slot < last && at <= enough) {
    at = decode(row_.children, at, end, slot++);
    if (allowance_.spent() >= kBatchSlotBytes) break;
  }
  rows -= static_cast<int64_t>(slot - std::exchange(rows_, slot));
  bytes_ += at - bytes.data();
  bytes = {at, end};
}

DataPtr Decoder::finish() {
  bytes_ = 0;
  DataPtr rows = row_.finish(std::exchange(rows_, 0));
  allowance_.begin_batch(1);  // It cannot go back, so a batch has a row's limit.
  return rows;
}

}  // namespace decant::avro
