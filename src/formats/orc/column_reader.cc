#include "formats/orc/column_reader.h"

#include <arrow/array/data.h>

#include "formats/orc/kernels.h"
#include "formats/orc/proto.h"
#include "values/spread.h"

namespace decant::orc {

ColumnReader::ColumnReader(const StripeContext& stripe, const Column& column)
    : stripe(stripe), column(column), is_required_(column.attributes.contains(kNotNullAttribute)) {
  if (stripe.footer.has(column, StreamKind::kPresent)) {
    present_ = &open<BitDecoder>(StreamKind::kPresent);
  }
}

DataPtr ColumnReader::read(const Presence& rows) {
  if (present_ == nullptr || rows.count == 0) return read_values(rows);
  Buffer<uint64_t> bits;
  present_->read_bits(rows.count, bits);
  Buffer<int32_t> slots;
  slots.advance(select_bits(bits.data(), rows.count, slots.room(rows.count)));
  if (std::cmp_equal(slots.size(), rows.count)) return read_values(rows);
  if (is_required_) present_->refuse("a column that is marked as not null has a null");

  if (!rows.is_all()) {
    for (int32_t& slot : slots) slot = rows.slots[slot];
  }
  return read_values(
      {.length = rows.length,
       .count = static_cast<int32_t>(slots.size()),
       .slots = slots,
       .bitmap = rows.is_all() ? bits.finish() : spread_validity(slots, rows.length)});
}

bool ColumnReader::seek(size_t group) {
  std::vector<uint64_t> positions;
  if (!streams_.empty()) {
    const Extent extent = stripe.footer.extent(column, StreamKind::kRowIndex);
    InputStream index(stripe.file.storage, extent);
    size_t number = 0;
    Field{.bytes = index.whole(), .offset = extent.offset}.for_each([&](const Field& entry) {
      if (entry.id != 1 || number++ != group) return;
      entry.for_each([&](const Field& field) {
        if (field.id == 1) field.add_numbers_to(positions);
      });
    });
  }
  size_t expected = 0;
  for (const auto& stream : streams_) expected += stream->position_count();
  if (positions.size() != expected) return false;
  for (std::span rest = positions; const auto& stream : streams_) {
    stream->seek(rest.first(stream->position_count()));
    rest = rest.subspan(stream->position_count());
  }
  return std::ranges::all_of(children, [&](const auto& child) { return child->seek(group); });
}

void ColumnReader::require_end() {
  for (const auto& stream : streams_) {
    if (!stream->at_end()) stream->refuse("a stream has more values than it should");
  }
  // liborc's writer gives a member a spare value for each union that is null.
  if (column.kind == Kind::kUnion) return;
  for (const auto& child : children) child->require_end();
}

DataPtr ColumnReader::make_array(const Presence& values, arrow::BufferVector buffers) const {
  buffers[0] = values.bitmap;
  return std::make_shared<arrow::ArrayData>(column.type, values.length, std::move(buffers),
                                            values.length - values.count);
}

std::shared_ptr<arrow::Buffer> offsets_of_slots(Buffer<int32_t>& offsets, const Presence& values) {
  if (values.is_all()) return std::exchange(offsets, {}).finish();
  return spread_offsets(offsets.data() + 1, values.slots, values.length);
}

std::pair<std::shared_ptr<arrow::Buffer>, int32_t> read_offsets(IntegerDecoder& lengths,
                                                                const Presence& values) {
  thread_local Buffer<int64_t> sizes;
  lengths.read(values.count, sizes);
  thread_local Buffer<int32_t> offsets;
  int32_t* out = offsets.reset(values.count + 1);
  *out++ = 0;
  uint64_t total = 0;
  uint64_t all_bits = 0;
  for (const int64_t size : sizes) {
    all_bits |= size;
    *out++ = static_cast<int32_t>(total += size);
  }
  if ((all_bits | total) >= INT32_MAX) {
    lengths.refuse("a length is false, or the values of a few rows are over 2 GB");
  }
  return {offsets_of_slots(offsets, values), static_cast<int32_t>(total)};
}

}  // namespace decant::orc
