#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "cli/completions.h"
#include "core/strings.h"

namespace decant::cli {
namespace {

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || special.contains(c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string names_of(const Option& option, std::string_view separator) {
  if (option.short_name.empty()) return std::string(option.name);
  return fmt::format("{}{}{}", option.short_name, separator, option.name);
}

std::string bash_action(const Offer& offer) {
  if (offer.is_path) return "compopt -o default";
  if (offer.words.empty()) return ":";
  return fmt::format("_decant_offer {} {}", shell_word(join(offer.words, " ")),
                     offer.is_list ? R"("$word" "${word%"${word##*,}"}")" : R"("$word")");
}

std::string zsh_action(const Offer& offer) {
  if (offer.is_path) return "_files";
  if (offer.words.empty()) return " ";
  const std::string words = join(offer.words, " ");
  return offer.is_list ? "_sequence compadd - " + words : "(" + words + ")";
}

std::string zsh_spec(const Completion::Entry& entry, std::string_view name) {
  const Option& option = entry.option;
  std::string spec = fmt::format("{}{}{}[{}]", option.is_repeated() ? "*" : "", name,
                                 !entry.takes_value() ? "" : (name == option.name ? "=" : "+"),
                                 with_backslashes(option.help, "[]:"));
  if (entry.takes_value())
    spec +=
        fmt::format(":{}:{}", with_backslashes(option.placeholder, ":"), zsh_action(entry.value));
  return shell_word(spec);
}

std::string fish_word(std::string_view text) { return "'" + with_backslashes(text, "'") + "'"; }

std::string fish_action(const Offer& offer) {
  if (offer.is_path) return " -F";
  if (offer.words.empty()) return " -f";
  const std::string words = join(offer.words, " ");
  return " -f -a " + fish_word(offer.is_list ? "(__decant_list " + words + ")" : words);
}

}  // namespace

std::string bash_script(const std::vector<Completion>& completions) {
  std::string names;
  std::string cases;
  for (const auto& [command, entries, operands] : completions) {
    names += fmt::format("{} ", command->name);
    std::vector<std::string> options;
    cases += fmt::format("    {})\n      case $option in\n", command->name);
    for (const Completion::Entry& entry : entries) {
      options.push_back(names_of(entry.option, " "));
      if (!entry.takes_value()) continue;
      cases += fmt::format("        {}) {}; return ;;\n", names_of(entry.option, " | "),
                           bash_action(entry.value));
    }
    cases += fmt::format(R"(      esac
      if [[ $word == -* ]]; then _decant_offer {} "$word"; else {}; fi
      ;;
)",
                         shell_word(join(options, " ")), bash_action(operands));
  }
  return fmt::format(
      R"sh(# The words, what has been typed, and the part of that which is already whole.
_decant_offer() {{
  mapfile -t COMPREPLY < <(compgen -P "${{3-}}" -W "$1" -- "${{2#"${{3-}}"}}")
}}

_decant() {{
  local word=$2 option=$3
  # Bash takes the = of --to=csv for a word.
  [[ $option == = ]] && option=${{COMP_WORDS[COMP_CWORD - 2]}}
  if ((COMP_CWORD == 1)); then
    _decant_offer '{}--help --version' "$word"
    return
  fi
  case ${{COMP_WORDS[1]}} in
{}  esac
}}

complete -F _decant decant
)sh",
      names, cases);
}

std::string zsh_script(const std::vector<Completion>& completions) {
  std::string names;
  std::string cases;
  for (const auto& [command, entries, operands] : completions) {
    names += "    " + shell_word(fmt::format("{}:{}", command->name, command->summary)) + "\n";
    cases += fmt::format("    {})\n      _arguments -S", command->name);
    for (const Completion::Entry& entry : entries) {
      for (const std::string_view name : {entry.option.short_name, entry.option.name}) {
        if (!name.empty()) cases += " \\\n        " + zsh_spec(entry, name);
      }
    }
    if (const std::string_view name = operands_of(*command).name; !name.empty())
      cases += " \\\n        " + shell_word(fmt::format("*:{}:{}", name, zsh_action(operands)));
    cases += "\n      ;;\n";
  }
  return fmt::format(R"sh(#compdef decant

_decant() {{
  local -a subcommands=(
{}  )
  if ((CURRENT == 2)); then
    _arguments '--help[Print the commands]' '--version[Print the version]' \
      '1: :{{_describe command subcommands}}'
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}

# This file is either found on $fpath or sourced.
if [[ $funcstack[1] == _decant ]]; then _decant "$@"; else compdef _decant decant; fi
)sh",
                     names, cases);
}

std::string fish_script(const std::vector<Completion>& completions) {
  std::string script = R"sh(function __decant_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv"
end

function __decant_list
    set -l whole (commandline -ct | string replace -r -a -- '^--[^=]*=|[^,]*$' '')
    printf '%s\n' "$whole"$argv
end

complete -c decant -n __decant_command_is -l help -d 'Print the commands'
complete -c decant -n __decant_command_is -l version -d 'Print the version'
)sh";
  for (const auto& [command, entries, operands] : completions) {
    script += fmt::format("\ncomplete -c decant -n __decant_command_is -f -a {} -d {}\n",
                          command->name, fish_word(command->summary));
    const std::string start =
        fmt::format("complete -c decant -n '__decant_command_is {}'", command->name);
    if (!operands.is_path) script += start + fish_action(operands) + "\n";
    for (const Completion::Entry& entry : entries) {
      const Option& option = entry.option;
      script += fmt::format("{} -l {}", start, option.name.substr(2));
      if (!option.short_name.empty()) script += fmt::format(" -s {}", option.short_name.substr(1));
      if (entry.takes_value()) script += " -r" + fish_action(entry.value);
      script += " -d " + fish_word(option.help) + "\n";
    }
  }
  return script;
}

}  // namespace decant::cli
