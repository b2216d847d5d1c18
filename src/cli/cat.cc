#include <algorithm>
#include <utility>

#include "cli/command.h"
#include "cli/row_cells.h"
#include "cli/terminal.h"
#include "formats/format.h"

namespace decant::cli {
namespace {

void show_table(const Arguments& arguments) {
  RowCells cells(arguments);
  Columns columns(cells.are_numbers(), RowCells::kWidest);
  // The heading waits for the first rows, which set the widths.
  std::vector<Columns::Row> rows = cells.heading();
  while (cells.add_next(rows)) arguments.show({.text = columns.lay_out(std::exchange(rows, {}))});
  arguments.show({.text = columns.lay_out(rows)});
}

void cat(Arguments& arguments) {
  std::string& format = arguments.write.to;
  if (format.empty()) format = output_is_terminal() ? "table" : "jsonl";
  if (format == "table") return show_table(arguments);
  require_text_for_terminal(arguments.write);
  convert(arguments.paths, "-", arguments.read, arguments.write, arguments.run);
}

void head(Arguments& arguments) {
  arguments.read.limit = std::min(arguments.head_rows, arguments.read.limit.value_or(INT64_MAX));
  cat(arguments);
}

}  // namespace

void require_text_for_terminal(const WriteOptions& write) {
  if (write.to.empty() || !output_is_terminal()) return;
  const bool is_compressed =
      !write.compression.empty() && parse_compression(write.compression).codec != Codec::kNone;
  const Format& format = format_named(write.to);
  if (is_compressed || !(format.is_text() || format.traits.is_readable)) {
    throw Error("standard output is a terminal, and this output is binary",
                "send it to a file or a pipe");
  }
}

const Command kCat{
    .name = "cat",
    .summary = "Print the rows",
    .details =
        R"(Prints an aligned table on a terminal (or with --to table), and JSON Lines in a pipe.

Examples:
  decant cat trips.parquet
  decant cat trips.parquet --select fare,tip --to csv
  decant cat jan.csv feb.csv | jq .fare)",
    .takes = kInputs | kTransforms | kWriting,
    .run = cat,
};

const Command kHead{
    .name = "head",
    .summary = "Print the first rows",
    .details =
        R"(As cat. Text is typed by the rows that are shown, so the types may differ from the whole file's.

Examples:
  decant head trips.parquet
  decant head -n 3 events.jsonl.gz --to csv)",
    .takes = kInputs | kTransforms | kWriting | kRowCount,
    .run = head,
};

}  // namespace decant::cli
