#include "formats/parquet/column_writer.h"

#include <isa-l/crc.h>
#include <parquet/schema.h>

#include <algorithm>

#include "decant/error.h"
#include "formats/parquet/kernels.h"
#include "formats/parquet/thrift.h"
#include "formats/weight.h"

namespace decant {
namespace {

// Small enough to be compressed from the second-level cache, and for readers to skip by the index.
constexpr size_t kPageBytes = size_t{256} << 10;
constexpr int64_t kPageRows = 32'768;

bool is_all_null(const DataPage& page) { return page.nulls == page.levels; }

}  // namespace

void PageLevels::add(const uint8_t* levels, size_t count) {
  if (highest_ == 0) return;
  if (levels != nullptr && std::exchange(are_all_highest_, false)) loose_.fill(count_, highest_);
  count_ += count;
  if (are_all_highest_) return;
  if (levels == nullptr) {
    loose_.fill(count, highest_);
  } else {
    loose_.append({levels, count});
  }
  constexpr size_t kMostLoose = 4096;
  if (loose_.size() >= kMostLoose) append_hybrid_start(loose_, std::bit_width(highest_), packed_);
}

void PageLevels::end_page(Bytes& page) {
  if (highest_ == 0) return;
  if (are_all_highest_) {
    append_varint(count_ << 1, packed_);
    packed_.push(static_cast<char>(highest_));
  } else {
    append_hybrid(loose_, std::bit_width(highest_), packed_);
  }
  store(page.extend(4), static_cast<uint32_t>(packed_.size()));
  page.append_text(packed_.bytes());
  *this = PageLevels(highest_);
}

ColumnWriter::ColumnWriter(const arrow::DataType& type, const parquet::ColumnDescriptor& column,
                           const Compression& compression)
    : compression_(compression),
      definitions_(column.max_definition_level()),
      repetitions_(column.max_repetition_level()),
      values_(column.physical_type() >= parquet::Type::BYTE_ARRAY
                  ? make_bytes_encoder(type, column)
                  : make_number_encoder(type, column)) {}

void ColumnWriter::add_bloom_filter(const parquet::ColumnDescriptor& column) {
  if (column.physical_type() != parquet::Type::BOOLEAN) bloom_filter_.emplace(column);
}

void ColumnWriter::add(int64_t rows, const Levels& levels, const Selection& values) {
  if (page_rows_ >= kPageRows || values_->pending_bytes() + repetitions_.count() >= kPageBytes) {
    end_page(false);
  }
  page_.nulls += static_cast<int64_t>(levels.count - values.count);
  definitions_.add(levels.count > values.count ? levels.definitions : nullptr, levels.count);
  repetitions_.add(levels.repetitions, levels.count);
  if (values.count > 0) values_->add(values);
  page_.levels += static_cast<int64_t>(levels.count);
  page_rows_ += rows;
}

template <class WriteHeader>
Bytes ColumnWriter::seal_page(PageType type, std::string_view body, WriteHeader write_header) {
  thread_local Bytes compressed;
  std::string_view stored = body;
  if (compression_.codec != Codec::kNone) {
    compressed.clear();
    compress(compression_, Framing::kBlock, body, compressed);
    stored = compressed.bytes();
  }
  if (!std::in_range<int32_t>(std::max(body.size(), stored.size()))) {
    throw Error("a row is too large for Parquet, whose pages hold 2 GB");
  }
  require_readable_size(body.size(), stored.size());
  const uint32_t checksum =
      crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(stored.data()), stored.size());

  constexpr size_t kLongestHeader = 48;
  Bytes page;
  page.room(kLongestHeader + stored.size());
  ThriftStruct header(page);
  header.i32(1, type).i32(2, std::ssize(body)).i32(3, std::ssize(stored));
  write_header(header.i32(4, static_cast<int32_t>(checksum)));
  header.end();
  chunk_.uncompressed_size += std::ssize(page) + std::ssize(body);
  page.append_text(stored);
  page_bytes_ += std::ssize(page);
  return page;
}

void ColumnWriter::end_page(bool is_last) {
  thread_local Bytes body;
  body.clear();
  repetitions_.end_page(body);
  definitions_.end_page(body);
  const size_t levels_size = body.size();
  page_.values = values_->end_page(body, is_last);
  if (bloom_filter_ && !page_.values.uses_dictionary) {
    bloom_filter_->add(body.bytes().substr(levels_size));
  }
  page_.bytes = seal_page(kDataPage, body.bytes(), [&](ThriftStruct& header) {
    const PageEncoding encoding = page_.values.uses_dictionary ? kRleDictionary : kPlain;
    header.nested(5).i32(1, page_.levels).i32(2, encoding).i32(3, kRle).i32(4, kRle).end();
  });
  DataPage next{.first_row = page_.first_row + std::exchange(page_rows_, 0)};
  chunk_.pages.push_back(std::exchange(page_, std::move(next)));
}

void ColumnWriter::index_pages() {
  bool ascends = true;
  bool descends = true;
  const PageValues* previous = nullptr;
  const auto less = [&](const Bound& a, const Bound& b) { return values_->less(a.value, b.value); };
  for (const DataPage& page : chunk_.pages) {
    if (is_all_null(page)) continue;
    const PageValues& values = page.values;
    if (!values.has_bounds) return chunk_.bounds.reset();
    const auto [min, max] = chunk_.bounds.value_or(std::pair(values.min, values.max));
    chunk_.bounds = {std::min(min, values.min, less), std::max(max, values.max, less)};
    if (previous != nullptr) {
      ascends &= !less(values.min, previous->min) && !less(values.max, previous->max);
      descends &= !less(previous->min, values.min) && !less(previous->max, values.max);
    }
    previous = &values;
  }

  const size_t count = chunk_.pages.size();
  ThriftStruct index(chunk_.column_index);
  index.list(1, ThriftStruct::kTrue, count);
  for (const DataPage& page : chunk_.pages) index.flag(is_all_null(page));
  for (const auto& [id, bound] : {std::pair(2, &PageValues::min), std::pair(3, &PageValues::max)}) {
    index.list(id, ThriftStruct::kBinary, count);
    for (const DataPage& page : chunk_.pages)
      index.text(is_all_null(page) ? "" : (page.values.*bound).value);
  }
  index.i32(4, ascends ? 1 : descends ? 2 : 0).list(5, ThriftStruct::kI64, count);
  for (const DataPage& page : chunk_.pages) index.integer(page.nulls);
  index.end();
}

ColumnChunk ColumnWriter::finish() {
  end_page(true);
  const DictionaryValues dictionary = values_->dictionary();
  chunk_.most_distinct = static_cast<int64_t>(dictionary.count);
  for (const DataPage& page : chunk_.pages) {
    if (!page.values.uses_dictionary) chunk_.most_distinct += page.levels - page.nulls;
  }
  if (dictionary.count > 0) {
    chunk_.dictionary_page =
        seal_page(kDictionaryPage, dictionary.plain, [&](ThriftStruct& header) {
          header.nested(7).i32(1, static_cast<int64_t>(dictionary.count)).i32(2, kPlain).end();
        });
  }
  if (bloom_filter_) {
    bloom_filter_->add(dictionary.plain);
    chunk_.bloom_filter = bloom_filter_->finish();
    bloom_filter_.reset();
  }
  index_pages();
  values_.reset();

  return std::move(chunk_);
}

}  // namespace decant
