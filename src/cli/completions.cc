#include "cli/completions.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/advice/entrants.h"
#include "analysis/advice/verdict.h"
#include "analysis/choices.h"
#include "cli/manual.h"
#include "core/strings.h"
#include "formats/format.h"

namespace decant::cli {
namespace {

using Words = std::vector<std::string>;

std::map<std::string, decltype(&bash_script)> shells() {
  return {{"bash", bash_script}, {"fish", fish_script}, {"zsh", zsh_script}};
}

Words format_names(bool to_write) {
  Words names;
  for (const Format& format : formats()) {
    if (to_write ? format.create != nullptr : format.open != nullptr)
      names.emplace_back(format.name);
  }
  return names;
}

Words codec_names(std::span<const Format> among) {
  Words names;
  for (const Format& format : among) {
    for (const Codec codec : format.codecs) {
      if (!std::ranges::contains(names, codec_name(codec))) names.emplace_back(codec_name(codec));
    }
  }
  return names;
}

Words closed_set(const Command& command, const Option& option) {
  const std::string_view name = option.name;
  if (option.placeholder.contains('|'))
    return option.placeholder | std::views::split('|') | std::ranges::to<Words>();
  if (name == "--from") return format_names(/*to_write=*/false);
  if (name == "--to" || name == "--formats") {
    Words names = format_names(/*to_write=*/true);
    if (name == "--formats") names.emplace_back("all");
    if (&command == &kCat || &command == &kHead) names.emplace_back("table");
    return names;
  }
  if (name == "--compression")
    return codec_names(&command == &kPack ? std::span(&format_named("sequencefile"), 1)
                                          : formats());
  if (name == "--engine") return {kEngineNames.begin(), kEngineNames.end()};
  if (name == "--needs") return advice::all_abilities();
  if (name == "--workload") return advice::all_workloads();
  if (name == "--as") return all_languages();
  if (name == "--mode") return all_modes();
  return {};
}

Completion completion_of(const Command& command, Arguments& unused) {
  Completion completion{.command = &command};
  for (const Option& option : options_of(command, unused)) {
    const bool is_path = option.placeholder.starts_with("FILE") || option.placeholder == "OUTPUT";
    completion.entries.push_back({.option = option,
                                  .value = {.words = closed_set(command, option),
                                            .is_list = option.kind == Option::Kind::kNames,
                                            .is_path = is_path}});
  }
  completion.entries.push_back({.option = {.name = "--help",
                                           .short_name = "-h",
                                           .kind = Option::Kind::kFlag,
                                           .help = "Print the options and examples"}});
  if (&command == &kCompletions) {
    completion.operands.words = shells() | std::views::keys | std::ranges::to<Words>();
  } else {
    completion.operands.is_path = !operands_of(command).name.empty();
  }
  return completion;
}

void run(Arguments& arguments) {
  const std::string name = join(arguments.paths, " ");
  const auto scripts = shells();
  if (!scripts.contains(name))
    throw Error("completions are for bash, fish or zsh, not " + in_quotes(name));
  Arguments unused;
  std::vector<Completion> completions;
  for (const Command* command : commands()) completions.push_back(completion_of(*command, unused));
  arguments.show({.text = scripts.at(name)(completions)});
}

}  // namespace

const Command kCompletions{
    .name = "completions",
    .summary = "Print a shell's completion script",
    .details =
        R"(It completes commands, options, paths, and names such as those of formats and codecs.

Examples:
  source <(decant completions bash)
  source <(decant completions zsh)
  decant completions fish > ~/.config/fish/completions/decant.fish)",
    .takes = 0,
    .run = run,
};

}  // namespace decant::cli
