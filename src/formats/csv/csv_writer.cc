#include "formats/csv/csv_writer.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "core/check.h"
#include "core/strings.h"
#include "formats/text/text_writer.h"
#include "values/byte_scan.h"
#include "values/print.h"

namespace decant {
namespace {

class CsvPrinter {
 public:
  CsvPrinter(const arrow::Schema& schema, const WriteOptions& options, char delimiter)
      : options_(options), delimiter_(delimiter), prefixes_(schema.num_fields(), {delimiter}) {
    if (!prefixes_.empty()) prefixes_[0].clear();
    if (needs_quotes(options.null)) throw Error("--out-null cannot hold a delimiter or a quote");
  }

  [[nodiscard]] std::string header(const arrow::Schema& schema) const {
    if (!options_.header || prefixes_.empty()) return {};
    Bytes out;
    for (int i = 0; i < schema.num_fields(); ++i) {
      out.append_text(prefixes_[i]);
      const std::string& name = schema.field(i)->name();
      // Readers trim names, and look for the delimiter in them.
      const bool misleads = name != trim(name) ||
                            name.find_first_of(",;|\t") != std::string::npos ||
                            name.starts_with("\xEF\xBB\xBF");
      append_field(name, true, misleads || name.empty() || looks_split(name), out);
    }
    out.push('\n');
    return std::string(out.bytes());
  }

  void operator()(const arrow::RecordBatch& batch, Bytes& out) const {
    if (prefixes_.empty()) throw Error("delimited text cannot hold rows that have no columns");
    std::vector<Printed> columns;
    for (int i = 0; i < batch.num_columns(); ++i) {
      columns.push_back(
          in_column(batch.column_name(i), [&] { return fields_of(batch.column(i)); }));
    }
    const RowJoiner joiner(prefixes_, "\n");
    for (int64_t row = 0; row < batch.num_rows(); ++row) joiner.append_row(columns, row, out);
  }

 private:
  [[nodiscard]] bool needs_quotes(std::string_view text) const {
    return find_special(text, '"', delimiter_) < text.size();
  }

  /// Alone on its line, a field with another delimiter in it could pass for several.
  [[nodiscard]] bool looks_split(std::string_view text) const {
    return prefixes_.size() == 1 && text.find_first_of(",;| ") != std::string::npos;
  }

  void append_field(std::string_view text, bool is_string, bool quote, Bytes& out) const {
    const bool is_formula = options_.escape_formulas && is_string && !text.empty() &&
                            std::string_view("=+-@\t\r").contains(text[0]);
    quote = quote || needs_quotes(text);
    if (quote) out.push('"');
    if (is_formula) out.push('\'');
    for (size_t end = 0; quote && (end = text.find('"')) != std::string_view::npos;) {
      out.append_text(text.substr(0, end + 1));
      out.push('"');
      text.remove_prefix(end + 1);
    }
    out.append_text(text);
    if (quote) out.push('"');
  }

  [[nodiscard]] Printed fields_of(const ArrayPtr& array) const {
    Printed plain = print_values(array, Style::kPlain);
    const bool is_string = array->type_id() == arrow::Type::STRING;
    const bool may_be_empty = is_string || array->type_id() == arrow::Type::BINARY;
    if (!may_be_empty && options_.null.empty() && !needs_quotes(plain.text().bytes())) return plain;

    Printed fields;
    for (int64_t i = 0; i < array->length(); ++i) {
      const std::string_view text = plain[i];
      if (text.empty() && array->IsNull(i)) {
        fields.add(options_.null);
        continue;
      }
      const std::string_view bare = trim(text);
      const bool looks_null = bare.empty() || bare == options_.null;

      append_field(text, is_string, looks_null || looks_split(text), fields.text());
      fields.end_value();
    }
    return fields;
  }

  const WriteOptions& options_;
  char delimiter_;
  std::vector<std::string> prefixes_;
};

}  // namespace

std::unique_ptr<Writer> create_csv(const WriteRequest& request, char usual_delimiter) {
  const CsvPrinter printer(*request.stored, request.options,
                           request.options.delimiter.value_or(usual_delimiter));
  return make_text_writer(request, {.print = printer, .header = printer.header(*request.stored)});
}

}  // namespace decant
