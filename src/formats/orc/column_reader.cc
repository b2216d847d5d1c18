#include "formats/orc/column_reader.h"

#include <arrow/array/data.h>

#include "core/check.h"
#include "core/offsets.h"
#include "formats/allowance.h"
#include "formats/orc/kernels.h"
#include "formats/orc/proto.h"
#include "values/spread.h"

namespace decant::orc {

ColumnReader::ColumnReader(const StripeContext& stripe, const Column& column)
    : stripe(stripe),
      column(column),
      type(column.type),
      is_required_(column.attributes.contains(kNotNullAttribute)) {
  if (stripe.footer.has(column, StreamKind::kPresent)) {
    present_ = &open<BitDecoder>(StreamKind::kPresent);
  }
}

DataPtr ColumnReader::read(const Presence& rows) {
  if (present_ == nullptr || rows.picks.length() == 0) return read_values(rows);
  Buffer<uint64_t> bits;
  present_->read_bits(rows.picks.length(), bits);
  Buffer<int32_t> slots;
  Buffer<int32_t> ranks;
  Presence values = rows;
  if (rows.picks.is_all()) {
    slots.advance(select_bits(bits.data(), rows.count, slots.room(rows.count)));
    values.picks = Picks::all(slots.size());
  } else {
    values.picks = rows.picks.among(bits.data(), ranks, slots);
  }
  if (std::cmp_equal(slots.size(), rows.count)) return read_values(values);
  if (is_required_) present_->refuse("a column that is marked as not null has a null");

  if (!rows.is_all()) {
    for (int32_t& slot : slots) slot = rows.slots[slot];
  }
  values.count = static_cast<int32_t>(slots.size());
  values.slots = slots;
  values.bitmap =
      rows.is_all() && rows.picks.is_all() ? bits.finish() : spread_validity(slots, rows.length);
  return read_values(values);
}

std::span<const uint64_t> RowIndex::positions_of(size_t group) const {
  if (group + 1 >= starts.size()) return {};
  return std::span(positions).subspan(starts[group], starts[group + 1] - starts[group]);
}

const RowIndex& ColumnReader::shared_index() const {
  const std::scoped_lock lock(stripe.cache.index_mutex);
  auto& indexes = stripe.cache.indexes;
  if (const auto found = indexes.find(column.id); found != indexes.end()) return found->second;
  RowIndex index;
  const Extent extent = stripe.footer.extent(column, StreamKind::kRowIndex);
  const Allowance allowance(extent.size, "the row index");
  for_each_entry(stripe.storage, extent, [&](const Field& entry) {
    Allowance::spend(entry.bytes.size() + 1, sizeof(uint64_t));
    entry.for_each([&](const Field& field) {
      if (field.id == 1) field.add_numbers_to(index.positions);
    });
    index.starts.push_back(index.positions.size());
  });
  return indexes[column.id] = std::move(index);
}

bool ColumnReader::can_seek(size_t group) {
  if (!streams_.empty()) {
    if (index_ == nullptr) index_ = &shared_index();
    size_t expected = 0;
    for (const auto& stream : streams_) expected += stream->position_count();
    if (index_->positions_of(group).size() != expected) return false;
  }
  return std::ranges::all_of(children, [&](const auto& child) { return child->can_seek(group); });
}

void ColumnReader::seek(size_t group) {
  for (size_t used = 0; const auto& stream : streams_) {
    stream->seek(index_->positions_of(group).subspan(used, stream->position_count()));
    used += stream->position_count();
  }
  for (const auto& child : children) child->seek(group);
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
  return std::make_shared<arrow::ArrayData>(type, values.length, std::move(buffers),
                                            values.length - values.count);
}

std::shared_ptr<arrow::Buffer> offsets_of_slots(Buffer<int32_t>& offsets, const Presence& values) {
  if (values.is_all()) return std::exchange(offsets, {}).finish();
  return spread_offsets(offsets.data() + 1, values.slots, values.length);
}

std::pair<std::shared_ptr<arrow::Buffer>, int32_t> read_offsets(IntegerDecoder& lengths,
                                                                const Presence& values,
                                                                uint64_t weight,
                                                                Buffer<Stretch>& stretches) {
  thread_local Buffer<int64_t> sizes;
  lengths.read(values.picks.length(), sizes);
  uint64_t all_bits = 0;
  if (!values.picks.is_all()) {
    for (size_t i = 0, done = 0; i <= values.picks.count(); ++i, ++done) {
      size_t passed = 0;
      for (const size_t next = values.picks[i]; done < next; ++done) {
        all_bits |= sizes[done];
        passed += sizes[done];
      }
      const int64_t picked = done < sizes.size() ? sizes[i] = sizes[done] : 0;
      stretches.push({.passed = passed, .picked = static_cast<size_t>(picked)});
    }
    sizes.truncate(values.count);
  }
  thread_local Buffer<int32_t> offsets;
  int32_t* out = offsets.reset(values.count + 1);
  *out++ = 0;
  uint64_t total = 0;
  for (const int64_t size : sizes) {
    all_bits |= size;
    *out++ = static_cast<int32_t>(total += size);
  }
  if (all_bits < INT32_MAX) at_byte(lengths.offset(), [&] { Allowance::spend(total, weight); });
  if ((all_bits | total) >= INT32_MAX) {
    lengths.refuse("a length is false, or " + std::string(kOffsetOverflow));
  }
  if (values.picks.is_all()) stretches.push({.passed = 0, .picked = total});
  return {offsets_of_slots(offsets, values), static_cast<int32_t>(total)};
}

}  // namespace decant::orc
