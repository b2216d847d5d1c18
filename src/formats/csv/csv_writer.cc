#include "formats/csv/csv_writer.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <cctype>

#include "core/check.h"
#include "core/strings.h"
#include "formats/text/text_writer.h"
#include "values/byte_scan.h"
#include "values/print.h"

namespace decant {
namespace {

/// When a field needs quotes, and how it gets them.
struct Quoting {
  char delimiter;
  std::string null;
  bool escapes_formulas;
  bool is_lone_column;

  /// Whether the text could pass for a null, or alone on its line for several fields.
  [[nodiscard]] bool misleads(std::string_view text) const {
    const std::string_view bare = trim(text);
    return bare.empty() || bare == null ||
           (is_lone_column && text.find_first_of(",;| ") != std::string::npos);
  }

  [[nodiscard]] bool spares(const arrow::DataType& type) const {
    const bool is_in_numbers =
        std::isalnum(delimiter) != 0 || std::string_view("+-.:").contains(delimiter);
    const bool is_number = arrow::is_primitive(type.id()) || arrow::is_decimal(type.id());
    return is_number && !is_in_numbers && null.empty();
  }

  /// Writes at most three bytes more than the text, and one for each special byte.
  char* put(char* out, const SpecialBytes& specials, Span span, bool is_string, bool quote) const {
    const std::string_view text = specials.text().substr(span.at, span.size);
    const bool is_formula = escapes_formulas && is_string && !text.empty() &&
                            std::string_view("=+-@\t\r").contains(text[0]);
    const size_t quotes = quote || specials.has_any(span.at, span.size) ? 1 : 0;
    *out = '"';
    out += quotes;
    if (is_formula) *out++ = '\'';
    out = specials.copy(out, span.at, span.size, [](char* at, char c) {
      at[0] = at[1] = c;
      return at + (c == '"' ? 2 : 1);
    });
    *out = '"';
    return out + quotes;
  }
};

class FieldPrinter final : public Printer {
 public:
  FieldPrinter(const TypePtr& type, const std::string& prefix, const Quoting& quoting)
      : Printer({.prefix = prefix, .null = prefix + quoting.null}),
        quoting_(quoting),
        plain_(type->id() == arrow::Type::STRING ? nullptr
                                                 : make_text_printer(type, Style::kPlain)) {}

 private:
  void print_values(const Selection& values) override {
    const Pieces texts = plain_ ? plain_->print(values) : strings_.of(values);
    const size_t specials = specials_.mark(texts.text, '"', quoting_.delimiter);
    each(values, texts.bytes + 3 * values.count + specials, [&](char* out, size_t i, int64_t) {
      return quoting_.put(out, specials_, texts.spans[i], !plain_, quoting_.misleads(texts[i]));
    });
  }

  Quoting quoting_;
  PrinterPtr plain_;
  StringPieces strings_;
  SpecialBytes specials_;
};

std::string header_of(const arrow::Schema& schema, const Quoting& quoting) {
  Bytes out;
  for (const auto& field : schema.fields()) {
    const std::string& name = field->name();
    // Readers trim names, and look for the delimiter in them.
    const bool misleads = name != trim(name) || name.find_first_of(",;|\t") != std::string::npos ||
                          name.starts_with("\xEF\xBB\xBF") || quoting.misleads(name);
    Bytes text;
    text.append_text(name);
    SpecialBytes specials;
    char* const at =
        out.room(name.size() + 3 + specials.mark(text.bytes(), '"', quoting.delimiter));
    out.end_at(quoting.put(at, specials, {0, static_cast<uint32_t>(name.size())}, true, misleads));
    out.push(quoting.delimiter);
  }
  if (!out.empty()) out.back() = '\n';
  return std::string(out.bytes());
}

PrintRows make_rows_printer(const arrow::Schema& schema, const Quoting& quoting) {
  if (schema.num_fields() == 0) throw Error("delimited text cannot hold rows that have no columns");
  std::vector<PrinterPtr> columns;
  for (const auto& field : schema.fields()) {
    const std::string prefix(columns.empty() ? 0 : 1, quoting.delimiter);
    columns.push_back(quoting.spares(*field->type())
                          ? make_text_printer(field->type(), Style::kPlain, prefix)
                          : std::make_unique<FieldPrinter>(field->type(), prefix, quoting));
  }
  return joined_rows(std::move(columns), "\n");
}

}  // namespace

std::unique_ptr<Writer> create_csv(const WriteRequest& request, char usual_delimiter) {
  const WriteOptions& options = request.options;
  const Quoting quoting{.delimiter = options.delimiter.value_or(usual_delimiter),
                        .null = options.null,
                        .escapes_formulas = options.escape_formulas,
                        .is_lone_column = request.stored->num_fields() == 1};
  if (find_special(options.null, '"', quoting.delimiter) < options.null.size()) {
    throw Error("--out-null cannot hold a delimiter or a quote");
  }
  return make_text_writer(
      request, {.make_printer = [schema = request.stored,
                                 quoting] { return make_rows_printer(*schema, quoting); },
                .header = options.header ? header_of(*request.stored, quoting) : ""});
}

}  // namespace decant
