#pragma once

// Bytes as the codecs' libraries take them.

#include <cstdint>
#include <span>
#include <string_view>

namespace decant {

inline const uint8_t* octets(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

inline uint8_t* writable_octets(std::span<char> bytes) {
  return reinterpret_cast<uint8_t*>(bytes.data());
}

}  // namespace decant
