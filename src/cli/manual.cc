#include "cli/manual.h"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "cli/options.h"
#include "core/strings.h"

namespace decant::cli {
namespace {

constexpr std::string_view kOpening =
    R"(.ds AD l
.TH DECANT 1 "" "decant )" DECANT_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
decant \- pour tables between file formats
.SH SYNOPSIS
.B decant
.I COMMAND
.RI [ OPTIONS ]
.RI [ INPUT ...]
.SH DESCRIPTION
decant converts, filters, inspects and compares tables.
Every value arrives exactly, or it refuses and says which value and why.
An output appears whole or not at all.
.PP
An input is a file, folder, glob or URL, or \- for standard input.
Its format comes from its first bytes, or else from its extension.
Data goes to standard output; notices, progress and errors go to standard error.
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
The answer is no: the tables differ, the schema is not compatible, or the file is not valid.
.TP
.B 2
It could not be done.
)";

/// Text that is shown as it stands, so that an example can be pasted into a shell.
std::string roff(std::string_view text) {
  std::u32string characters(text.size(), 0);
  characters.resize(simdutf::convert_utf8_to_utf32(text.data(), text.size(), characters.data()));
  std::string out;
  for (const char32_t c : characters) {
    if (c == '.' && (out.empty() || out.back() == '\n')) out += "\\&";
    // clang-format off
    switch (c) {
      case '\\': out += "\\e"; break;
      case '-': out += "\\-"; break;
      case '\'': out += "\\(aq"; break;
      case '"': out += "\\(dq"; break;
      case '`': out += "\\(ga"; break;
      case '^': out += "\\(ha"; break;
      case '~': out += "\\(ti"; break;
      default: out += c < 0x80 ? std::string(1, static_cast<char>(c)) : fmt::format("\\[u{:04X}]", uint32_t{c});
    }
    // clang-format on
  }
  return out;
}

/// The options under one heading of a command's help.
struct Section {
  std::string_view heading;
  std::string text;

  bool operator==(const Section&) const = default;
};

std::vector<Section> sections_of(const Command& command) {
  Arguments unused;
  std::vector<Section> sections;
  for (const Option& option : options_of(command, unused)) {
    auto section = std::ranges::find(sections, option.heading, &Section::heading);
    if (section == sections.end()) section = sections.insert(section, {.heading = option.heading});
    std::string& text = section->text;
    text += ".TP\n";
    if (!option.short_name.empty()) text += fmt::format("\\fB{}\\fR, ", roff(option.short_name));
    text += fmt::format("\\fB{}\\fR", roff(option.name));
    if (!option.placeholder.empty()) text += fmt::format(" \\fI{}\\fR", roff(option.placeholder));
    text += "\n" + roff(option.help) + "\n";
  }
  return sections;
}

/// The sections that several commands have alike, which are printed once.
std::vector<Section> shared_sections() {
  std::vector<Section> seen;
  std::vector<Section> shared;
  for (const Command* command : commands())
    std::ranges::move(sections_of(*command), std::back_inserter(seen));
  for (const Section& section : seen) {
    if (section.heading != kGeneralHeading && std::ranges::count(seen, section) > 1 &&
        !std::ranges::contains(shared, section))
      shared.push_back(section);
  }
  return shared;
}

/// In a command's details, the indented lines are examples.
std::string details_of(const Command& command) {
  std::string text;
  for (const auto piece : std::views::split(command.details, '\n')) {
    const std::string_view line(piece);
    if (line.starts_with(' ')) {
      text += ".RS 4\n.EX\n" + roff(trim(line)) + "\n.EE\n.RE\n";
    } else {
      text += line.empty() ? ".PP\n" : roff(line) + "\n";
    }
  }
  return text;
}

std::string entry_of(const Command& command, const std::vector<Section>& shared) {
  const auto [operands, about] = operands_of(command);
  std::string text = fmt::format(".SS decant {} {}\n{}.\n{}", command.name, operands,
                                 roff(command.summary), details_of(command));
  if (!operands.empty()) text += fmt::format(".TP\n.I {}\n{}\n", operands, roff(about));
  std::vector<std::string> elsewhere;
  for (const Section& section : sections_of(command)) {
    if (std::ranges::contains(shared, section)) {
      elsewhere.push_back(fmt::format("\\fI{}\\fR", section.heading));
    } else {
      text += section.text;
    }
  }
  if (!elsewhere.empty())
    text += ".PP\nIt also takes these OPTIONS: " + join(elsewhere, ", ") + ".\n";
  return text;
}

void run(Arguments& arguments) {
  const std::vector<Section> shared = shared_sections();
  std::string page = std::string(kOpening) + ".SH COMMANDS\n";
  for (const Command* command : commands()) page += entry_of(*command, shared);
  page += ".SH OPTIONS\n";
  for (const Section& section : shared)
    page += fmt::format(".SS {}\n{}", section.heading, section.text);
  arguments.show({.text = page + std::string(kClosing)});
}

}  // namespace

const Command kManual{
    .name = "manual",
    .summary = "Print the man page",
    .details = R"(The page is in roff.

Examples:
  decant manual | man -l -)",
    .takes = 0,
    .run = run,
};

}  // namespace decant::cli
