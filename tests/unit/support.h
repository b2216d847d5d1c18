#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "values/cells.h"

namespace decant {

/// Runs `test` with each instruction set that this machine has.
template <class Test>
void for_each_target(Test test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  size_t below(size_t limit) { return engine_() % limit; }
  std::string text(std::string_view alphabet, size_t size) {
    std::string result;
    while (result.size() < size) result += alphabet[below(alphabet.size())];
    return result;
  }
  /// Mostly `text` itself; else with one character replaced.
  std::string maybe_damaged(std::string text, std::string_view alphabet) {
    if (!text.empty() && below(4) == 0) text[below(text.size())] = alphabet[below(alphabet.size())];
    return text;
  }

 private:
  std::mt19937_64 engine_;
};

/// Texts laid out as a reader would have them.
class CellList {
 public:
  explicit CellList(const std::vector<std::string>& texts) {
    std::string line;
    marks_.push_back(-1);
    for (const std::string& text : texts) {
      line += text + "|";
      marks_.push_back(static_cast<int32_t>(line.size()) - 1);
    }
    block_.assign(line);
  }
  [[nodiscard]] Cells cells() const {
    return {.text = block_.text(), .marks = marks_.data(), .stride = 1, .count = marks_.size() - 1};
  }

 private:
  TextBlock block_;
  std::vector<int32_t> marks_;
};

inline bool has_bit(const std::array<uint64_t, ParsedCells::kMost / 64>& bits, size_t i) {
  return (bits[i / 64] >> (i % 64) & 1) != 0;
}

}  // namespace decant
