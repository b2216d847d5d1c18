#include <fmt/format.h>

#include <array>

#include "cli/command.h"
#include "cli/report.h"
#include "core/strings.h"

namespace decant::cli {
namespace {

std::string_view word_for(Verdict verdict) {
  return std::array{"whole", "invalid", "unchecked"}[std::to_underlying(verdict)];
}

std::string as_json(const Validity& file) {
  Members members{{"file", json_name(file.file)},
                  {"verdict", json_name(word_for(file.verdict))},
                  {"format", json_or_null(file.format)}};
  if (const std::optional<Problem>& problem = file.problem) {
    members.append_range(Members{{"reason", json_name(problem->reason)},
                                 {"line", json_or_null(problem->line)},
                                 {"row", json_or_null(problem->row)},
                                 {"byte", json_or_null(problem->offset)},
                                 {"column", json_or_null(problem->column)},
                                 {"hint", json_or_null(problem->hint)}});
  } else {
    members.emplace_back("rows", std::to_string(file.rows));
    members.emplace_back("checksums", json_or_null(file.checksums));
  }
  return json_object(members) + "\n";
}

std::string as_text(const Validity& file) {
  std::string details = fmt::format(
      "{}, {}, {}", file.format, counted(file.rows, "row"),
      file.checksums.empty() ? "no checksums" : "checksums of " + file.checksums + " match");
  if (std::optional<Problem> problem = file.problem) {
    problem->file.clear();
    details = problem->describe();
  }
  return fmt::format("{:9}  {}: {}\n", word_for(file.verdict), printable(file.file), details);
}

void run(Arguments& arguments) {
  std::array<int64_t, 3> counts{};
  const auto report = [&](const Validity& file) {
    ++counts[std::to_underlying(file.verdict)];
    if (!file.problem && arguments.quiet) return;
    // A reader that goes away must not end the job as if the other files were whole.
    arguments.show({.text = as_text(file), .json = as_json(file), .is_yes = false});
  };
  Report last{.is_yes = validate(arguments.paths, report, arguments.read, arguments.run) ==
                        Verdict::kWhole};
  const auto [whole, invalid, unchecked] = counts;
  if (whole + invalid + unchecked > 1 && !arguments.quiet) {
    last.text = fmt::format("\n{} whole, {} invalid\n", counted(whole, "file"), digits(invalid));
  }
  arguments.show(last);
  if (unchecked > 0) throw Error(counted(unchecked, "file") + " could not be checked");
}

}  // namespace

const Command kValidate{
    .name = "validate",
    .summary = "Check that files are whole",
    .details =
        R"(Decodes every value of each file, and checks the checksums that it has. The exit status is 1 if a file is invalid,
and 2 if one could not be checked. With --json there is a line for each file; with --quiet, only for those not whole.

Examples:
  decant validate trips.parquet
  decant validate trips/ 'logs/*.jsonl.gz' --quiet
  decant validate tonight.csv --schema trips.schema.json --json)",
    .takes = kInputs | kReport,
    .run = run,
};

}  // namespace decant::cli
