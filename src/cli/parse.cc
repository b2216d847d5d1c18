#include "cli/parse.h"

#include <CLI/CLI.hpp>
#include <charconv>

#include "cli/options.h"
#include "cli/terminal.h"

// This is the only file that pays for compiling CLI11.

namespace decant::cli {
namespace {

CLI::Option* add_option(CLI::App& app, const Option& option) {
  std::string names(option.name);
  if (!option.short_name.empty()) names = std::string(option.short_name) + "," + names;
  if (option.kind == Option::Kind::kFlag) {
    return app.add_flag_callback(names, [set = option.set] { set("true"); }, option.help);
  }
  if (option.kind == Option::Kind::kFlagOrText) {
    return app.add_flag(names, option.help)->each(option.set);
  }
  return app.add_option_function<std::string>(names, option.set, option.help)
      ->option_text(std::string(option.placeholder))
      ->allow_extra_args(false)
      ->trigger_on_parse(option.is_repeated());
}

void add_options(CLI::App& app, const Command& command, Arguments& arguments) {
  for (const Option& option : options_of(command, arguments)) {
    add_option(app, option)->group(std::string(option.heading));
  }
  if ((command.takes & kLanguage) != 0) app.get_option("--as")->excludes("--json");
  const auto [name, help] = operands_of(command);
  if (name.empty()) return;
  app.add_option(std::string(name), arguments.paths, std::string(help))
      ->option_text("...")
      ->required();
}

}  // namespace

std::optional<int64_t> parse_size(std::string text) {
  try {
    if (!CLI::AsSizeValue(/*kb_is_1000=*/false)(text).empty()) return std::nullopt;
  } catch (const CLI::ValidationError&) {
    return std::nullopt;
  }
  int64_t bytes = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), bytes);
  return result.ec == std::errc() ? std::optional(bytes) : std::nullopt;
}

const Command* parse(int argc, char** argv, Arguments& arguments) {
  CLI::App app("Pours tables between file formats. Every value arrives, or it refuses.", "decant");
  app.set_version_flag("--version", "decant " DECANT_VERSION);
  app.get_formatter()->enable_footer_formatting(false);
  app.footer(
      "Examples:\n  decant convert trips.csv trips.parquet\n  decant head trips.parquet\n"
      "  decant convert --help");
  const Command* chosen = nullptr;
  for (const Command* command : commands()) {
    CLI::App* const sub =
        app.add_subcommand(std::string(command->name), std::string(command->summary));
    sub->footer(std::string(command->details));
    if (argc < 2 || command->name != argv[1]) continue;
    add_options(*sub, *command, arguments);
    chosen = command;
  }
  app.require_subcommand(0, 1);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    print(std::string(version.what()) + "\n");
    return nullptr;
  } catch (const CLI::Success&) {
    print(app.help());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw Error(
        error.what(),
        "see `decant " + (chosen != nullptr ? std::string(chosen->name) + " " : "") + "--help`");
  }
  if (chosen == nullptr) throw Error("name a command", "see `decant --help`");
  return chosen;
}

}  // namespace decant::cli
