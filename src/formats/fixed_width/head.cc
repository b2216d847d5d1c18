#include "formats/fixed_width/head.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formats/fixed_width/given.h"
#include "formats/fixed_width/infer.h"
#include "formats/fixed_width/ruling.h"
#include "formats/text/line.h"

namespace decant::fixed_width {
namespace {

using Lines = std::span<const std::string_view>;

constexpr size_t kSampleBytes = size_t{1} << 20;
constexpr size_t kJudgedRows = 200;
constexpr size_t kJudgedCells = 200'000;
constexpr size_t kMostTitles = 4;
constexpr size_t kLongestInferredLine = 100'000;

class HeadReader {
 public:
  HeadReader(Source& source, const ReadOptions& options)
      : options_(options), start_(after_skipped_lines(source, options.skip_rows.value_or(0))) {
    head_.rules = {.decimal = options.decimal, .date_format = options.date_format};
    for (size_t size = kSampleBytes;;) {
      range_ = read_block(source, start_, size, block_);
      lines_.clear();
      for (auto line = line_at(block_, 0); line; line = line_at(block_, line->second)) {
        if (!without_end_spaces(line->first).empty()) lines_.push_back(line->first);
      }
      if (lines_.size() > 1 || range_.is_last_block) break;
      size = longer_block(source, start_, size, line_end(2), {});
    }
    cutter_.load(block_);
  }

  Head read() {
    head_.first_record = start_;
    head_.has_header = options_.header.value_or(true);
    if (options_.layout.empty() && options_.widths.empty() && !lines_.empty())
      require_short_lines();
    const std::optional<Places> ruled = take_ruling();
    if (!options_.layout.empty()) {
      read_by_layout();
    } else if (!options_.widths.empty()) {
      head_.places = places_of_widths(options_.widths);
      read_names();
    } else if (!lines_.empty()) {
      head_.places = ruled ? *ruled : infer();
      if (head_.places.columns.size() == 1 && head_.ruling.empty()) {
        head_.notices.emplace_back(
            "no spaces line up, so there is one column; --widths places more");
      }
      read_names();
    }
    head_.bytes_per_record = block_.size() / (1.0 + static_cast<double>(lines_.size()));
    return std::move(head_);
  }

 private:
  [[nodiscard]] int32_t begin_of(std::string_view line) const {
    return static_cast<int32_t>(line.data() - block_.text());
  }
  [[nodiscard]] int32_t after(std::string_view line) const {
    return static_cast<int32_t>(
        after_line_end(block_.view(0, block_.size()), begin_of(line) + line.size()));
  }
  void start_after(std::string_view line) {
    // The line end that a last block gets is not in the file.
    head_.first_record =
        start_ + std::min(after(line), block_.size() - (range_.lacks_line_end ? 1 : 0));
  }

  [[noreturn]] void refuse(std::string_view line, Problem problem) const {
    try {
      require_utf8(block_, 0, after(line));
      problem.line = 1 + lines_before(block_, begin_of(line));
      problem.text = std::string(line);
      throw Error(std::move(problem));
    } catch (Error& error) {
      error.problem().line = error.problem().line.value_or(1) + options_.skip_rows.value_or(0);
      throw;
    }
  }
  [[noreturn]] void refuse_title() const {
    refuse(lines_[0], {.reason = kLooksLikeTitle,
                       .hint = "say which with --skip-rows N (0 if it is the header)"});
  }

  /// Leaves only the header and the rows in `lines_`. Returns the columns that the rules show.
  std::optional<Places> take_ruling() {
    if (lines_.size() > 1 && underlines(lines_[0], lines_[1]) &&
        (head_.has_header || lines_[0].starts_with('+'))) {
      head_.ruling.emplace_back(without_end_spaces(lines_[0]));
      start_after(lines_[0]);
      lines_.erase(lines_.begin());
    }
    for (size_t i = 1; head_.has_header && i < std::min(lines_.size(), kMostTitles + 2); ++i) {
      if (!underlines(lines_[i], lines_[i - 1])) continue;
      if (i == 1) head_.ruling.emplace_back(without_end_spaces(lines_[i]));
      if (i > 1 && head_.ruling.empty() && !options_.skip_rows && !options_.header) refuse_title();
      break;
    }
    if (head_.ruling.empty()) return std::nullopt;
    std::erase_if(lines_, [&](std::string_view line) {
      return std::ranges::contains(head_.ruling, without_end_spaces(line)) || is_row_count(line);
    });
    return places_of_rule(head_.ruling.back(), unit_of(lines_));
  }

  /// The first lines that can be cut.
  std::vector<SplitRecord> split(Lines lines, const Places& places) {
    std::vector<SplitRecord> records;
    std::vector<Marks> cells(places.columns.size());
    const size_t most_rows = std::clamp<size_t>(kJudgedCells / (cells.size() + 1), 2, kJudgedRows);
    for (const std::string_view line : lines.first(std::min(lines.size(), most_rows))) {
      if (cutter_.cut(places, line, cells.data()).fault != Cut::Fault::kNone) continue;
      SplitRecord& record = records.emplace_back();
      for (const Marks cell : cells) {
        record.fields.push_back({.text = std::string(block_.view(cell.before + 1, cell.end))});
      }
    }
    return records;
  }

  void require_short_lines() const {
    const auto longest = std::ranges::max(lines_, {}, &std::string_view::size);
    if (longest.size() <= kLongestInferredLine) return;
    refuse(longest, {.reason = "columns are not inferred from lines of over 100 kB",
                     .hint = "--widths or --layout places them"});
  }

  Places infer() {
    const auto tabbed = std::ranges::find_if(lines_, [](auto line) {
      return line.substr(0, line.find_last_not_of(" \t")).contains('\t');
    });
    if (tabbed != lines_.end()) refuse(*tabbed, problem_of({.fault = Cut::Fault::kTab}, {}));
    Places places = infer_places(lines_, head_.has_header);
    if (options_.skip_rows || !head_.has_header || !head_.ruling.empty()) return places;

    // A title would pass for a header, and join the columns that it lies across.
    const std::vector<SplitRecord> table = split(lines_, places);
    const bool is_short = !table.empty() && table[0].filled() == 1 && places.columns.size() > 2;
    for (size_t titles = 1; titles <= kMostTitles && titles + 1 < lines_.size(); ++titles) {
      const Lines rest =
          Lines(lines_).subspan(titles, std::min(lines_.size() - titles, kJudgedRows));
      const Places below = infer_places(rest, /*has_header=*/true);
      const std::vector<SplitRecord> rows = split(rest, below);
      if (rows.empty()) continue;
      const FirstRow next(rows, head_.rules, options_.nulls);
      const bool is_set_apart = after(lines_[titles - 1]) < begin_of(lines_[titles]);
      const bool is_header =
          next.names == below.columns.size() && (next.over_typed > 0 || is_set_apart);
      const bool is_prose = !trim(lines_[0]).contains("  ") && trim(rest[0]).contains("  ");
      if (is_header && (is_short || is_prose || next.over_typed > 1 ||
                        below.columns.size() != places.columns.size())) {
        refuse_title();
      }
    }
    return places;
  }

  std::vector<std::string> first_cells() {
    std::vector<std::string> cells;
    for (SplitRecord& record : split(Lines(lines_).first(lines_.empty() ? 0 : 1), head_.places)) {
      for (SplitField& field : record.fields) cells.push_back(std::move(field.text));
    }
    return cells;
  }

  void take_header() {
    if (lines_.empty()) return;
    head_.header_line = without_end_spaces(lines_[0]);
    start_after(lines_[0]);
  }

  void read_by_layout() {
    if (!options_.widths.empty()) throw Error("--widths and --layout both place the columns");
    LayoutFile layout(options_.layout);
    if (layout.is_base_guessed) {
      head_.notices.emplace_back(
          "no column of the layout starts at 0 or 1; its starts count from 0");
    }
    head_.places = std::move(layout.places);
    const bool repeats_names = std::ranges::equal(first_cells(), layout.names, {}, lower, lower);
    if (options_.header.value_or(repeats_names || !head_.ruling.empty())) take_header();
    head_.has_header = true;
    head_.names = std::move(layout.names);
  }

  void read_names() {
    head_.names.resize(head_.places.columns.size());
    if (lines_.empty()) head_.has_header = false;
    if (!head_.has_header) return;
    std::vector<Marks> cells(head_.names.size());
    if (const Cut cut = cutter_.cut(head_.places, lines_[0], cells.data());
        cut.fault != Cut::Fault::kNone) {
      refuse(lines_[0], problem_of(cut, head_.places));
    }
    if (!options_.header && options_.schema.empty() && head_.ruling.empty()) {
      const FirstRow row(split(lines_, head_.places), head_.rules, options_.nulls);
      if (row.looks_like_data()) refuse(lines_[0], {.reason = kLooksLikeData, .hint = kHeaderHint});
      if (lines_.size() == 1 && row.names == 0) head_.notices.emplace_back(kLoneRowNotice);
    }
    head_.names = first_cells();
    take_header();
  }

  const ReadOptions& options_;
  int64_t start_;
  TextBlock block_;
  Range range_;
  std::vector<std::string_view> lines_;  // Those that are not blank.
  Cutter cutter_;
  Head head_;
};

}  // namespace

Head read_head(Source& source, const ReadOptions& options) {
  return HeadReader(source, options).read();
}

Problem problem_of(const Cut& cut, const Places& places) {
  if (cut.fault == Cut::Fault::kTooLong) {
    return {
        .reason = fmt::format("the line goes on after its last column, which ends at character {}",
                              cut.character),
        .hint = "give the rest a column too, which --select can leave out"};
  }
  if (cut.fault == Cut::Fault::kTab) {
    return {.reason = "a tab has no fixed width, so the columns cannot be inferred",
            .hint =
                "`expand` turns tabs into spaces, --from txt splits at them, and --widths counts "
                "each as one character"};
  }
  if (cut.fault == Cut::Fault::kTwoReadings) {
    return {.reason = "the line has other values if its wide characters take two places each",
            .hint = "--widths counts each as one"};
  }
  if (cut.fault == Cut::Fault::kNoBar) {
    return {.reason = fmt::format("the line has no '|' at character {}, as its header has",
                                  cut.character + 1),
            .hint = "--delimiter '|' with --from txt reads bars that are not aligned"};
  }
  constexpr size_t kMostShown = 40;
  std::vector<int32_t> widths;
  int32_t begin = 0;
  for (size_t i = 1; i < std::min(places.columns.size(), kMostShown); ++i) {
    widths.push_back(places.columns[i].begin - begin);
    begin = places.columns[i].begin;
  }
  return {
      .reason = fmt::format("the line runs across the start of a column, inferred at character {}",
                            cut.character + 1),
      .hint = fmt::format("--widths places the columns; those inferred begin {}",
                          fmt::join(widths, ","))};
}

}  // namespace decant::fixed_width
