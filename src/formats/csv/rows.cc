#include "formats/csv/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/strings.h"

namespace decant {
namespace {

constexpr std::array kFalseQuotes{"'", "“", "„", "‘"};

}  // namespace

int32_t CsvRows::cut(TextBlock& block, const Range& range, int32_t piece_end) {
  text_ = block.text();
  index_csv(text_, range.begin, piece_end, rules_.dialect, index_);
  malformed_cells_.clear();
  if (index_.has_quotes) unquote(block);
  int32_t end = range.begin;
  return cut_regular(range, end) ? end : cut_irregular(range, block.size());
}

void CsvRows::unquote(TextBlock& block) {
  const size_t count = index_.marks.size() - 1;
  strip_quotes(text_, index_.marks.data(), count, unquoted_.reset(count));
  for (size_t i = 0; rules_.dialect.spaced && i < count; ++i) {
    int32_t first = index_.marks[i] + 1;
    while (text_[first] == ' ') ++first;
    if (text_[first] == '"') unquoted_[i] = {.before = first, .end = index_.marks[i + 1] - 1};
  }
  block.clear_stash();
  int32_t previous = -1;
  for (const int32_t cell : index_.irregular_cells) {
    if (std::cmp_less(cell, count) && std::exchange(previous, cell) != cell) unescape(block, cell);
  }
}

void CsvRows::unescape(TextBlock& block, int32_t cell) {
  std::string_view rest = block.view(unquoted_[cell].before + 1, index_.marks[cell + 1]);
  char* out = block.begin_stashed();
  for (;; *out++ = '"', rest.remove_prefix(1)) {
    const size_t plain = rest.find('"');
    copy_with_slack(out, rest.data(), plain);
    out += plain;
    rest.remove_prefix(plain + 1);
    if (!rest.starts_with('"')) break;
  }
  unquoted_[cell] = block.end_stashed(out);
  if (!trim(rest).empty()) malformed_cells_.push_back(cell);
}

bool CsvRows::cut_regular(const Range& range, int32_t& end) {
  const size_t columns = rules_.columns;
  const size_t cells = index_.marks.size() - 1;
  if (cells < columns || columns == 0 || !malformed_cells_.empty() || rules_.dialect.runs)
    return false;
  const int32_t* marks = index_.marks.data();
  // A CRLF is two marks, with an empty cell between them that the grid steps over.
  const size_t line_marks = text_[marks[columns]] == '\r' ? 2 : 1;
  const size_t step = columns + line_marks - 1;
  const size_t count = cells / step;
  if (index_.line_marks != count * line_marks) return false;

  const uint16_t line_end = line_marks == 2 ? 0x0A0D : 0x0A;
  const uint16_t mask = line_marks == 2 ? 0xFFFF : 0xFF;
  const int32_t bare_size =
      columns > 1 || rules_.drop_empty_rows ? static_cast<int32_t>(columns) : 0;
  Marks* const rows = rows_.reset(count);
  bool regular = true;
  for (size_t row = 0; row < count; ++row, marks += step) {
    rows[row] = {.before = marks[0], .end = marks[columns]};
    regular &= (load<uint16_t>(text_ + marks[columns]) & mask) == line_end;
    regular &= marks[columns] - marks[0] != bare_size;
  }
  if (!regular) return false;

  size_t taken = std::min<size_t>(count, range.most_rows);
  while (taken > 0 && rows[taken - 1].before + 1 >= range.stop) --taken;
  rows_.truncate(taken);
  end = index_.marks[taken * step] + 1;
  grid_ =
      index_.has_quotes ? reinterpret_cast<const int32_t*>(unquoted_.data()) : index_.marks.data();
  column_step_ = index_.has_quotes ? 2 : 1;
  row_step_ = step * column_step_;
  return true;
}

int32_t CsvRows::cut_irregular(const Range& range, int32_t block_size) {
  rows_.clear();
  copied_.clear();
  const Buffer<int32_t>& marks = index_.marks;
  size_t first = 0;
  while (marks[first] + 1 < range.stop && std::cmp_less(size(), range.most_rows)) {
    size_t last = first + 1;
    while (last < marks.size() && !is_newline(text_[marks[last]])) ++last;
    if (last == marks.size()) break;
    add_row(first, last, range.lacks_line_end && marks[last] == block_size - 1);
    first = last + (text_[marks[last]] == '\r' && text_[marks[last] + 1] == '\n' ? 1 : 0);
  }
  grid_ = reinterpret_cast<const int32_t*>(copied_.data());
  column_step_ = 2;
  row_step_ = 2 * rules_.columns;
  return marks[first] + 1;
}

void CsvRows::reject(Marks extent, Problem problem, bool is_cut_short) {
  if (is_cut_short) {
    problem.reason = "the file is cut in its last row: " + problem.reason;
    problem.text.emplace(text_ + extent.before + 1, text_ + extent.end);
    context_.refuse(extent.before + 1, std::move(problem));
  }
  context_.reject(extent.before + 1, extent.end, std::move(problem));
}

std::string CsvRows::ragged_hint(std::string_view row, size_t count) const {
  const char delimiter = rules_.dialect.delimiter;
  const auto starts_a_field = [&](const std::string& mark) {
    return row.starts_with(mark) || row.contains(delimiter + mark) ||
           row.contains(delimiter + (' ' + mark));
  };
  if (row.contains('\0')) return "it has zero bytes, as where UTF-16 was appended to other text";
  if (count > rules_.columns && std::ranges::any_of(kFalseQuotes, starts_a_field)) {
    return "only the straight double quote (\") encloses a field";
  }
  if (count == rules_.columns + 1 && row.ends_with(delimiter)) {
    return "if all rows end with a delimiter, the header needs one too";
  }
  return rules_.ragged_hint;
}

void CsvRows::add_row(size_t first_cell, size_t end_cell, bool is_cut_short) {
  const Marks extent{.before = index_.marks[first_cell], .end = index_.marks[end_cell]};
  const std::string_view raw(text_ + extent.before + 1, text_ + extent.end);
  const size_t written = end_cell - first_cell;
  const bool is_blank = (written == 1 || rules_.dialect.runs) && trim(raw).empty();
  if (is_blank && (rules_.columns != 1 || rules_.drop_empty_rows)) return;
  if (written > 1 && raw.size() == written - 1) {
    if (rules_.drop_empty_rows) return;
    context_.notice("rows of bare delimiters are kept as nulls; --drop-empty-rows leaves them out");
  }
  const auto malformed =
      std::ranges::lower_bound(malformed_cells_, static_cast<int32_t>(first_cell));
  if (malformed != malformed_cells_.end() && std::cmp_less(*malformed, end_cell)) {
    return reject(
        extent,
        {.reason = "a field goes on after its closing quote",
         .hint = "a quote inside quotes must be doubled; --no-quotes reads quotes as text"},
        false);
  }

  const size_t start = copied_.size();
  for (size_t i = first_cell; i < end_cell; ++i) {
    if (!rules_.dialect.runs || index_.marks[i + 1] > index_.marks[i] + 1) copied_.push(cell(i));
  }
  const size_t count = copied_.size() - start;
  if (count > rules_.columns || (count < rules_.fewest_columns && !is_blank)) {
    copied_.truncate(start);
    return reject(
        extent,
        {.reason = fmt::format("the row has {}, not {}",
                               counted(static_cast<int64_t>(count), "field"), rules_.columns),
         .hint = ragged_hint(raw, count)},
        is_cut_short && count < rules_.columns);
  }
  copied_.fill(rules_.columns - count, Marks{});
  rows_.push(extent);
}

}  // namespace decant
