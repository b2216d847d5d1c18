#include "formats/csv/csv.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "formats/csv/csv_reader.h"
#include "formats/csv/csv_writer.h"
#include "formats/text/text_traits.h"
#include "formats/text/text_writer.h"

namespace decant {
namespace {

bool holds(const arrow::DataType& type) {
  return holds_as_text(type) && !arrow::is_nested(type.id()) && !is_json(type);
}

/// `kUsual` is the delimiter that is written, and preferred on reading.
template <char kUsual>
Format delimited(std::string_view name, std::string_view description,
                 const std::vector<std::string_view>& extensions) {
  // Any text file may be read with spaces as delimiters, but tabs are safer to write.
  static constexpr char kWritten = kUsual == ' ' ? '\t' : kUsual;
  return {
      .name = name,
      .description = description,
      .extensions = extensions,
      .types = Format::Types::kInferred,
      .has_cells = true,
      .delimiter = kWritten,
      .codecs = text_codecs(),
      .traits = text_traits(TextKind::kDelimited, kUsual == ','),
      .holds = holds,
      .open = [](const ReadRequest& request) { return open_csv(request, kUsual); },
      .create = [](const WriteRequest& request) { return create_csv(request, kWritten); },
  };
}

}  // namespace

Format csv_format() { return delimited<','>("csv", "Comma-separated values", {"csv"}); }
Format tsv_format() { return delimited<'\t'>("tsv", "Tab-separated values", {"tsv", "tab"}); }
Format txt_format() { return delimited<' '>("txt", "Delimited text, spaces too", {"txt"}); }

}  // namespace decant
