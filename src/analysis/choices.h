#pragma once

// The words that the analyses' options take.

#include <string>
#include <vector>

namespace decant {

/// Those of `--as`.
std::vector<std::string> all_languages();
/// Those of `--mode`.
std::vector<std::string> all_modes();

}  // namespace decant
