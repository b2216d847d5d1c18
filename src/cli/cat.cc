#include <algorithm>
#include <utility>

#include "cli/command.h"
#include "cli/row_cells.h"
#include "cli/terminal.h"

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
  convert(arguments.paths, "-", arguments.read, arguments.write, arguments.run);
}

void head(Arguments& arguments) {
  arguments.read.limit = std::min(arguments.head_rows, arguments.read.limit.value_or(INT64_MAX));
  cat(arguments);
}

}  // namespace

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
