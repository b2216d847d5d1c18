#include <arrow/array.h>
#include <arrow/type.h>
#include <parquet/schema.h>

#include <algorithm>

#include "core/strings.h"
#include "formats/parquet/dictionary_encoder.h"
#include "values/byte_strings.h"
#include "values/bytes_dictionary.h"
#include "values/coded.h"
#include "values/printer.h"
#include "values/types.h"

namespace decant {
namespace {

using arrow::Type;

constexpr size_t kLongestBound = 64;

Bound lower_bound(std::string_view min, bool is_text) {
  const std::string_view start =
      is_text ? utf8_prefix(min, kLongestBound) : min.substr(0, kLongestBound);
  return {.value = std::string(start), .is_exact = start.size() == min.size()};
}

std::optional<Bound> upper_bound(std::string_view max, bool is_text) {
  Bound bound = lower_bound(max, is_text);
  if (!bound.is_exact && !raise_prefix(bound.value, is_text)) return std::nullopt;
  return bound;
}

class BytesEncoder final : public DictionaryEncoder {
 public:
  BytesEncoder(const arrow::DataType& type, const parquet::ColumnDescriptor& column)
      : width_(column.physical_type() == parquet::Type::BYTE_ARRAY ? 0 : column.type_length()),
        is_decimal_(arrow::is_decimal(type.id())),
        is_text_(column.logical_type()->is_string() || column.logical_type()->is_JSON()),
        has_order_(is_decimal_ || column.sort_order() == parquet::SortOrder::UNSIGNED),
        dictionary_(width_ == 0) {}

  void add(const Selection& selection) override {
    if (selection.array->type->id() == Type::DICTIONARY) return add_encoded(selection);
    if (width_ > 0) return add_fixed(selection);
    const Strings strings =
        strings_of(*selection.array, selection[0], selection[selection.count - 1], scratch());
    if (selection.positions == nullptr) {
      add_each(selection.count,
               [strings, first = selection.offset](size_t i) { return strings[first + i]; });
    } else {
      add_each(selection.count,
               [strings, first = selection.offset, positions = selection.positions](size_t i) {
                 return strings[first + positions[i]];
               });
    }
  }

  [[nodiscard]] bool less(std::string_view a, std::string_view b) const override {
    const bool signs_differ = is_decimal_ && ((a[0] ^ b[0]) & 0x80) != 0;
    return signs_differ ? b < a : a < b;
  }

 private:
  static Bytes& scratch() {
    thread_local Bytes bytes;
    bytes.clear();
    return bytes;
  }

  template <class Value>
  void add_each(size_t count, Value value) {
    add_values(
        count,
        [&](size_t first, size_t run, uint16_t* indices) {
          return look_up(run, [=](size_t i) { return value(first + i); }, indices);
        },
        [&](size_t first, size_t run, Bytes& plain) {
          write_plain(run, [=](size_t i) { return value(first + i); }, plain);
        });
  }

  /// The entries of a dictionary that the schema asks for go in first, which keeps their order.
  void take_dictionary(const arrow::ArrayData& array) {
    const arrow::ArrayData& values = *(source_ = array.dictionary);
    source_entries_ =
        values.length == 0 ? Pieces() : source_strings_.of(Selection::of(values, 0, values.length));
    index_of_code_.clear();
    index_of_code_.fill(values.length, kUnknown);
    if (!is_coded(array) && source_entries_.bytes < kMostBytes / 2 &&
        std::cmp_less(values.length, kMostEntries / 2) && insist()) {
      Buffer<uint16_t> unused;
      look_up(
          values.length, [&](size_t i) { return source_entries_[i]; }, unused.reset(values.length));
    }
  }

  static const int32_t* codes_of(const Selection& selection) {
    const bool is_other_width = selection.array->type->byte_width() != 4;
    const auto* const all = selection.array->GetValues<int32_t>(1, 0);
    if (!is_other_width && selection.positions == nullptr) return all + selection.offset;
    thread_local Buffer<int32_t> gathered;
    int32_t* const codes = gathered.reset(selection.count);
    if (is_other_width) {
      auto data = selection.array->Copy();
      data->length += std::exchange(data->offset, 0);
      const arrow::DictionaryArray array(data);
      selection.for_each(
          [&](size_t i, int64_t at) { codes[i] = static_cast<int32_t>(array.GetValueIndex(at)); });
    } else {
      selection.for_each([=](size_t i, int64_t at) { codes[i] = all[at]; });
    }
    return codes;
  }

  /// Only the first use of each code is looked up by its text.
  void add_encoded(const Selection& selection) {
    if (source_ != selection.array->dictionary) take_dictionary(*selection.array);
    const int32_t* const codes = codes_of(selection);
    const auto look_up_codes = [&](size_t first, size_t run, uint16_t* indices) {
      uint16_t* const known = index_of_code_.data();
      for (size_t i = 0; i < run; ++i) {
        const int32_t code = codes[first + i];
        if (known[code] == kUnknown &&
            !look_up(1, [&](size_t) { return source_entries_[code]; }, known + code))
          return false;
        indices[i] = known[code];
      }
      return true;
    };
    add_values(selection.count, look_up_codes, [&](size_t first, size_t run, Bytes& plain) {
      write_plain(
          run,
          [entries = source_entries_, own = codes + first](size_t i) { return entries[own[i]]; },
          plain);
    });
  }

  void add_fixed(const Selection& selection) {
    const size_t source_width = selection.array->type->byte_width();
    const char* const values = selection.array->GetValues<char>(1, 0);
    char* const bytes = scratch().extend(selection.count * width_);
    for (size_t i = 0; i < selection.count; ++i) {
      const char* const value = values + selection[i] * source_width;
      if (!is_decimal_) {
        std::memcpy(bytes + i * width_, value, width_);
        continue;
      }
      std::reverse_copy(value, value + width_, bytes + i * width_);
      const auto sign = static_cast<char>((value[width_ - 1] & 0x80) != 0 ? 0xFF : 0);
      if (std::any_of(value + width_, value + source_width, [&](char c) { return c != sign; })) {
        refuse_wide_decimal(*selection.array->type);
      }
    }
    add_each(selection.count, [bytes, width = width_](size_t i) {
      return std::string_view(bytes + i * width, width);
    });
  }

  template <class Value>
  bool look_up(size_t count, Value value, uint16_t* indices) {
    return dictionary_.look_up(count, value, kMostEntries, kMostBytes, indices);
  }

  template <class Value>
  void write_plain(size_t count, Value value, Bytes& plain) const {
    const size_t prefix = width_ == 0 ? 4 : 0;
    size_t size = count * prefix;
    for (size_t i = 0; i < count; ++i) size += value(i).size();
    char* out = plain.extend(size);
    for (size_t i = 0; i < count; ++i) {
      const std::string_view text = value(i);
      store(out, static_cast<uint32_t>(text.size()));
      copy_with_slack(out + prefix, text.data(), text.size());
      out += prefix + text.size();
    }
  }

  /// Takes the PLAIN value at `at`.
  std::string_view next_plain(const char*& at) const {
    const std::string_view value =
        width_ > 0 ? std::string_view(at, width_) : std::string_view(at + 4, load<uint32_t>(at));
    at = value.data() + value.size();
    return value;
  }

  [[nodiscard]] size_t entry_count() const override { return dictionary_.size(); }
  [[nodiscard]] DictionaryValues entries(size_t count) const override {
    return {.plain = dictionary_.plain(count), .count = count};
  }
  bool look_up_plain(const Bytes& plain, size_t count, uint16_t* indices) override {
    Buffer<std::string_view> values;
    for (const char* at = plain.data(); values.size() < count;) values.push(next_plain(at));
    return look_up(count, [all = values.data()](size_t i) { return all[i]; }, indices);
  }
  void write_entries(std::span<const uint16_t> indices, Bytes& plain) const override {
    write_plain(indices.size(), [&](size_t i) { return dictionary_[indices[i]]; }, plain);
  }
  void drop_entries(size_t keep) override { dictionary_.drop(keep); }

  [[nodiscard]] ByteExtremes extremes_of(std::span<const uint16_t> indices) const {
    Buffer<uint8_t> used;
    used.fill(dictionary_.size(), 0);
    for (uint8_t* const flags = used.data(); const uint16_t index : indices) flags[index] = 1;
    ByteExtremes extremes(dictionary_[indices[0]], is_decimal_);
    for (size_t i = 0; i < used.size(); ++i) {
      if (used[i] != 0) extremes.add(dictionary_[i]);
    }
    return extremes;
  }

  [[nodiscard]] ByteExtremes extremes_of(const Bytes& plain) const {
    const char* at = plain.data();
    ByteExtremes extremes(next_plain(at), is_decimal_);
    while (at != plain.end()) extremes.add(next_plain(at));
    return extremes;
  }

  PageValues take_bounds(std::span<const uint16_t> indices, const Bytes& plain) override {
    if (!has_order_ || width_ > kLongestBound) return {};
    const ByteExtremes extremes = indices.empty() ? extremes_of(plain) : extremes_of(indices);
    std::optional<Bound> max = upper_bound(extremes.max(), is_text_);
    if (!max) return {};
    return {
        .has_bounds = true, .min = lower_bound(extremes.min(), is_text_), .max = std::move(*max)};
  }

  size_t width_;  // 0 where lengths vary.
  bool is_decimal_;
  bool is_text_;
  bool has_order_;
  BytesDictionary dictionary_;

  // The Arrow dictionary that the values come from, if any.
  static constexpr uint16_t kUnknown = UINT16_MAX;
  DataPtr source_;
  StringPieces source_strings_;
  Pieces source_entries_;
  Buffer<uint16_t> index_of_code_;
};

}  // namespace

std::unique_ptr<ValueEncoder> make_bytes_encoder(const arrow::DataType& type,
                                                 const parquet::ColumnDescriptor& column) {
  return std::make_unique<BytesEncoder>(type, column);
}

}  // namespace decant
