#include "cli/advice_output.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/strings.h"
#include "engine/output/output.h"
#include "io/target.h"

namespace decant::cli {
namespace {

void check_report_path(const Arguments& arguments) {
  const std::string& path = arguments.report;
  if (path == "-") {
    if (arguments.json) throw Error("--json needs standard output, and so does the report");
    return;
  }
  const auto refuse = [&](const std::string& other, const std::string& what) {
    if (!is_same_path(path, other == "-" ? "/dev/stdin" : other)) return;
    throw Error(Problem{.reason = "--report names " + what, .file = path});
  };
  for (const std::string& input : arguments.paths) refuse(input, "an input");
  refuse(arguments.read.schema, "the file for --schema");
  refuse(arguments.read.rejects, "the file for --rejects");
  refuse_among_inputs("the report", path, path, arguments.paths);
}

void run(Arguments& arguments) {
  // Opened first, so that a bad path is refused before the measuring.
  std::optional<Target> report;
  if (!arguments.report.empty()) {
    check_report_path(arguments);
    report.emplace(arguments.report, arguments.run.overwrite);
  }
  const Advice advice = advise(arguments.paths, arguments.advise, arguments.read, arguments.run);
  Report shown{.text = advice_text(advice, arguments.is_styled),
               .json = advice_json(advice),
               .html = advice_page(advice),
               .is_styled = arguments.is_styled};
  // Before showing, which ends the process if the reader has had enough.
  if (report) {
    clear_progress();
    report->write(shown.html);
    report->commit();
    shown.remark = "wrote the report to " + printable(arguments.report);
  }
  if (arguments.report != "-") arguments.show(shown);
}

}  // namespace

const Command kAdvise{
    .name = "advise",
    .summary = "Measure which format, codec and layout suit a table",
    .details =
        R"(A sample of the input is written in each candidate, and read back. --select and --where are your real
query: it is timed, and the candidates still hold every row and column.

Examples:
  decant advise trips.csv
  decant advise trips.csv --workload analytics --select fare,tip --where "zone = 132"
  decant advise events/ --engine spark,duckdb --needs splittable --report advice.html
  decant advise logs.jsonl --workload archive --formats parquet:zstd:19,orc,jsonl:xz
  decant advise logs.jsonl --rows-per-day 50000000 --retention 2y --price-per-gb 0.023)",
    .takes = kInputs | kReport | kAdvice,
    .run = run,
};

}  // namespace decant::cli
