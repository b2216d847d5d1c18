#include "formats/csv/csv_reader.h"

#include "core/strings.h"
#include "formats/csv/csv_decoder.h"
#include "formats/csv/sniff.h"
#include "formats/text/text_reader.h"

namespace decant {
namespace {

class CsvFile final : public TextFile {
 public:
  CsvFile(CsvPlan plan, Layout layout) : plan_(std::move(plan)), layout_(std::move(layout)) {}

  [[nodiscard]] Layout layout() const override { return layout_; }

  /// The first line from which the next records are all well formed. In a file with quotes, an
  /// earlier one may lie inside a field.
  [[nodiscard]] std::optional<int32_t> guess_record(TextBlock& block) const override {
    constexpr int kMostTries = 256;
    const std::string_view text = block.view(0, block.size());
    const bool has_quotes = plan_.rows.dialect.quotes && text.contains('"');
    std::optional<int32_t> first;
    size_t at = 0;
    for (int tries = 0; tries < kMostTries; ++tries) {
      at = text.find_first_of("\r\n", at);
      if (at == std::string_view::npos) break;
      at = after_line_end(text, at);
      if (!has_quotes || are_records(text, at)) return static_cast<int32_t>(at);
      first = first.value_or(static_cast<int32_t>(at));
    }
    return first;
  }

  [[nodiscard]] std::unique_ptr<RecordDecoder> make_decoder(PartContext& context,
                                                            int64_t /*start*/) const override {
    return make_csv_decoder(plan_, context);
  }

 private:
  [[nodiscard]] bool are_records(std::string_view text, size_t at) const {
    constexpr int kEnoughRecords = 32;
    const size_t enough_text = at + (size_t{16} << 10);
    for (int count = 0; count < kEnoughRecords && at < enough_text; ++count) {
      const std::optional<SplitRecord> record = split_record(text, at, plan_.rows.dialect);
      if (!record) return count > 0;
      const size_t width = record->fields.size();
      const bool fits = width >= plan_.rows.fewest_columns && width <= plan_.rows.columns;
      // A field's closing quote, seen from inside it, ends an unquoted field.
      const bool ends_quote = record->has_stray_quote && plan_.rows.columns == 1;
      if (record->has_text_after_quote || ends_quote || !(fits || record->is_blank())) return false;
      at = record->end;
    }
    return true;
  }

  CsvPlan plan_;
  Layout layout_;
};

}  // namespace

std::unique_ptr<Reader> open_csv(const ReadRequest& request, char usual) {
  const ReadOptions& options = request.options;
  std::shared_ptr<Source> source = text_source(request);
  const CsvHead head = sniff_csv(*source, options, usual);
  for (const std::string& text : head.notices)
    request.text_inputs.notice(request.name + ": " + text);

  CsvPlan plan{.cells = enter_columns(head, request)};
  plan.rows = {
      .dialect = head.dialect,
      .columns = plan.cells.keys.size(),
      .fewest_columns = plan.cells.named,
      .drop_empty_rows = options.drop_empty_rows,
      .ragged_hint = std::string(usual == ' ' ? "--from lines reads free-form text; " : "") +
                     "--delimiter and --skip-rows say where the table is",
  };
  auto file = std::make_unique<CsvFile>(std::move(plan),
                                        TextFile::Layout{.first_record = head.first_record,
                                                         .bytes_per_record = head.bytes_per_record,
                                                         .too_long_hint = kOpenQuoteHint});
  return std::make_unique<TextReader>(request, std::move(source), typing_of_cells(request),
                                      std::move(file));
}

}  // namespace decant
