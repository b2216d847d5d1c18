#pragma once

#include <string>
#include <string_view>

namespace decant {

/// Lines of any text format, with an escape for each control character but tab and line feed. The
/// escapes are JSON's, so JSON keeps its meaning.
std::string terminal_text(std::string_view lines);

/// Whether a Target for this path would write to a terminal.
bool leads_to_terminal(const std::string& path);

}  // namespace decant
