#include "formats/csv/csv_decoder.h"

#include <algorithm>
#include <utility>

#include "core/strings.h"
#include "formats/text/slots.h"

namespace decant {
namespace {

/// The index of a longer row would take far more memory than its text.
constexpr size_t kMostDelimiters = 4'000'000;

/// Indexes a piece that fits the first-level cache, then converts it column by column.
class CsvDecoder final : public RecordDecoder {
 public:
  CsvDecoder(const CsvPlan& plan, PartContext& context)
      : rules_(plan.rows),
        context_(context),
        rows_(plan.rows, context),
        columns_(plan.cells, context) {
    // Wide rows need larger pieces, for the vector kernels to have whole runs to work on.
    piece_size_ =
        static_cast<int32_t>(std::clamp<size_t>(1024 * plan.rows.columns, 20 << 10, 1 << 20));
  }

  void load(TextBlock& block) override { block_ = &block; }

  Taken take(const Range& whole) override {
    Range range = whole;
    Taken taken{.end = range.begin};
    const int32_t size = block_->size();
    const int64_t rows_at_once = kSlotsAtOnce / static_cast<int64_t>(rules_.columns + 1) + 1;
    for (int32_t piece = piece_size_;
         range.most_rows > 0 && range.begin < std::min(range.stop, size);) {
      int32_t piece_end = std::min(size, range.begin + piece);
      if (block_->view(piece_end - 1, piece_end + 1) == "\r\n") ++piece_end;
      Range few = range;
      few.most_rows = std::min(range.most_rows, rows_at_once);
      taken.end = rows_.cut(*block_, few, piece_end);
      if (taken.end == range.begin && piece_end == size) {
        if (range.is_last_block) refuse_open_quote(range.begin);
        break;
      }
      if (taken.end == range.begin && rows_.count_marks() > kMostDelimiters) {
        context_.refuse(range.begin, {.reason = "the row has over 4,000,000 delimiters"});
      }
      piece = taken.end == range.begin ? 2 * piece : piece_size_;
      columns_.add(rows_.grid());
      range.begin = taken.end;
      range.most_rows -= std::ssize(rows_);
      taken.rows += std::ssize(rows_);
    }
    if (taken.end >= range.stop) taken.reason = Taken::Reason::kStop;
    return taken;
  }

  [[nodiscard]] RecordEnd record_end() const override {
    return csv_record_end({rules_.dialect.delimiter}, rules_.dialect);
  }

  [[nodiscard]] int64_t slots() const override { return columns_.slots(); }

  arrow::ArrayDataVector finish_batch() override { return columns_.finish_batch(); }

 private:
  void refuse_open_quote(int32_t position) {
    const std::string_view rest = block_->view(position, block_->size());
    context_.refuse(position, {.reason = "the file is cut: a quote in this row never closes",
                               .hint = "if quotes are ordinary text here, use --no-quotes",
                               .text = std::string(rest.substr(0, rest.find_first_of("\r\n")))});
  }

  const RowRules& rules_;
  PartContext& context_;
  CsvRows rows_;
  CellColumns columns_;
  TextBlock* block_ = nullptr;
  int32_t piece_size_;
};

}  // namespace

RecordEnd csv_record_end(std::string delimiters, const Dialect& dialect) {
  return record_end_by([delimiters = std::move(delimiters), dialect, has_text = false,
                        in_quotes = false, may_open = true](char c) mutable {
    if (c == '"' && dialect.quotes && (in_quotes || may_open)) {
      in_quotes = !in_quotes;
      may_open = true;  // As the second of a doubled pair.
    } else if (!in_quotes) {
      if (is_newline(c)) return has_text;
      may_open = std::ranges::contains(delimiters, c) || (may_open && dialect.spaced && c == ' ');
    }
    has_text = true;
    return false;
  });
}

std::unique_ptr<RecordDecoder> make_csv_decoder(const CsvPlan& plan, PartContext& context) {
  return std::make_unique<CsvDecoder>(plan, context);
}

}  // namespace decant
