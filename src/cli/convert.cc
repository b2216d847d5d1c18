#include <fmt/format.h>

#include <chrono>

#include "cli/command.h"
#include "core/strings.h"
#include "values/print.h"

namespace decant::cli {
namespace {

void run(Arguments& arguments) {
  Inputs& inputs = arguments.paths;
  std::string& output = arguments.output;
  if (output.empty() && inputs.size() > 1 && !arguments.write.in_place) {
    if (inputs.size() > 2) throw Error("several inputs need -o OUTPUT");
    output = inputs.back();
    inputs.pop_back();
  }
  if (output == "-" && arguments.json)
    throw Error("--json needs standard output, and so does the table");

  const auto start = std::chrono::steady_clock::now();
  const Summary summary = convert(inputs, output, arguments.read, arguments.write, arguments.run);
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  arguments.show(summary_report(summary, arguments.write.in_place ? inputs[0] : output, seconds));
}

}  // namespace

Report summary_report(const Summary& summary, const std::string& output, double seconds) {
  const bool is_folder = summary.is_folder;
  return {.json = fmt::format(
              "{{\"output\": {}, \"rows\": {}, \"columns\": {}, \"bytes\": {}{}, \"seconds\": "
              "{:.6f}}}\n",
              json_string(printable(output)), summary.rows, summary.columns, summary.bytes_written,
              is_folder ? fmt::format(", \"files\": {}", summary.files) : "", seconds),
          .remark = fmt::format("wrote {} and {} to {} ({}{}) in {:.3f} s",
                                counted(summary.rows, "row"), counted(summary.columns, "column"),
                                output == "-" ? "standard output" : printable(output),
                                is_folder ? counted(summary.files, "file") + ", " : "",
                                size_text(summary.bytes_written), seconds)};
}

const Command kConvert{
    .name = "convert",
    .summary = "Write a table in another format",
    .details =
        R"(The last of two paths is the output; several inputs need -o. The output appears whole or not at all.

Examples:
  decant convert trips.csv trips.parquet
  decant convert events.jsonl.gz events.parquet --compression snappy
  decant convert jan.csv feb.csv -o trips.feather --null NA --cast zip=string
  decant convert report.json rows.csv --records data.items
  decant convert trips.csv trips/ --partition-by year,month --max-file-size 256MB
  decant convert trips/ --in-place
  gunzip < trips.csv.gz | decant convert - - --to jsonl)",
    .takes = kInputs | kTransforms | kWriting | kOutputPath | kReport,
    .run = run,
};

}  // namespace decant::cli
