#include <arrow/array/data.h>
#include <arrow/type.h>

#include "core/check.h"
#include "core/offsets.h"
#include "formats/orc/column_reader.h"
#include "formats/orc/kernels.h"
#include "formats/validate.h"
#include "formats/weight.h"
#include "values/coded.h"

namespace decant::orc {
namespace {

class StringReader : public ColumnReader {
 public:
  using ColumnReader::ColumnReader;

 protected:
  DataPtr read_strings(IntegerDecoder& lengths, InputStream& data, const Presence& values) const {
    Buffer<Stretch> stretches;
    const auto [offsets, size] = read_offsets(lengths, values, /*weight=*/1, stretches);
    Bytes bytes;
    for (const auto [passed, picked] : stretches) {
      data.pass(passed);
      data.read(picked, bytes);
    }
    DataPtr array = make_array(values, {nullptr, offsets, bytes.finish()});
    at_byte(data.offset(), [&] { require_utf8(*array); });
    return array;
  }
};

class DirectReader final : public StringReader {
 public:
  using StringReader::StringReader;

 private:
  DataPtr read_values(const Presence& values) override {
    return read_strings(lengths_, data_, values);
  }

  InputStream& data_ = open<InputStream>(StreamKind::kData);
  IntegerDecoder& lengths_ = open_integers(StreamKind::kLength, /*is_signed=*/false);
};

class DictionaryReader final : public StringReader {
 public:
  using StringReader::StringReader;

 private:
  DataPtr read_values(const Presence& values) override {
    thread_local Buffer<int64_t> codes;
    codes_.read(values.picks, codes);
    if (!codes.empty()) {
      if (!dictionary_) {
        dictionary_ = shared_dictionary();
        scales_ = CodeScales(*dictionary_);
      }
      const IntegerShape shape = shape_of(codes);
      if (shape.min < 0 || shape.max >= dictionary_->length) {
        codes_.refuse("a string is not in its dictionary");
      }
      scales_.spend_on<int64_t>(codes);
    }
    if (codes.empty() || !may_be_coded) return make_array(values, look_up(codes, values));
    return as_coded(*make_array(values, {nullptr, spread_as<int32_t>(codes.data(), values)}),
                    dictionary_);
  }

  /// This looks only at the slots that have a value, which in nested data may be few.
  [[nodiscard]] arrow::BufferVector look_up(std::span<const int64_t> codes,
                                            const Presence& values) const {
    thread_local Buffer<int32_t> offsets;
    offsets.clear();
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
      check_offset(size + 1);
      char* const out = bytes.extend(size);
      for (size_t i = 0; i < codes.size(); ++i) {
        copy_with_slack(out + offsets[i], entries + starts[codes[i]], ends[i] - offsets[i]);
      }
    }
    return {nullptr, offsets_of_slots(offsets, values), bytes.finish()};
  }

  [[nodiscard]] DataPtr shared_dictionary() const {
    const std::scoped_lock lock(stripe.cache.dictionary_mutex);
    DataPtr& dictionary = stripe.cache.dictionaries[column.id];
    if (dictionary) return dictionary;
    const Storage& storage = stripe.storage;
    const Extent text = stripe.footer.extent(column, StreamKind::kDictionaryData);
    InputStream data(storage, text);
    IntegerDecoder lengths(storage, stripe.footer.extent(column, StreamKind::kLength), encoding(),
                           /*is_signed=*/false);
    const uint64_t size = stripe.footer.columns[column.id].dictionary_size;
    if (size >= INT32_MAX) lengths.refuse_cut();
    const Presence entries = Presence::all(Picks::all(size));
    const DataPtr read = at_byte(text.offset, [&] {
      const Allowance allowance(text.size, "the dictionary");
      Allowance::spend(size, kSlotWeight);
      return read_strings(lengths, data, entries);
    });
    int64_t held = 0;
    Allowance::hold_piece(buffer_bytes(*read), held);
    if (!lengths.at_end() || !data.at_end())
      data.refuse("a dictionary is longer than it should be");
    return dictionary = read;
  }

  IntegerDecoder& codes_ = open_integers(StreamKind::kData, /*is_signed=*/false);
  DataPtr dictionary_;
  CodeScales scales_;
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
