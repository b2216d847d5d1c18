#pragma once

#include <string_view>

namespace decant {

/// Keeps the vector kernels from any instruction set wider than this one, such as "AVX2", as on an
/// older processor. DECANT_SIMD_LEVEL does it when the library is loaded. The names are Highway's.
void limit_simd_level(std::string_view widest);

}  // namespace decant
