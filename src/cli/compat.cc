#include <fmt/format.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "core/strings.h"
#include "values/print.h"

namespace decant::cli {
namespace {

const char* direction_of(const SchemaChange& change) {
  return change.is_backward ? "backward" : "forward";
}

std::string as_json(const Compatibility& result) {
  std::vector<std::string> modes;
  for (const auto& [mode, holds] : result.verdicts) {
    modes.push_back(fmt::format("{}: {}", json_string(mode), holds));
  }
  std::vector<std::string> changes;
  for (const SchemaChange& change : result.changes) {
    changes.push_back(
        fmt::format("\n    {{\"earlier\": {}, \"direction\": \"{}\", \"breaks\": {}, \"path\": {}, "
                    "\"problem\": {}, \"mend\": {}}}",
                    json_string(printable(change.earlier)), direction_of(change), change.breaks,
                    json_string(change.path), json_string(printable(change.problem)),
                    json_string(printable(change.mend))));
  }
  return fmt::format("{{\n  \"modes\": {{{}}},\n  \"changes\": [{}{}]\n}}\n", join(modes, ", "),
                     join(changes, ","), changes.empty() ? "" : "\n  ");
}

std::string as_text(const Compatibility& result) {
  std::vector<Columns::Row> rows;
  for (const auto& [mode, holds] : result.verdicts) rows.push_back({mode, holds ? "yes" : "no"});
  std::string text = Columns({false, false}, SIZE_MAX).lay_out(rows);
  for (const SchemaChange& change : result.changes) {
    text +=
        fmt::format("\n{} {}: {}: {}\n  mend: {}\n", change.breaks ? "breaks" : "warning,",
                    direction_of(change), change.path.empty() ? "the root" : printable(change.path),
                    printable(change.problem), printable(change.mend));
  }
  return text;
}

void run(Arguments& arguments) {
  const Compatibility result =
      check_compatibility(arguments.paths, arguments.mode, arguments.read, arguments.run);
  arguments.show({.text = as_text(result),
                  .json = as_json(result),
                  .is_yes = arguments.mode.empty() || result.verdicts[0].holds});
}

}  // namespace

const Command kCompat{
    .name = "compat",
    .summary = "Check a new schema against earlier ones",
    .details =
        R"(Each input is an Avro schema, a schema file or any data file; the new one comes last. Backward means that it
reads what the one before it wrote, forward the reverse, and full both; -transitive checks against all of them.
Protobuf's schemas are matched by field number, as are Thrift's.
With --mode the exit status is 1 if that mode does not hold. Without it, every mode is listed.

Examples:
  decant compat v1.avsc v2.avsc
  decant compat v1.avsc v2.avsc v3.avsc --mode backward-transitive
  decant compat v1.proto v2.proto --message Event --mode full
  decant compat last-night.parquet tonight.csv --mode full --json)",
    .takes = kInputs | kReport | kMode,
    .run = run,
};

}  // namespace decant::cli
