#pragma once

// The usual ways in which typed or printed text falls short of JSON.

#include <optional>
#include <string_view>

namespace decant {

/// What is wrong with `rest`, the text from where JSON stopped making sense, if that can be told.
std::optional<std::string_view> name_slip(std::string_view rest);

}  // namespace decant
