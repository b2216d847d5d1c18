#include "formats/csv/csv_writer.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "core/check.h"
#include "core/strings.h"
#include "formats/csv/preamble.h"
#include "formats/text/text_writer.h"
#include "schema/cast.h"
#include "values/byte_scan.h"
#include "values/coded.h"
#include "values/column_parser.h"
#include "values/print.h"

namespace decant {
namespace {

bool is_bare(const arrow::DataType& type) {
  return arrow::is_primitive(type.id()) || arrow::is_decimal(type.id());
}

struct Quoting {
  char delimiter;
  std::string null;
  bool escapes_formulas;
  bool is_lone_column;

  /// Whether no value of the type can need quotes.
  [[nodiscard]] bool spares(const arrow::DataType& type) const {
    const bool is_in_numbers =
        std::isalnum(delimiter) != 0 || std::string_view("+-.:").contains(delimiter);
    return is_bare(type) && !is_in_numbers && null.empty();
  }
};

/// Makes fields of the parts of one text.
class Quoter {
 public:
  Quoter(const Quoting& quoting, bool is_string)
      : quoting_(quoting),
        formula_starts_(quoting.escapes_formulas && is_string ? "=+-@\t\r" : "") {
    needs_a_look_.fill(quoting.is_lone_column);
    for (const char c : " \t-:" + quoting.null.substr(0, 1) + std::string(formula_starts_)) {
      needs_a_look_[static_cast<uint8_t>(c)] = true;
    }
  }

  /// Returns how many bytes the fields may add to the text, besides three for each.
  size_t take(std::string_view text) {
    specials_.mark(text, '"', quoting_.delimiter);
    return quotes_.mark(text, '"', '"');
  }

  char* put(char* out, Span span, bool quote) const {
    const std::string_view text(quotes_.text().data() + span.at, span.size);
    bool is_formula = false;
    if (text.empty() || needs_a_look_[static_cast<uint8_t>(text[0])]) [[unlikely]] {
      quote = quote || misleads(text);
      is_formula = !text.empty() && formula_starts_.contains(text[0]);
    }
    const size_t quotes = quote || specials_.has_any(span.at, span.size) ? 1 : 0;
    *out = '"';
    out += quotes;
    if (is_formula) *out++ = '\'';
    out = quotes_.copy(out, span.at, span.size, [](char* at, char c) {
      at[0] = at[1] = c;
      return at + (c == '"' ? 2 : 1);
    });
    *out = '"';
    return out + quotes;
  }

 private:
  /// Whether the text could pass for a null, for a rule, or alone on its line for several fields.
  [[nodiscard]] bool misleads(std::string_view text) const {
    const std::string_view bare = trim(text);
    return bare.empty() || bare == quoting_.null || is_dashes(bare) ||
           (quoting_.is_lone_column && text.find_first_of(",;| \t") != std::string::npos);
  }

  Quoting quoting_;
  std::string_view formula_starts_;
  std::array<bool, 256> needs_a_look_{};  // By a field's first byte.
  SpecialBytes specials_;
  SpecialBytes quotes_;
};

class FieldPrinter final : public Printer {
 public:
  FieldPrinter(const TypePtr& type, const std::string& prefix, const Quoting& quoting)
      : Printer({.prefix = prefix, .null = prefix + quoting.null}),
        plain_(type->id() == arrow::Type::STRING ? nullptr
                                                 : make_text_printer(type, Style::kPlain)),
        quoter_(quoting, /*is_string=*/!plain_) {}

 private:
  [[gnu::flatten]] void print_values(const Selection& values) override {
    const Pieces texts = plain_ ? plain_->print(values) : strings_.of(values);
    each(values, texts.bytes + 3 * values.count + quoter_.take(texts.text),
         [&](char* out, size_t i, int64_t) { return quoter_.put(out, texts.spans[i], false); });
  }

  PrinterPtr plain_;
  Quoter quoter_;
  StringPieces strings_;
};

bool may_pass_for_magic(std::string_view name) {
  return name.starts_with("<?") || name.starts_with("$ion") ||
         std::ranges::any_of(name, [](char c) { return static_cast<uint8_t>(c) < ' '; });
}

std::string header_of(const arrow::Schema& schema, const Quoting& quoting) {
  Quoter quoter(quoting, /*is_string=*/true);
  Bytes out;
  for (const auto& field : schema.fields()) {
    const std::string& name = field->name();
    // Readers trim names, look for the delimiter in them, and for another format in the first.
    const bool misleads = name != trim(name) || name.find_first_of(",;|\t") != std::string::npos ||
                          passes_for_preamble(name) || (out.empty() && may_pass_for_magic(name));
    Bytes text;
    text.append_text(name);
    char* const at = out.room(name.size() + 3 + quoter.take(text.bytes()));
    out.end_at(quoter.put(at, {0, static_cast<uint32_t>(name.size())}, misleads));
    out.push(quoting.delimiter);
  }
  if (!out.empty()) out.back() = '\n';
  return std::string(out.bytes());
}

/// Whether a number, a time or a bool of this type could be printed as `text`.
bool may_print_as(const TypePtr& type, const std::string& text) {
  if (text.empty() || !is_bare(*type)) return false;
  const ArrayPtr texts = unwrap(arrow::MakeArrayFromScalar(arrow::StringScalar(text), 1));
  try {
    return parse_strings(static_cast<const arrow::StringArray&>(*texts),
                         declared_plan(type, {}, Fit::kExact))
        ->IsValid(0);
  } catch (const Error&) {
    return false;
  }
}

/// Quotes keep a string apart from a null, but readers pay them no heed around other values.
void refuse_null_among(const arrow::RecordBatch& batch, int column, const std::string& null) {
  const DataPtr& data = batch.column_data()[column];
  const ArrayPtr values = arrow::MakeArray(is_coded(*data) ? decoded(*data) : data);
  const Printed texts = print_values(values, Style::kPlain);
  for (int64_t row = 0; row < values->length(); ++row) {
    if (texts[row] != null || values->IsNull(row)) continue;
    throw Error(Problem{.reason = "this value would read back as null",
                        .hint = "give --out-null a text that is no value",
                        .row = row + 1,
                        .column = batch.column_name(column),
                        .text = null});
  }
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
  std::vector<int> doubtful;
  for (int i = 0; i < schema.num_fields(); ++i) {
    if (may_print_as(schema.field(i)->type(), quoting.null)) doubtful.push_back(i);
  }
  return [print = joined_rows(std::move(columns), "\n"), doubtful, null = quoting.null](
             const arrow::RecordBatch& batch, Bytes& out) mutable {
    for (const int column : doubtful) refuse_null_among(batch, column, null);
    print(batch, out);
  };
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
