#include "formats/orc/column_writer.h"

#include <arrow/type.h>

#include "formats/orc/kernels.h"

namespace decant::orc {

void Stripe::add(StreamKind kind, Bytes stream) {
  Area& area = kind >= StreamKind::kRowIndex ? index : data;
  const Message description =
      std::move(Message().number(1, kind).number(2, statistics.size()).number(3, stream.size()));
  area.descriptions += Message().nested(1, description).bytes();
  area.size += stream.size();
  area.streams.push_back(std::move(stream));
}

const uint64_t* gather_bits(const uint8_t* bitmap, const Selection& selection) {
  thread_local Buffer<uint64_t> gathered;
  const size_t count = selection.count;
  uint64_t* const words = gathered.reset(count / 64 + 2);
  const size_t shift = selection.offset % 8;
  bitmap += selection.offset / 8;
  if (selection.positions == nullptr) {
    std::memcpy(words, bitmap, (shift + count + 7) / 8);
    for (size_t i = 0; shift > 0 && 64 * i < count; ++i) {
      words[i] = words[i] >> shift | words[i + 1] << (64 - shift);
    }
    return words;
  }
  for (size_t first = 0; first < count; first += 64) {
    uint64_t word = 0;
    for (size_t i = std::min(count, first + 64); i-- > first;) {
      const size_t bit = shift + selection.positions[i];
      word = 2 * word + (bitmap[bit / 8] >> bit % 8 & 1);
    }
    words[first / 64] = word;
  }
  return words;
}

const arrow::FieldVector& subtypes_of(const arrow::DataType& type) {
  return type.id() == arrow::Type::MAP ? type.field(0)->type()->fields() : type.fields();
}

ColumnWriter::ColumnWriter(TypePtr type, const ColumnOptions& options)
    : type(std::move(type)),
      blocking(options.blocking),
      has_bloom_filter_(options.has_bloom_filter),
      present_(options.blocking) {}

void ColumnWriter::start_group() {
  groups.emplace_back();
  if (has_bloom_filter_) groups.back().bloom_filter.emplace();
  present_.mark();
  mark_streams();
  for (const auto& child : children_) child->start_group();
}

void ColumnWriter::mark_streams() {
  for (const auto& [kind, stream] : streams_) stream->mark();
}

void ColumnWriter::add(const Selection& rows) {
  if (rows.count == 0) return;
  Selection values = rows;
  Buffer<int32_t> positions;
  if (rows.array->MayHaveNulls()) {
    const uint64_t* const bits = gather_bits(rows.array->buffers[0]->data(), rows);
    present_.add(bits, rows.count);
    values.count = select_bits(bits, rows.count, positions.reset(rows.count));
  } else {
    present_.add_ones(rows.count);
  }
  if (values.count < rows.count) {
    for (size_t i = 0; rows.positions != nullptr && i < values.count; ++i) {
      positions[i] = rows.positions[positions[i]];
    }
    values.positions = positions.data();
  }
  groups.back().statistics.add_count(values.count, values.count < rows.count);
  if (values.count > 0) add_values(values);
}

size_t ColumnWriter::size() const {
  size_t size = held_size() + present_.size();
  for (const auto& [kind, stream] : streams_) size += stream->size();
  for (const auto& child : children_) size += child->size();
  return size;
}

Message ColumnWriter::finish_values(Stripe& /*stripe*/) {
  const bool has_integers = std::ranges::any_of(streams_, [](const auto& stream) {
    return dynamic_cast<const IntegerStream*>(stream.second.get()) != nullptr;
  });
  return std::move(Message().number(1, has_integers ? Encoding::kDirectV2 : Encoding::kDirect));
}

void ColumnWriter::finish(Stripe& stripe) {
  constexpr int kTimesInUtc = 1;
  Message encoding = finish_values(stripe);
  if (has_bloom_filter_) encoding.number(3, kTimesInUtc);
  stripe.encodings.nested(2, encoding);

  Statistics all;
  for (const Group& group : groups) all.merge(group.statistics);
  if (all.has_null()) stripe.add(StreamKind::kPresent, present_.finish());
  for (const auto& [kind, stream] : streams_) stripe.add(kind, stream->finish());
  add_index(stripe, all.has_null());
  stripe.statistics.push_back(std::move(all));
  for (auto& child : children_) std::exchange(child, nullptr)->finish(stripe);
}

void ColumnWriter::add_index(Stripe& stripe, bool has_null) const {
  Message index;
  Message filters;
  std::vector<uint64_t> positions;
  for (size_t i = 0; i < groups.size(); ++i) {
    positions.clear();
    if (has_null) present_.add_positions(i, positions);
    for (const auto& [kind, stream] : streams_) stream->add_positions(i, positions);
    index.nested(1, Message().packed(1, positions).nested(2, groups[i].statistics.message(*type)));
    if (const auto& filter = groups[i].bloom_filter) filters.nested(1, filter->message());
  }
  const auto add_stream = [&](StreamKind kind, const Message& message) {
    Bytes stream;
    append_blocks(blocking, message.bytes(), stream);
    stripe.add(kind, std::move(stream));
  };
  add_stream(StreamKind::kRowIndex, index);
  if (has_bloom_filter_) add_stream(StreamKind::kBloomFilter, filters);
}

}  // namespace decant::orc
