#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "formats/parquet/value_reader.h"

namespace decant {

/// A data page, and what comes before it in its column chunk.
struct PageStart {
  int64_t offset;
  int64_t rows_before = 0;  ///< That begin before it; the last of them may go on in it.
  int64_t values_before = 0;
  int64_t size = 0;  ///< Once decompressed.
};

/// What the readers of different rows of one column chunk share.
struct PageList {
  /// The page in which the row begins.
  [[nodiscard]] std::vector<PageStart>::const_iterator page_of(int64_t row) const;

  std::vector<PageStart> pages;
  int64_t last_coded_offset = -1;
  int64_t coded_values = 0;

  std::atomic<bool> is_claimed;  ///< By a reader that is to load the dictionary.
  std::mutex mutex;
  DataPtr dictionary;
};

/// Reads one column chunk, whole rows at a time.
class LeafReader {
 public:
  /// Values come out as `type`: see ValueReader.
  LeafReader(const ChunkPlace& chunk, const parquet::ColumnDescriptor& column, TypePtr type);

  /// Goes through the pages' headers, and through the levels of a repeated column.
  void list_pages(int64_t rows, PageList& list);
  /// Makes `read` begin at this row.
  void seek(PageList& list, int64_t row);

  /// The values that are not null, as ValueReader gives them. Replaces the levels.
  DataPtr read(int64_t rows);
  /// Throws if there are rows left.
  void require_end() const;
  /// Empty if the highest level is 0. Both have a Buffer's slack.
  [[nodiscard]] std::span<const uint8_t> definitions() const { return definitions_; }
  [[nodiscard]] std::span<const uint8_t> repetitions() const { return repetitions_; }
  /// The chunk's dictionary, if a page has needed it.
  [[nodiscard]] const DataPtr& dictionary() const { return values_.dictionary(); }

  /// At most how many values of the chunk come from it.
  [[nodiscard]] int64_t coded_values() const {
    return shared_ != nullptr ? shared_->coded_values : chunk_.values;
  }

 private:
  bool next_header();
  std::string_view open_levels(bool needs_values);
  HybridReader take_levels(std::string_view& body, int32_t encoding, int32_t size, uint8_t highest,
                           Bytes& storage) const;
  void load_dictionary();
  void open_page();
  DataPtr read_rows(int64_t rows);
  size_t take_repetitions(int64_t& rows);
  void take_entries(size_t count);

  ChunkPlace chunk_;
  uint8_t highest_definition_;
  uint8_t highest_repetition_;
  ValueReader values_;

  PageList* shared_ = nullptr;
  std::optional<int64_t> rows_to_skip_;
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
