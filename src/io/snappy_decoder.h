#pragma once

#include <span>
#include <string_view>

namespace decant {

/// Decodes the elements that follow a Snappy block's size. False unless they fill `whole` exactly,
/// which needs a Buffer's slack.
///
/// It is over twice as fast as the library, whose shared build makes two calls for each element:
/// columns compress to an element for every few bytes.
bool decode_snappy(std::string_view elements, std::span<char> whole);

}  // namespace decant
