#include "formats/lines/lines.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include "core/strings.h"
#include "formats/text/line.h"
#include "formats/text/text_reader.h"
#include "formats/text/text_traits.h"
#include "formats/text/text_writer.h"
#include "values/byte_scan.h"
#include "values/column_parser.h"
#include "values/print.h"

namespace decant {
namespace {

constexpr const char* kColumn = "line";

class LineDecoder final : public RecordDecoder {
 public:
  explicit LineDecoder(PartContext& context) : context_(context) {
    const auto& columns = context.typing().columns();
    if (context.is_surveying() || columns.empty()) return;
    if (columns.size() > 1) throw Error("lines have one column, and the schema has more");
    column_ = columns.data();
    ColumnPlan plan = declared_plan(column_->type, context.typing().choice().rules, column_->fit);
    plan.declared = column_->declared;
    plan.rules.dropped_keys = context.dropped_keys();
    parser_ = make_parser(std::move(plan));
  }

  void load(TextBlock& block) override { block_ = &block; }

  Taken take(const Range& range) override {
    // An empty line is the empty string, which as a cell follows a quote.
    block_->clear_stash();
    const Marks empty = block_->end_stashed(block_->begin_stashed());
    Taken taken{.end = range.begin};
    lines_.clear();
    starts_.clear();
    for (; taken.end < range.stop && taken.rows < range.most_rows; ++taken.rows) {
      const auto line = line_at(*block_, taken.end);
      if (!line) break;
      const auto size = static_cast<int32_t>(line->first.size());
      lines_.push(size == 0 ? empty : Marks{.before = taken.end - 1, .end = taken.end + size});
      starts_.push(std::exchange(taken.end, line->second));
    }
    starts_.push(taken.end);
    if (parser_) convert();
    if (taken.end >= range.stop) taken.reason = Taken::Reason::kStop;
    return taken;
  }

  [[nodiscard]] int64_t slots() const override { return batch_rows_; }

  arrow::ArrayDataVector finish_batch() override {
    batch_rows_ = 0;
    return parser_ ? arrow::ArrayDataVector{parser_->finish()} : arrow::ArrayDataVector{};
  }

 private:
  void convert() {
    const Cells cells{.text = block_->text(),
                      .marks = reinterpret_cast<const int32_t*>(lines_.data()),
                      .count = lines_.size()};
    std::vector<size_t> misfits;
    parser_->append(cells, misfits);
    for (const size_t i : misfits) {
      context_.reject(starts_[i], starts_[i + 1],
                      misfit_problem(column_->declared, *column_->type, column_->fit, cells[i]),
                      batch_rows_ + i);
    }
    batch_rows_ += std::ssize(lines_);
  }

  PartContext& context_;
  const TextColumn* column_ = nullptr;
  std::unique_ptr<ColumnParser> parser_;
  TextBlock* block_ = nullptr;
  Buffer<Marks> lines_;
  Buffer<int32_t> starts_;
  int64_t batch_rows_ = 0;
};

class LinesFile final : public TextFile {
 public:
  LinesFile(Source& source, int64_t skip_rows) {
    layout_.first_record = after_skipped_lines(source, skip_rows);
    layout_.bytes_per_record = bytes_per_line(source, layout_.first_record);
  }

  [[nodiscard]] Layout layout() const override { return layout_; }
  [[nodiscard]] std::optional<int32_t> guess_record(TextBlock& block) const override {
    return line_at(block, 0).transform([](const auto& line) { return line.second; });
  }
  [[nodiscard]] std::unique_ptr<RecordDecoder> make_decoder(PartContext& context,
                                                            int64_t /*start*/) const override {
    return std::make_unique<LineDecoder>(context);
  }

 private:
  Layout layout_;
};

std::unique_ptr<Reader> open_lines(const ReadRequest& request) {
  std::shared_ptr<Source> source = text_source(request);
  auto file = std::make_unique<LinesFile>(*source, request.options.skip_rows.value_or(0));
  Typing& typing = request.text_inputs.typing("lines");
  typing.shape().add_kind(Shape::kObject);
  typing.shape().member(kColumn, 0) = {.kinds = Shape::kString, .evidence = Evidence::of_text()};
  return std::make_unique<TextReader>(request, std::move(source), typing, std::move(file));
}

void require_lines(const arrow::Array& column, const Printed& lines, const std::string& name) {
  for (int64_t i = 0; i < column.length(); ++i) {
    const bool is_null = lines[i].empty() && column.IsNull(i);
    if (!is_null && !lines[i].contains('\n') && !lines[i].contains('\r')) continue;
    throw Error(
        Problem{.reason = is_null ? "a line cannot be null" : "a line cannot hold a line end",
                .hint = "CSV and JSON Lines can hold this value",
                .row = i + 1,
                .column = name});
  }
}

void print_lines(const arrow::RecordBatch& batch, Bytes& out) {
  const ArrayPtr column = recast(batch, batch.schema())->column(0);
  const Printed lines = print_values(column, Style::kPlain);
  const int64_t rows = batch.num_rows();
  char* const first = out.extend(lines.bytes() + rows);
  char* at = first;
  for (int64_t i = 0; i < rows; ++i) {
    at = put_piece(at, lines[i]);
    *at++ = '\n';
  }
  // One search of all the text is far quicker than one of each line.
  const std::string_view text(first, at);
  if (column->ComputeLogicalNullCount() > 0 || text.contains('\r') ||
      tally_text(text).line_ends != rows) {
    require_lines(*column, lines, batch.column_name(0));
  }
}

std::unique_ptr<Writer> create_lines(const WriteRequest& request) {
  if (request.stored->num_fields() != 1) {
    throw Error("lines hold one column, not " + std::to_string(request.stored->num_fields()),
                "--select chooses one");
  }
  return make_text_writer(request, {.make_printer = [] { return print_lines; }});
}

}  // namespace

Format lines_format() {
  return {
      .name = "lines",
      .description = "Free-form text, a row for each line",
      .extensions = {"log"},
      .types = Format::Types::kOneString,
      .has_cells = true,
      .codecs = text_codecs(),
      .traits = text_traits(TextKind::kLines, false),
      .holds = holds_as_text,
      .open = open_lines,
      .create = create_lines,
  };
}

}  // namespace decant
