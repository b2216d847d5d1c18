#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "formats/parquet/page_list.h"
#include "formats/parquet/value_reader.h"

namespace decant {

/// Reads one column chunk, whole rows at a time.
class LeafReader {
 public:
  /// Values come out as `type`: see ValueReader.
  LeafReader(const ChunkPlace& chunk, const parquet::ColumnDescriptor& column, TypePtr type);

  /// Goes through the pages' headers, and through the levels of a repeated column.
  void list_pages(int64_t rows, PageList& list);
  /// Lets `read` jump to a page, and share the dictionary.
  void use_list(PageList& list) { shared_ = &list; }
  /// Loads the dictionary now if this row needs it, unless another reader of the list is to. So
  /// readers that start together take turns at the columns' dictionaries, and none waits.
  void claim_dictionary(int64_t row);
  /// Makes `read` add the offset of each data page that it decodes.
  void note_pages_in(std::vector<int64_t>& offsets) { opened_ = &offsets; }

  /// The values that are not null, as ValueReader gives them. Replaces the levels. `rows` count
  /// from `first`, which is not before the end of the last call's.
  DataPtr read(int64_t first, const Picks& rows);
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
  [[nodiscard]] bool has_more_pages() const;
  bool next_header();
  std::string_view open_levels(bool needs_values, bool lazily);
  HybridReader take_levels(std::string_view& body, int32_t encoding, int32_t size, uint8_t highest,
                           Bytes& storage);
  void load_dictionary();
  void open_page(bool lazily);
  void skip_to(int64_t row);
  void read_rows(Picks rows);
  std::span<const uint8_t> next_repetitions(size_t& rows);
  Picks take_repetitions(Picks& rows, bool takes_all);
  void take_entries(Picks entries);

  ChunkPlace chunk_;
  uint8_t highest_definition_;
  uint8_t highest_repetition_;
  uint64_t entry_weight_;
  ValueReader values_;

  PageList* shared_ = nullptr;
  std::vector<int64_t>* opened_ = nullptr;
  int64_t next_row_ = 0;
  int64_t next_offset_;
  int64_t values_seen_ = 0;
  PageHeader header_;
  PageBody page_;
  int64_t largest_page_ = 0;
  size_t left_in_page_ = 0;
  HybridReader definition_reader_;
  HybridReader repetition_reader_;
  std::array<Bytes, 2> repacked_;
  Buffer<uint8_t> ahead_;  // Repetition levels of this page that are decoded; from `ahead_taken_`.
  size_t ahead_taken_ = 0;
  bool is_row_picked_ = false;  // The one whose repetition levels were taken last.

  Buffer<uint8_t> definitions_;
  Buffer<uint8_t> repetitions_;
};

}  // namespace decant
