// Runs command lines on libFuzzer's inputs; targets.py says which, and `./dev fuzz` starts this.
//
// DECANT_FUZZ_COMMANDS has a command line on each line, with tabs between its words. Each input is
// saved as DECANT_FUZZ_FILE, and also takes the place of a word that is "{}". If there is a file
// named "head", its bytes come first, and so stay sound for a library that is not ours.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <optional>
#include <ranges>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/parse.h"
#include "core/check.h"

namespace decant::cli {
namespace {

constexpr std::string_view kInputWord = "{}";

std::string_view setting(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr) throw Error(fmt::format("{} is not set", name), "use ./dev fuzz");
  return value;
}

/// An exception of the standard library's is a check that a reader forgot.
void require_own_message(const Problem& problem) {
  constexpr std::array kForeign{"std::",        "basic_string", "vector::",     "map::at",
                                "bad optional", "bad_variant",  "out of memory"};
  const auto is_quoted = [&](const char* text) { return problem.reason.starts_with(text); };
  if (std::ranges::none_of(kForeign, is_quoted)) return;
  fmt::println(stderr, "a message that names no cause: {}", problem.describe());
  std::abort();
}

class CommandLine {
 public:
  explicit CommandLine(std::string_view line)
      : words_(line | std::views::split('\t') | std::ranges::to<std::vector<std::string>>()) {
    words_.insert(words_.begin(), "decant");
    // Parsing takes longer than most jobs.
    if (!std::ranges::contains(words_, kInputWord)) parsed_ = parsed({});
  }

  void run(std::string_view input) const {
    auto [command, arguments] = parsed_ ? *parsed_ : parsed(input);
    if (command == nullptr) return;
    // A few bytes can rightly hold billions of rows.
    constexpr int64_t kMostRows = 100'000;
    std::stop_source stop;
    arguments.run.stop = stop.get_token();
    arguments.run.on_progress = [&](int64_t rows, std::optional<double>) {
      if (rows > kMostRows) stop.request_stop();
    };
    arguments.run.on_notice = [](const std::string&) {};
    arguments.show = [](const Report&) {};
    command->run(arguments);
  }

 private:
  using Parsed = std::pair<const Command*, Arguments>;

  [[nodiscard]] Parsed parsed(std::string_view input) const {
    std::vector<std::string> words = words_;
    std::vector<char*> pointers;
    for (std::string& word : words) {
      if (word == kInputWord) word = input;
      pointers.push_back(word.data());
    }
    Parsed result;
    result.first = parse(static_cast<int>(pointers.size()), pointers.data(), result.second);
    return result;
  }

  std::vector<std::string> words_;
  std::optional<Parsed> parsed_;
};

std::vector<CommandLine> command_lines() {
  std::vector<CommandLine> lines;
  for (const auto line : setting("DECANT_FUZZ_COMMANDS") | std::views::split('\n')) {
    lines.emplace_back(std::string_view(line));
  }
  return lines;
}

void fuzz(std::string_view input) {
  static const std::vector<CommandLine> kLines = command_lines();
  static const std::string kFile(setting("DECANT_FUZZ_FILE"));
  static const std::string kHead(std::istreambuf_iterator<char>(std::ifstream("head").rdbuf()), {});
  std::ofstream(kFile, std::ios::binary) << kHead << input;
  try {
    for (const CommandLine& line : kLines) line.run(input);
  } catch (const std::exception&) {
    require_own_message(current_error().problem());
  }
}

}  // namespace
}  // namespace decant::cli

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  decant::cli::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
