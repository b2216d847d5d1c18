#include <fmt/format.h>

#include "cli/command.h"

namespace decant::cli {
namespace {

void run(Arguments& arguments) {
  const int64_t rows = count_rows(arguments.paths, arguments.read, arguments.run);
  arguments.show(
      {.text = fmt::format("{}\n", rows), .json = fmt::format("{{\"rows\": {}}}\n", rows)});
}

}  // namespace

const Command kCount{
    .name = "count",
    .summary = "Print the number of rows",
    .details = R"(Parquet and Feather files are counted from their metadata.

Examples:
  decant count trips.parquet
  decant count jan.csv.gz feb.csv.gz --json)",
    .takes = kInputs | kTransforms | kReport,
    .run = run,
};

}  // namespace decant::cli
