#include "formats/fixed_width/fixed_width.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "formats/fixed_width/head.h"
#include "formats/fixed_width/ruling.h"
#include "formats/text/line.h"
#include "formats/text/text_reader.h"
#include "formats/text/text_writer.h"

namespace decant {
namespace fixed_width {
namespace {

struct Plan {
  Head head;
  CellPlan cells;
  bool drops_empty_rows = false;
};

/// Cuts as many lines as stay in cache, then converts them column by column.
class Decoder final : public RecordDecoder {
 public:
  Decoder(const Plan& plan, PartContext& context)
      : plan_(plan),
        places_(plan.head.places),
        context_(context),
        columns_(plan.cells, context),
        piece_rows_(std::clamp<size_t>((size_t{1} << 18) / (places_.columns.size() + 1), 1, 256)) {}

  void load(TextBlock& block) override {
    block_ = &block;
    cutter_.load(block);
  }

  Taken take(const Range& range) override {
    Taken taken{.end = range.begin};
    while (taken.end < range.stop && taken.rows < range.most_rows) {
      const auto line = line_at(*block_, taken.end);
      if (!line) break;
      taken.rows += add_row(line->first, taken.end) ? 1 : 0;
      taken.end = line->second;
      if (rows_.size() == piece_rows_) convert();
    }
    convert();
    if (taken.end >= range.stop) taken.reason = Taken::Reason::kStop;
    return taken;
  }

  [[nodiscard]] int64_t slots() const override { return columns_.slots(); }
  arrow::ArrayDataVector finish_batch() override { return columns_.finish_batch(); }

 private:
  bool is_ruling(std::string_view line) {
    const Head& head = plan_.head;
    if (head.ruling.empty()) return false;
    line = without_end_spaces(line);
    if (line.empty() || std::ranges::contains(head.ruling, line) || is_row_count(line)) return true;
    if (line == head.header_line) context_.notice("lines that repeat the header are skipped");
    return line == head.header_line;
  }

  bool add_row(std::string_view line, int32_t begin) {
    const std::vector<Place>& columns = places_.columns;
    if (columns.empty()) return false;
    if (cutter_.is_blank(line)) {
      // Spaces as far as the last column are a row of nulls, as an empty line is in one column.
      const bool is_row =
          columns.size() == 1 ? plan_.head.ruling.empty() : std::ssize(line) > columns.back().begin;
      if (!is_row || plan_.drops_empty_rows) return false;
      if (columns.size() > 1) {
        context_.notice("lines of spaces are kept as nulls; --drop-empty-rows leaves them out");
      }
    } else if (is_ruling(line)) {
      return false;
    }
    const int32_t end = begin + static_cast<int32_t>(line.size());
    const Cut cut = cutter_.cut(places_, line, cells_.room(columns.size()));
    if (cut.fault != Cut::Fault::kNone) {
      // An earlier line's fault comes first.
      convert();
      context_.reject(begin, end, problem_of(cut, places_));
      return false;
    }
    if (cut.skips_text && !std::exchange(has_skipped_text_, true)) {
      context_.notice("text between the layout's columns is left out");
    }
    if (cut.has_tab && places_.origin == Places::Origin::kGiven &&
        !std::exchange(has_had_tab_, true)) {
      context_.notice(
          "a tab counts as one character; if tabs align the columns, `expand` them first");
    }
    cells_.advance(columns.size());
    rows_.push({.before = begin - 1, .end = end});
    return true;
  }

  void convert() {
    columns_.add({.text = block_->text(),
                  .marks = reinterpret_cast<const int32_t*>(cells_.data()),
                  .column_step = 2,
                  .row_step = 2 * places_.columns.size(),
                  .rows = rows_});
    cells_.clear();
    rows_.clear();
  }

  const Plan& plan_;
  const Places& places_;
  PartContext& context_;
  CellColumns columns_;
  size_t piece_rows_;
  TextBlock* block_ = nullptr;
  Cutter cutter_;
  Buffer<Marks> cells_;
  Buffer<Marks> rows_;
  bool has_skipped_text_ = false;
  bool has_had_tab_ = false;
};

class File final : public TextFile {
 public:
  explicit File(Plan plan) : plan_(std::move(plan)) {}

  [[nodiscard]] Layout layout() const override {
    return {.first_record = plan_.head.first_record,
            .bytes_per_record = plan_.head.bytes_per_record,
            .bytes_per_value_byte = 2};
  }
  [[nodiscard]] std::optional<int32_t> guess_record(TextBlock& block) const override {
    return line_at(block, 0).transform([](const auto& line) { return line.second; });
  }
  [[nodiscard]] std::unique_ptr<RecordDecoder> make_decoder(PartContext& context,
                                                            int64_t /*start*/) const override {
    return std::make_unique<Decoder>(plan_, context);
  }

 private:
  Plan plan_;
};

std::unique_ptr<Reader> open(const ReadRequest& request) {
  std::shared_ptr<Source> source = text_source(request);
  Plan plan{.head = read_head(*source, request.options),
            .drops_empty_rows = request.options.drop_empty_rows};
  for (const std::string& text : plan.head.notices) {
    request.text_inputs.notice(request.name + ": " + text);
  }
  plan.cells = enter_columns(plan.head, request);
  plan.cells.has_quotes = false;
  if (const auto count = std::ssize(plan.head.places.columns);
      count != std::ssize(plan.cells.keys)) {
    throw Error(fmt::format("the file has {}, and the schema has {}", counted(count, "column"),
                            plan.cells.keys.size()),
                "--widths or --layout places the columns");
  }
  return std::make_unique<TextReader>(request, std::move(source), typing_of_cells(request),
                                      std::make_unique<File>(std::move(plan)));
}

}  // namespace
}  // namespace fixed_width

Format fixed_width_format() {
  return {
      .name = "fixed-width",
      .description = "Text in aligned columns",
      .extensions = {"fwf"},
      .types = Format::Types::kInferred,
      .has_cells = true,
      .delimiter = ' ',  // It is never written, but its values are cells as those of CSV are.
      .codecs = text_codecs(),
      .traits = {.appends = true, .splits = true, .is_readable = true},
      .holds = holds_as_text,
      .open = fixed_width::open,
  };
}

}  // namespace decant
