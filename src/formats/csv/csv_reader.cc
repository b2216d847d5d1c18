#include "formats/csv/csv_reader.h"

#include <arrow/type.h>

#include <algorithm>
#include <unordered_map>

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

/// The names that the columns go by. Under a schema they are the schema's.
std::vector<std::string> column_keys(const CsvHead& head, size_t named,
                                     const ReadRequest& request) {
  const ColumnChoice& choice = request.columns;
  if (!choice.declared) return head.has_header ? head.names : unique_names(head.names);
  if (head.names.empty()) return {};
  if (!head.has_header) return choice.declared->field_names();

  std::vector<std::string> keys = unique_names(head.names);
  std::vector<Declared> header;
  for (size_t i = 0; i < keys.size(); ++i) {
    const bool as_written =
        choice.find(keys[i]) == nullptr && choice.find(head.names[i]) != nullptr;
    header.push_back({.field = arrow::field(as_written ? head.names[i] : keys[i], arrow::utf8())});
  }
  const std::vector<int> sources = match_fields(header, choice.columns);
  if (!choice.rows_only) choice.require_match(std::span(keys).first(named), sources);
  for (const int other : unmatched(keys.size(), sources)) {
    if (std::cmp_greater_equal(other, named) || !choice.selects_all()) break;
    if (choice.refuses_others()) throw Error(not_in_schema(keys[other]));
    request.text_inputs.drop({keys[other]});
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    const Declared& column = choice.columns[i];
    if (sources[i] >= 0) {
      keys[sources[i]] = column.name();
    } else if (!column.default_json && choice.selects(column.name())) {
      throw Error(no_default_problem(column.name()));
    }
  }
  return keys;
}

}  // namespace

std::unique_ptr<Reader> open_csv(const ReadRequest& request, char usual) {
  const ReadOptions& options = request.options;
  std::shared_ptr<Source> source = text_source(request);
  const CsvHead head = sniff_csv(*source, options, usual);
  for (const std::string& text : head.notices)
    request.text_inputs.notice(request.name + ": " + text);

  size_t named = head.names.size();
  while (head.has_header && named > 1 && head.names[named - 1].empty()) --named;
  const std::vector<std::string> keys = column_keys(head, named, request);

  Typing& typing = request.text_inputs.typing("delimited");
  typing.allow_columns(INT32_MAX);
  if (head.rules.semicolons) typing.expect_decimal_commas();
  typing.shape().add_kind(Shape::kObject);
  CsvPlan plan{.rules = head.rules, .nulls = options.nulls};
  std::unordered_map<std::string, int> occurrences;
  for (const std::string& key : keys) {
    const int occurrence = occurrences[key]++;
    typing.shape().member(key, occurrence).add_kind(Shape::kString);
    if (plan.keys.size() >= named && head.has_header) {
      typing.make_optional(typing.shape().keys.find(key, occurrence));
    }
    plan.keys.emplace_back(key, occurrence);
  }
  plan.rows = {
      .dialect = head.dialect,
      .columns = keys.size(),
      .fewest_columns = head.has_header ? named : keys.size(),
      .drop_empty_rows = options.drop_empty_rows,
      .ragged_hint = std::string(usual == ' ' ? "--from lines reads free-form text; " : "") +
                     "--delimiter and --skip-rows say where the table is",
  };
  auto file = std::make_unique<CsvFile>(
      std::move(plan),
      TextFile::Layout{
          .first_record = head.first_record,
          .bytes_per_record = head.bytes_per_record,
          .too_long_hint = "if a quote never closes, --no-quotes reads quotes as text"});
  return std::make_unique<TextReader>(request, std::move(source), typing, std::move(file));
}

}  // namespace decant
