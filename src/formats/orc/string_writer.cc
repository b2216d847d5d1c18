#include <arrow/type.h>
#include <hwy/contrib/sort/vqsort.h>

#include <cmath>

#include "formats/orc/column_writer.h"
#include "formats/orc/kernels.h"
#include "values/byte_strings.h"
#include "values/bytes_dictionary.h"

namespace decant::orc {
namespace {

/// Sorts keys whose low 16 bits number entries that agree on their first `depth` bytes. Above those
/// bits go the next five bytes and how many there are, so that numbers are compared, not strings.
void sort_entries(const BytesDictionary& dictionary, std::span<uint64_t> keys, size_t depth) {
  constexpr size_t kStep = 5;
  constexpr size_t kDeepest = 200;
  const auto rest_of = [&](uint64_t key) { return dictionary[key & 0xFFFF].substr(depth); };
  if (keys.size() <= 2 || depth > kDeepest) {
    std::ranges::sort(keys, {}, rest_of);
    return;
  }
  uint64_t difference = 0;
  for (uint64_t& key : keys) {
    const std::string_view rest = rest_of(key);
    const size_t size = std::min(rest.size(), kStep);
    key = std::byteswap(load<uint64_t>(rest.data()) & low_bits(8 * size)) | size << 16 |
          (key & 0xFFFF);
    difference |= key ^ keys[0];
  }
  if (difference >> 16 != 0) hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending());
  for (size_t first = 0, end = 0; first < keys.size(); first = end) {
    while (end < keys.size() && keys[end] >> 16 == keys[first] >> 16) ++end;
    if (end - first > 1) sort_entries(dictionary, keys.subspan(first, end - first), depth + kStep);
  }
}

/// A stripe's strings go into a dictionary for as long as that pays. No stream is open until then:
/// either the dictionary is given up and they are written out, or it is sorted at the end.
class StringWriter final : public ColumnWriter {
 public:
  StringWriter(const TypePtr& type, const ColumnOptions& options) : ColumnWriter(type, options) {
    if (type->id() == arrow::Type::BINARY) open_direct();
  }

 private:
  static constexpr size_t kMostEntries = 65'000;
  static constexpr size_t kMostBytes = size_t{8} << 20;
  static constexpr size_t kFirstReview = 512;

  void add_values(const Selection& values) override {
    if (values.array->dictionary) return add_coded(values);
    thread_local Bytes copy;
    const Strings strings = strings_of(*values.array, values[0], values[values.count - 1], copy);
    const auto add_all = [&](auto value) {
      add_each(values.count, value, [&](size_t first, size_t count, uint16_t* indices) {
        return look_up(count, [=](size_t i) { return value(first + i); }, indices);
      });
    };
    if (values.positions == nullptr) {
      add_all([strings, first = values.offset](size_t i) { return strings[first + i]; });
    } else {
      add_all([strings, first = values.offset, positions = values.positions](size_t i) {
        return strings[first + positions[i]];
      });
    }
  }

  void add_coded(const Selection& values) {
    const DataPtr& entries = values.array->dictionary;
    const Strings strings{.offsets = entries->GetValues<int32_t>(1),
                          .bytes = entries->GetValues<char>(2, 0),
                          .base = 0};
    thread_local Buffer<int32_t> gathered;
    const int32_t* codes = values.array->GetValues<int32_t>(1, values.offset);
    if (values.positions != nullptr) {
      int32_t* const out = gathered.reset(values.count);
      for (size_t i = 0; i < values.count; ++i) out[i] = codes[values.positions[i]];
      codes = out;
    }
    if (coded_from_ != entries && data_ == nullptr) {
      coded_from_ = entries;
      index_of_code_.clear();
      index_of_code_.fill(entries->length, kUnseen);
    }
    add_each(
        values.count, [=](size_t i) { return strings[codes[i]]; },
        [&](size_t first, size_t count, uint16_t* indices) {
          return look_up_codes(strings, {codes + first, count}, indices);
        });
  }

  /// Each entry of the input's dictionary is hashed once, when its code first comes.
  bool look_up_codes(const Strings& strings, std::span<const int32_t> codes, uint16_t* indices) {
    uint16_t* const known = index_of_code_.data();
    thread_local Buffer<int32_t> new_codes;
    int32_t* const unseen = new_codes.reset(codes.size());
    size_t count = 0;
    for (size_t i = 0; i < codes.size(); ++i) {
      unseen[count] = codes[i];
      count += (indices[i] = known[codes[i]]) == kUnseen ? 1 : 0;
    }
    if (count == 0) return true;
    if (!look_up(count, [=](size_t i) { return strings[unseen[i]]; }, indices)) return false;
    for (size_t i = 0; i < count; ++i) known[unseen[i]] = indices[i];
    for (size_t i = 0; i < codes.size(); ++i) indices[i] = known[codes[i]];
    return true;
  }

  template <class Value>
  bool look_up(size_t count, Value value, uint16_t* indices) {
    return dictionary_.look_up(count, value, kMostEntries, kMostBytes, indices);
  }

  template <class Value, class LookUp>
  void add_each(size_t count, Value value, LookUp look_up_run) {
    size_t done = 0;
    while (done < count && data_ == nullptr) {
      group_starts_.resize(groups.size(), indices_.size());
      const size_t run = std::min(count - done, next_review_ - indices_.size());
      if (!look_up_run(done, run, indices_.room(run))) {
        give_up_dictionary();
        break;
      }
      indices_.advance(run);
      done += run;
      if (indices_.size() < next_review_) break;
      next_review_ *= 2;
      if (!dictionary_may_pay()) give_up_dictionary();
    }
    write_direct(count - done, [=](size_t i) { return value(done + i); }, groups.back());
  }

  /// Whether values repeat as often as if they were drawn evenly from a dictionary of some size.
  [[nodiscard]] bool dictionary_may_pay() const {
    constexpr double kSize = 50'000;
    const double expected = -kSize * std::expm1(-static_cast<double>(indices_.size()) / kSize);
    return static_cast<double>(dictionary_.size()) < expected;
  }

  void open_direct() {
    data_ = &open<OutputStream>(StreamKind::kData);
    lengths_ = &open<IntegerStream>(StreamKind::kLength, /*is_signed=*/false);
  }

  template <class Value>
  void write_direct(size_t count, Value value, Group& group) {
    if (count == 0) return;
    thread_local Buffer<int64_t> scratch;
    int64_t* const lengths = scratch.reset(count);
    int64_t size = 0;
    for (size_t i = 0; i < count; ++i) size += lengths[i] = std::ssize(value(i));
    char* out = data_->pending().extend(size);
    ByteExtremes extremes(value(0), /*is_signed=*/false);
    for (size_t i = 0; i < count; ++i) {
      const std::string_view text = value(i);
      extremes.add(text);
      copy_with_slack(out, text.data(), text.size());
      out += text.size();
    }
    data_->drain();
    lengths_->add(scratch);
    group.statistics.add_strings(extremes.min(), extremes.max(), size);
    for (size_t i = 0; group.bloom_filter && i < count; ++i)
      group.bloom_filter->add_bytes(value(i));
  }

  /// Marks the streams for each group so far, and calls `write` with its indices if it has any.
  template <class Write>
  void for_each_group(Write write) {
    group_starts_.resize(groups.size() + 1, indices_.size());
    for (size_t i = 0; i < groups.size(); ++i) {
      mark_streams();
      const std::span indices(indices_.data() + group_starts_[i],
                              indices_.data() + group_starts_[i + 1]);
      if (!indices.empty()) write(indices, groups[i]);
    }
  }

  void give_up_dictionary() {
    open_direct();
    for_each_group([&](std::span<const uint16_t> indices, Group& group) {
      write_direct(indices.size(), [&](size_t i) { return dictionary_[indices[i]]; }, group);
    });
    dictionary_.drop(0);
    indices_ = {};
    index_of_code_ = {};
    coded_from_ = nullptr;
  }

  [[nodiscard]] size_t held_size() const override {
    return 2 * indices_.size() + dictionary_.plain(dictionary_.size()).size();
  }

  Message finish_values(Stripe& stripe) override {
    if (data_ == nullptr && 5 * dictionary_.size() >= 4 * indices_.size()) give_up_dictionary();
    if (data_ != nullptr) return ColumnWriter::finish_values(stripe);

    Buffer<uint64_t> order;
    for (size_t i = 0; i < dictionary_.size(); ++i) order.push(i);
    sort_entries(dictionary_, order, 0);
    for (uint64_t& key : order) key &= 0xFFFF;
    write_ranks(order, write_dictionary(order, stripe));
    return std::move(Message().number(1, Encoding::kDictionaryV2).number(2, order.size()));
  }

  struct Ranked {
    uint32_t rank;
    uint32_t size;
  };

  Buffer<Ranked> write_dictionary(std::span<const uint64_t> order, Stripe& stripe) const {
    Buffer<Ranked> entries;
    entries.reset(order.size());
    Buffer<int64_t> sizes;
    OutputStream text(blocking);
    for (uint32_t rank = 0; rank < order.size(); ++rank) {
      const std::string_view entry = dictionary_[order[rank]];
      entries[order[rank]] = {.rank = rank, .size = static_cast<uint32_t>(entry.size())};
      sizes.push(std::ssize(entry));
      copy_with_slack(text.pending().extend(entry.size()), entry.data(), entry.size());
    }
    IntegerStream lengths(blocking, /*is_signed=*/false);
    lengths.add(sizes);
    stripe.add(StreamKind::kDictionaryData, text.finish());
    stripe.add(StreamKind::kLength, lengths.finish());
    return entries;
  }

  void write_ranks(std::span<const uint64_t> order, const Buffer<Ranked>& entries) {
    auto& data = open<IntegerStream>(StreamKind::kData, /*is_signed=*/false);
    Buffer<int64_t> ranks;
    for_each_group([&](std::span<const uint16_t> indices, Group& group) {
      int64_t* const out = ranks.reset(indices.size());
      int64_t size = 0;
      for (size_t i = 0; i < indices.size(); ++i) {
        const Ranked entry = entries[indices[i]];
        out[i] = entry.rank;
        size += entry.size;
      }
      data.add(ranks);
      const IntegerShape shape = shape_of(ranks);
      group.statistics.add_strings(dictionary_[order[shape.min]], dictionary_[order[shape.max]],
                                   size);
      if (!group.bloom_filter) return;
      std::vector<bool> is_added(order.size());
      for (const uint16_t index : indices) {
        if (!is_added[index]) group.bloom_filter->add_bytes(dictionary_[index]);
        is_added[index] = true;
      }
    });
  }

  static constexpr uint16_t kUnseen = UINT16_MAX;

  BytesDictionary dictionary_{/*has_lengths=*/false};
  Buffer<uint16_t> indices_;
  std::vector<size_t> group_starts_;
  size_t next_review_ = kFirstReview;
  DataPtr coded_from_;
  Buffer<uint16_t> index_of_code_;

  // Set once the strings are written directly.
  OutputStream* data_ = nullptr;
  IntegerStream* lengths_ = nullptr;
};

}  // namespace

std::unique_ptr<ColumnWriter> make_string_writer(const TypePtr& type,
                                                 const ColumnOptions& options) {
  return std::make_unique<StringWriter>(type, options);
}

}  // namespace decant::orc
