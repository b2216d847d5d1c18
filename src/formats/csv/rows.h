#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/csv/index.h"
#include "formats/text/cell_columns.h"

namespace decant {

/// How a file's records must look.
struct RowRules {
  Dialect dialect;
  size_t columns = 0;
  size_t fewest_columns = 0;  ///< Unnamed columns at the end may be left out.
  bool drop_empty_rows = false;
  std::string ragged_hint;
};

/// Cuts a piece of text into a grid of cells. Where every record is whole and alike, the grid is
/// the index itself; blank lines, mixed line ends and bad rows make it a copy without them.
class CsvRows {
 public:
  CsvRows(const RowRules& rules, PartContext& context) : rules_(rules), context_(context) {}

  /// Takes the whole records from `range.begin` to `piece_end`, and returns where they end.
  int32_t cut(TextBlock& block, const Range& range, int32_t piece_end);

  [[nodiscard]] size_t size() const { return rows_.size(); }
  /// The delimiters and line ends of the piece.
  [[nodiscard]] size_t count_marks() const { return index_.marks.size(); }
  [[nodiscard]] Grid grid() const {
    return {.text = text_,
            .marks = grid_,
            .column_step = column_step_,
            .row_step = row_step_,
            .rows = rows_};
  }

 private:
  void unquote(TextBlock& block);
  void unescape(TextBlock& block, int32_t cell);
  bool cut_regular(const Range& range, int32_t& end);
  int32_t cut_irregular(const Range& range, int32_t block_size);
  void add_row(size_t first_cell, size_t end_cell, bool is_cut_short);
  [[nodiscard]] std::string ragged_hint(std::string_view row, size_t count) const;
  void reject(Marks extent, Problem problem, bool is_cut_short);
  [[nodiscard]] Marks cell(size_t i) const {
    return index_.has_quotes ? unquoted_[i] : load<Marks>(&index_.marks[i]);
  }

  const RowRules& rules_;
  PartContext& context_;
  const char* text_ = nullptr;
  CsvIndex index_;
  Buffer<Marks> unquoted_;
  std::vector<int32_t> malformed_cells_;
  Buffer<Marks> copied_;
  Buffer<Marks> rows_;

  const int32_t* grid_ = nullptr;
  size_t column_step_ = 1;
  size_t row_step_ = 0;
};

}  // namespace decant
