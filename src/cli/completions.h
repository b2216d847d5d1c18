#pragma once

// Completion scripts, written from the option table. They start no program when Tab is pressed.

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "cli/options.h"

namespace decant::cli {

/// What a shell can offer as an option's value, or as a command's operands.
struct Offer {
  std::vector<std::string> words;
  bool is_list = false;  ///< Several of the words, with commas between them.
  bool is_path = false;
};

struct Completion {
  struct Entry {
    Option option;
    Offer value;

    [[nodiscard]] bool takes_value() const {
      return option.kind != Option::Kind::kFlag && option.kind != Option::Kind::kFlagOrText;
    }
  };

  const Command* command;
  std::vector<Entry> entries;
  Offer operands;
};

std::string bash_script(const std::vector<Completion>& completions);
std::string zsh_script(const std::vector<Completion>& completions);
std::string fish_script(const std::vector<Completion>& completions);

}  // namespace decant::cli
