#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/parquet/value_reader.h"

namespace decant {

/// A data page, and what comes before it in its column chunk.
struct PageStart {
  int64_t offset;
  int64_t rows_before = 0;  ///< That begin before it; the last of them may go on in it.
  int64_t values_before = 0;
};

/// The data pages of a column chunk.
struct PageList {
  std::vector<PageStart> pages;
  int64_t entry_cost = 0;  ///< The most bytes that starting in the middle decodes for nothing.

  /// The page in which the row begins.
  [[nodiscard]] PageStart page_of(int64_t row) const;
};

/// Reads one column chunk, whole rows at a time.
class LeafReader {
 public:
  /// Values come out as `type`: see ValueReader.
  LeafReader(const ChunkPlace& chunk, const parquet::ColumnDescriptor& column, TypePtr type);

  /// Goes through the pages' headers, and through the levels of a repeated column where need be.
  PageList list_pages();
  /// Goes on from a row that begins in this page. Only before the first `read`.
  void seek(const PageStart& page, int64_t row);

  /// The values that are not null, as ValueReader gives them. Replaces the levels.
  DataPtr read(int64_t rows);
  /// Empty if the highest level is 0. Both have a Buffer's slack.
  [[nodiscard]] std::span<const uint8_t> definitions() const { return definitions_; }
  [[nodiscard]] std::span<const uint8_t> repetitions() const { return repetitions_; }
  /// The chunk's dictionary, if a page has needed it.
  [[nodiscard]] const DataPtr& dictionary() const { return values_.dictionary(); }

 private:
  bool next_header();
  std::string_view open_levels();
  HybridReader take_levels(std::string_view& body, int32_t encoding, int32_t size, uint8_t highest,
                           Bytes& storage) const;
  void open_page();
  size_t take_repetitions(int64_t& rows);
  void take_entries(size_t count);

  ChunkPlace chunk_;
  uint8_t highest_definition_;
  uint8_t highest_repetition_;
  ValueReader values_;

  int64_t next_offset_;
  int64_t values_seen_ = 0;
  PageHeader header_;
  Bytes page_;
  size_t left_in_page_ = 0;
  HybridReader definition_reader_;
  HybridReader repetition_reader_;
  std::array<Bytes, 2> repacked_;
  Buffer<uint8_t> ahead_;  // Repetition levels of this page that are decoded; from `ahead_taken_`.
  size_t ahead_taken_ = 0;

  Buffer<uint8_t> definitions_;
  Buffer<uint8_t> repetitions_;
};

}  // namespace decant
