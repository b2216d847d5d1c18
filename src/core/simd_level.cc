#include "core/simd_level.h"

#include <hwy/targets.h>

#include <cstdint>
#include <cstdlib>

namespace decant {

void limit_simd_level(std::string_view widest) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    // Wider sets have lower bits.
    if (hwy::TargetName(target) == widest) hwy::DisableTargets(target - 1);
  }
}

namespace {

[[gnu::constructor]] void follow_environment() {
  if (const char* const widest = std::getenv("DECANT_SIMD_LEVEL")) limit_simd_level(widest);
}

}  // namespace
}  // namespace decant
