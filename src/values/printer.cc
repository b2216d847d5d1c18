#include "values/printer.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "core/check.h"
#include "values/coded.h"

namespace decant {
namespace {

Bytes with_slack(std::string_view text) {
  Bytes bytes;
  bytes.append_text(text);
  return bytes;
}

const uint8_t* validity_of(const arrow::ArrayData& array) {
  return array.MayHaveNulls() ? array.buffers[0]->data() : nullptr;
}

class StructPrinter final : public Printer {
 public:
  StructPrinter(const Setting& setting, Joiner fields)
      : Printer(setting), fields_(std::move(fields)) {}

 private:
  void print_values(const Selection& values) override {
    for (size_t i = 0; i < fields_.size(); ++i) fields_.print(i, values.child(i));
    each(values, fields_.bytes(values.count),
         [&](char* out, size_t i, int64_t /*position*/) { return fields_.put_row(out, i); });
  }

  Joiner fields_;
};

}  // namespace

Pieces StringPieces::of(const Selection& strings) {
  const auto* const offsets = strings.array->GetValues<int32_t>(1, 0);
  const int32_t first = offsets[strings[0]];
  const int32_t end = offsets[strings[strings.count - 1] + 1];
  Span* const spans = spans_.reset(strings.count);
  size_t bytes = 0;
  strings.for_each([&](size_t i, int64_t at) {
    spans[i] = {static_cast<uint32_t>(offsets[at] - first),
                static_cast<uint32_t>(offsets[at + 1] - offsets[at])};
    bytes += spans[i].size;
  });

  const auto& buffer = strings.array->buffers[2];
  const char* const all = buffer ? buffer->data_as<char>() : nullptr;
  std::string_view text(all + first, all + end);
  if (all == nullptr || end + int64_t{kSlack} > buffer->capacity()) {
    copy_.clear();
    copy_.append_text(text);
    text = copy_.bytes();
  }
  return {.text = text, .spans = spans_, .bytes = bytes};
}

Printer::Printer(const Setting& setting)
    : prefix_(with_slack(setting.prefix)),
      takes_nulls_(setting.null.has_value()),
      text_(with_slack(setting.null.value_or(""))) {
  null_ = {0, static_cast<uint32_t>(text_.size())};
}

void Printer::end_text(char* end) {
  text_.end_at(end);
  if (!std::in_range<uint32_t>(text_.size())) throw Error("a row's values take over 4 GB");
}

void Printer::require_null() const {
  if (!takes_nulls_) throw Error("a value is null, and its field says that none is");
}

Pieces Printer::print_dense(const Selection& values) {
  dictionary_ = nullptr;
  text_.truncate(null_.size);
  spans_.clear();
  if (values.count > 0) print_values(values);
  return {.text = text_.bytes(), .spans = spans_, .bytes = text_.size() - null_.size};
}

Pieces Printer::print_coded(const Selection& codes) {
  if (const DataPtr& dictionary = codes.array->dictionary; dictionary != dictionary_) {
    print_dense(Selection::of(*dictionary, 0, dictionary->length));
    spans_.push(null_);
    dictionary_ = dictionary;
  }
  const auto* const all = codes.array->GetValues<uint32_t>(1, 0);
  const Span* const entries = spans_.data();
  Span* const spans = all_spans_.reset(codes.count);
  size_t bytes = 0;
  if (const uint8_t* const validity = validity_of(*codes.array)) {
    const auto null_code = static_cast<uint32_t>(spans_.size() - 1);
    uint32_t nulls = 0;
    codes.for_each([&](size_t i, int64_t at) {
      const uint32_t is_null = static_cast<uint32_t>(arrow::bit_util::GetBit(validity, at)) - 1;
      nulls |= is_null;
      bytes += (spans[i] = entries[(all[at] & ~is_null) | (null_code & is_null)]).size;
    });
    if (nulls != 0) require_null();
  } else {
    codes.for_each([&](size_t i, int64_t at) { bytes += (spans[i] = entries[all[at]]).size; });
  }
  // The rows are joined soon, and the entries of large dictionaries are not all in cache.
  constexpr size_t kCachedBytes = size_t{32} << 10;
  if (text_.size() > kCachedBytes) {
    for (const char* const text = text_.data(); const Span span : all_spans_) {
      __builtin_prefetch(text + span.at, /*rw=*/0, /*locality=*/2);
      __builtin_prefetch(text + span.at + 31, /*rw=*/0, /*locality=*/2);
    }
  }
  return {.text = text_.bytes(), .spans = all_spans_, .bytes = bytes};
}

Pieces Printer::print(const Selection& values) {
  if (is_coded(*values.array)) return print_coded(values);
  const uint8_t* const validity = validity_of(*values.array);
  if (validity == nullptr && values.array->type->id() != arrow::Type::NA)
    return print_dense(values);

  int32_t* const places = places_.reset(values.count);
  int32_t* const positions = positions_.reset(values.count);
  size_t count = 0;
  if (validity != nullptr) {
    values.for_each([&, offset = values.offset](size_t i, int64_t at) {
      places[count] = static_cast<int32_t>(i);
      positions[count] = static_cast<int32_t>(at - offset);
      count += arrow::bit_util::GetBit(validity, at) ? 1 : 0;
    });
  }
  if (count == values.count) return print_dense(values);
  require_null();
  Pieces pieces = print_dense({values.array, values.offset, positions, count});
  Span* const spans = all_spans_.reset(values.count);
  std::fill_n(spans, values.count, null_);
  for (size_t i = 0; i < count; ++i) spans[places[i]] = pieces.spans[i];
  pieces.spans = all_spans_;
  pieces.bytes += (values.count - count) * null_.size;
  return pieces;
}

Joiner::Joiner(std::vector<PrinterPtr> columns, std::string_view suffix)
    : printers_(std::move(columns)), columns_(printers_.size()), suffix_(with_slack(suffix)) {}

void Joiner::print(size_t i, const Selection& values) {
  const Pieces pieces = printers_[i]->print(values);
  columns_[i] = {.text = pieces.text.data(), .spans = pieces.spans.data(), .bytes = pieces.bytes};
}

size_t Joiner::bytes(size_t rows) const {
  size_t bytes = rows * suffix_.size();
  for (const Column& column : columns_) bytes += column.bytes;
  return bytes;
}

size_t Joiner::print_rows(const arrow::RecordBatch& batch, int64_t first) {
  // Few enough for the pieces to stay in the second-level cache.
  constexpr int64_t kPiecesAtOnce = 8192;
  constexpr int64_t kBytesAtOnce = int64_t{512} << 10;
  const int64_t step = std::clamp<int64_t>(kPiecesAtOnce / (batch.num_columns() + 1), 128, 1024);
  const int64_t rows = std::min({step, fitting_rows_, batch.num_rows() - first});
  const arrow::ArrayDataVector& columns = batch.column_data();
  for (int i = 0; i < std::ssize(columns); ++i) {
    in_column(batch.column_name(i), [&] { print(i, Selection::of(*columns[i], first, rows)); });
  }
  fitting_rows_ =
      std::max<int64_t>(rows * kBytesAtOnce / (static_cast<int64_t>(bytes(rows)) + 1), 256);
  return rows;
}

PrinterPtr make_struct_printer(const Setting& setting, std::vector<PrinterPtr> fields,
                               std::string_view suffix) {
  return std::make_unique<StructPrinter>(setting, Joiner(std::move(fields), suffix));
}

}  // namespace decant
