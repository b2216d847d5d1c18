#include <arrow/array/data.h>
#include <arrow/type.h>
#include <simdutf.h>

#include "decant/error.h"
#include "formats/orc/column_reader.h"
#include "formats/orc/kernels.h"
#include "values/coded.h"

namespace decant::orc {
namespace {

void require_utf8(std::span<const int32_t> offsets, std::string_view all, int64_t file_offset) {
  if (simdutf::validate_ascii(all.data(), all.size())) return;
  const auto is_inside_character = [&](int32_t at) {
    return std::cmp_less(at, all.size()) && (all[at] & 0xC0) == 0x80;
  };
  if (simdutf::validate_utf8(all.data(), all.size()) &&
      std::ranges::none_of(offsets, is_inside_character)) {
    return;
  }
  for (size_t i = 1; i < offsets.size(); ++i) {
    const std::string_view text = all.substr(offsets[i - 1], offsets[i] - offsets[i - 1]);
    if (simdutf::validate_utf8(text.data(), text.size())) continue;
    throw Error(Problem{
        .reason = "a string is not UTF-8", .offset = file_offset, .text = std::string(text)});
  }
}

/// Arrow's offsets and bytes.
arrow::BufferVector read_strings(const arrow::DataType& type, IntegerDecoder& lengths,
                                 InputStream& data, const Presence& values) {
  const auto [offsets, size] = read_offsets(lengths, values);
  Bytes bytes;
  data.read(size, bytes);
  if (type.id() == arrow::Type::STRING) {
    require_utf8(offsets->span_as<int32_t>(), bytes.bytes(), data.offset());
  }
  return {offsets, bytes.finish()};
}

class DirectReader final : public ColumnReader {
 public:
  using ColumnReader::ColumnReader;

 private:
  DataPtr read_values(const Presence& values) override {
    return make_array(values, read_strings(*column.type, lengths_, data_, values));
  }

  InputStream& data_ = open<InputStream>(StreamKind::kData);
  IntegerDecoder& lengths_ = open_integers(StreamKind::kLength, /*is_signed=*/false);
};

class DictionaryReader final : public ColumnReader {
 public:
  using ColumnReader::ColumnReader;

 private:
  DataPtr read_values(const Presence& values) override {
    thread_local Buffer<int64_t> codes;
    codes_.read(values.count, codes);
    if (!codes.empty()) {
      if (!dictionary_) dictionary_ = shared_dictionary();
      const IntegerShape shape = shape_of(codes);
      if (shape.min < 0 || shape.max >= dictionary_->length) {
        codes_.refuse("a string is not in its dictionary");
      }
    }
    if (codes.empty() || !may_be_coded) return make_array(values, look_up(codes, values));
    return as_coded(*make_array(values, {spread_as<int32_t>(codes.data(), values)}), dictionary_);
  }

  /// This looks only at the slots that have a value, which in nested data may be few.
  [[nodiscard]] arrow::BufferVector look_up(std::span<const int64_t> codes,
                                            const Presence& values) const {
    Buffer<int32_t> offsets;
    Bytes bytes;
    offsets.push(0);
    if (!codes.empty()) {
      const auto* const starts = dictionary_->GetValues<int32_t>(1);
      const char* const entries = dictionary_->GetValues<char>(2);
      int32_t* const ends = offsets.extend(codes.size());
      int64_t size = 0;
      for (size_t i = 0; i < codes.size(); ++i) {
        ends[i] = static_cast<int32_t>(size += starts[codes[i] + 1] - starts[codes[i]]);
      }
      if (size >= INT32_MAX) throw Error("the strings of one batch are over 2 GB");
      char* const out = bytes.extend(size);
      for (size_t i = 0; i < codes.size(); ++i) {
        copy_with_slack(out + offsets[i], entries + starts[codes[i]], ends[i] - offsets[i]);
      }
    }
    return {offsets_of_slots(std::move(offsets), values), bytes.finish()};
  }

  [[nodiscard]] DataPtr shared_dictionary() const {
    const std::scoped_lock lock(stripe.dictionaries.mutex);
    DataPtr& dictionary = stripe.dictionaries.loaded[column.id];
    if (dictionary) return dictionary;
    const Storage& storage = stripe.file.storage;
    InputStream data(storage, stripe.footer.extent(column, StreamKind::kDictionaryData));
    IntegerDecoder lengths(storage, stripe.footer.extent(column, StreamKind::kLength), encoding(),
                           /*is_signed=*/false);
    const uint64_t size = stripe.footer.columns[column.id].dictionary_size;
    if (size >= INT32_MAX) lengths.refuse_cut();
    const Presence entries = Presence::all(static_cast<int32_t>(size));
    const DataPtr read = make_array(entries, read_strings(*column.type, lengths, data, entries));
    if (!lengths.at_end() || !data.at_end())
      data.refuse("a dictionary is longer than it should be");
    return dictionary = read;
  }

  IntegerDecoder& codes_ = open_integers(StreamKind::kData, /*is_signed=*/false);
  DataPtr dictionary_;
};

}  // namespace

std::unique_ptr<ColumnReader> make_string_reader(const StripeContext& stripe,
                                                 const Column& column) {
  const Encoding encoding = stripe.footer.columns[column.id].encoding;
  if (encoding == Encoding::kDirect || encoding == Encoding::kDirectV2) {
    return std::make_unique<DirectReader>(stripe, column);
  }
  return std::make_unique<DictionaryReader>(stripe, column);
}

}  // namespace decant::orc
