#include <fmt/format.h>

#include <array>

#include "cli/command.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "core/strings.h"
#include "formats/format.h"
#include "values/print.h"

namespace decant::cli {
namespace {

struct Facts {
  explicit Facts(const Format& format)
      : extensions(format.extensions.begin(), format.extensions.end()),
        types(std::array{"stored", "inferred", "one string", "requests"}.at(
            static_cast<size_t>(format.types))) {
    for (const Codec codec : format.codecs) codecs.emplace_back(codec_name(codec));
  }

  std::vector<std::string> extensions;
  std::vector<std::string> codecs;
  std::string types;
};

std::string as_json() {
  std::vector<std::string> entries;
  for (const Format& format : formats()) {
    const Facts facts(format);
    entries.push_back(fmt::format(
        R"(  {{"name": {}, "description": {}, "extensions": {}, "read": {}, "write": {}, "types": {}, "compression": {}}})",
        json_string(format.name), json_string(format.description), json_strings(facts.extensions),
        format.open != nullptr, format.create != nullptr, json_string(facts.types),
        json_strings(facts.codecs)));
  }
  return "[\n" + join(entries, ",\n") + "\n]\n";
}

void run(Arguments& arguments) {
  std::vector<Columns::Row> rows{
      {"format", "read", "write", "types", "extensions", "compression", "description"}};
  for (const Format& format : formats()) {
    const Facts facts(format);
    rows.push_back({std::string(format.name), format.open != nullptr ? "yes" : "no",
                    format.create != nullptr ? "yes" : "no", facts.types,
                    join(facts.extensions, " "), join(facts.codecs, " "),
                    std::string(format.description)});
  }
  arguments.show({.text = Columns(std::vector<bool>(rows[0].size()), SIZE_MAX).lay_out(rows),
                  .json = as_json()});
}

}  // namespace

const Command kFormats{
    .name = "formats",
    .summary = "List the formats",
    .details = R"(The first compression of each format is its default.

Examples:
  decant formats
  decant formats --json)",
    .takes = kReport,
    .run = run,
};

}  // namespace decant::cli
