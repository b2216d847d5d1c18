#pragma once

namespace decant {

/// The fuzzer's build divides the sizes of blocks, parts and samples by this, so that its small
/// inputs have seams and late surprises too.
constexpr int kFuzzingScale = __has_feature(coverage_sanitizer) ? 1024 : 1;

}  // namespace decant
