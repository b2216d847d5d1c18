#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "formats/parquet/pages.h"
#include "formats/parquet/value_encoder.h"
#include "io/codec.h"

namespace decant {

struct DataPage {
  Bytes bytes;  ///< Header and body.
  int64_t first_row = 0;
  int64_t levels = 0;
  int64_t nulls = 0;
  PageValues values;
};

/// One column of one row group, ready to be written at any offset.
struct ColumnChunk {
  Bytes dictionary_page;
  std::vector<DataPage> pages;
  int64_t uncompressed_size = 0;
  int64_t most_distinct = 0;  ///< No more different values than this.
  std::optional<std::pair<Bound, Bound>> bounds;
  Bytes column_index;  ///< Empty if a page has values but no bounds.
};

/// Definition and repetition levels. Null definitions are all the highest.
struct Levels {
  const uint8_t* definitions = nullptr;
  const uint8_t* repetitions = nullptr;
  size_t count = 0;
};

/// Cuts one leaf column into version 1 pages with checksums. A page ends where a row does.
class ColumnWriter {
 public:
  ColumnWriter(const arrow::DataType& type, const parquet::ColumnDescriptor& column,
               const Compression& compression);

  /// Takes whole rows.
  void add(int64_t rows, const Levels& levels, const Selection& values);
  [[nodiscard]] int64_t bytes() const { return page_bytes_; }
  ColumnChunk finish();

 private:
  void end_page(bool is_last);
  template <class WriteHeader>
  Bytes seal_page(PageType type, std::string_view body, WriteHeader write_header);
  void index_pages();

  const Compression& compression_;
  uint8_t highest_definition_;
  uint8_t highest_repetition_;
  std::unique_ptr<ValueEncoder> values_;

  DataPage page_;
  int64_t page_rows_ = 0;
  Buffer<uint8_t> definitions_;  // Empty for as long as the page has no null.
  Buffer<uint8_t> repetitions_;
  ColumnChunk chunk_;
  int64_t page_bytes_ = 0;
};

}  // namespace decant
