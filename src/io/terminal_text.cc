#include "io/terminal_text.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <simdutf.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <filesystem>

#include "core/strings.h"
#include "io/descriptor.h"

namespace decant {

std::string terminal_text(std::string_view lines) {
  std::string shown;
  while (!lines.empty()) {
    const auto first = static_cast<uint8_t>(lines[0]);
    std::string_view character = lines.substr(0, std::max(1, std::countl_one(first)));
    char32_t code = 0;
    if (first == '\n' || first == '\t' || (first >= ' ' && first <= '~')) {
      shown += character;
    } else if (!simdutf::validate_utf8(character.data(), character.size())) {
      character = character.substr(0, 1);
      shown += printable(character);
    } else if (printable(character) == character) {
      shown += character;
    } else {
      std::ignore = simdutf::convert_valid_utf8_to_utf32(character.data(), character.size(), &code);
      shown += fmt::format("\\u{:04x}", uint32_t{code});
    }
    lines.remove_prefix(character.size());
  }
  return shown;
}

bool leads_to_terminal(const std::string& path) {
  if (path == "-") return ::isatty(STDOUT_FILENO) != 0;
  std::error_code unknown;
  if (!std::filesystem::is_character_file(path, unknown)) return false;
  const Descriptor device(::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC), path);
  return ::isatty(device.number()) != 0;
}

}  // namespace decant
