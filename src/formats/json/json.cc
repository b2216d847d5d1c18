#include "formats/json/json.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "core/check.h"
#include "formats/json/json_file.h"
#include "formats/text/text_writer.h"
#include "values/print.h"

namespace decant {
namespace {

/// Objects one to a line. In an array each line starts with its line end, so that the comma between
/// two batches lands after a closing brace.
template <bool kArray>
std::unique_ptr<Writer> create_json(const WriteRequest& request) {
  const auto joiner =
      std::make_shared<RowJoiner>(json_object_joiner(request.stored->fields(), kArray ? "" : "\n"));
  const auto print = [joiner](const arrow::RecordBatch& batch, Bytes& out) {
    std::vector<Printed> columns;
    for (int i = 0; i < batch.num_columns(); ++i) {
      columns.push_back(in_column(batch.column_name(i),
                                  [&] { return print_values(batch.column(i), Style::kJson); }));
    }
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      if (kArray) out.append_text(row == 0 ? "\n" : ",\n");
      joiner->append_row(columns, row, out);
    }
  };
  if (!kArray) return make_text_writer(request, {.print = print});
  return make_text_writer(request,
                          {.print = print, .header = "[", .separator = ",", .trailer = "\n]\n"});
}

template <bool kArray>
Format json(std::string_view name, std::string_view description,
            const std::vector<std::string_view>& extensions) {
  return {
      .name = name,
      .description = description,
      .extensions = extensions,
      .types = Format::Types::kInferred,
      .codecs = text_codecs(),
      .holds = holds_as_text,
      .open = [](const ReadRequest& request) { return open_json(request, !kArray); },
      .create = create_json<kArray>,
  };
}

}  // namespace

Format jsonl_format() { return json<false>("jsonl", "JSON Lines", {"jsonl", "ndjson"}); }
Format json_format() { return json<true>("json", "A JSON array or document", {"json", "geojson"}); }

}  // namespace decant
