#include "core/simd_level.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>
#include <vector>

namespace decant {
namespace {

TEST(SimdLevel, LeavesNoWiderInstructionSet) {
  const std::vector<int64_t> all = hwy::SupportedAndGeneratedTargets();
  for (const int64_t target : all) {
    limit_simd_level(hwy::TargetName(target));
    EXPECT_EQ(hwy::SupportedAndGeneratedTargets().front(), target);
  }
  hwy::DisableTargets(0);
  EXPECT_EQ(hwy::SupportedAndGeneratedTargets(), all);
}

}  // namespace
}  // namespace decant
