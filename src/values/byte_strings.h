#pragma once

// What the writers of columnar formats share for strings and bytes.

#include <arrow/array/data.h>

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "core/buffer.h"
#include "core/strings.h"

namespace decant {

/// An array's strings by their place in its buffers, each with 64 bytes of slack.
struct Strings {
  const int32_t* offsets;
  const char* bytes;
  int32_t base;

  std::string_view operator[](size_t i) const {
    return {bytes + (offsets[i] - base), static_cast<size_t>(offsets[i + 1] - offsets[i])};
  }
};

/// The strings from `first` to `last`, put in `copy` if their buffer has no slack after them.
inline Strings strings_of(const arrow::ArrayData& array, int64_t first, int64_t last, Bytes& copy) {
  constexpr int64_t kNeededSlack = 64;
  const auto* const offsets = array.GetValues<int32_t>(1, 0);
  const char* const bytes = array.GetValues<char>(2, 0);
  if (bytes != nullptr && offsets[last + 1] + kNeededSlack <= array.buffers[2]->capacity()) {
    return {.offsets = offsets, .bytes = bytes, .base = 0};
  }
  copy.clear();
  copy.append({bytes + offsets[first], bytes + offsets[last + 1]});
  return {.offsets = offsets, .bytes = copy.data(), .base = offsets[first]};
}

/// The least and greatest of some strings, mostly told by their first eight bytes.
class ByteExtremes {
 public:
  /// Decimals are signed, so their first bit is flipped for comparing.
  ByteExtremes(std::string_view first, bool is_signed)
      : flip_(is_signed ? uint64_t{1} << 63 : 0), min_{head(first), first}, max_(min_) {}

  void add(std::string_view text) {
    const uint64_t key = head(text);
    if (key > min_.first && key < max_.first) [[likely]]
      return;
    const Keyed keyed(key, text);
    if (keyed < min_) min_ = keyed;
    if (max_ < keyed) max_ = keyed;
  }
  [[nodiscard]] std::string_view min() const { return min_.second; }
  [[nodiscard]] std::string_view max() const { return max_.second; }

 private:
  using Keyed = std::pair<uint64_t, std::string_view>;

  [[nodiscard]] uint64_t head(std::string_view text) const {
    return std::byteswap(load<uint64_t>(text.data()) & low_bits(8 * text.size())) ^ flip_;
  }

  uint64_t flip_;
  Keyed min_;
  Keyed max_;
};

/// Puts `prefix` above every string that starts with it, by cutting it after a byte that can be
/// raised by one. Text stays UTF-8. False if there is no such byte.
inline bool raise_prefix(std::string& prefix, bool is_text) {
  while (!prefix.empty()) {
    const auto last = static_cast<uint8_t>(prefix.back());
    if (is_text ? last != 0x7F && last != 0xBF : last != 0xFF) {
      ++prefix.back();
      return true;
    }
    prefix.resize(is_text ? utf8_prefix(prefix, prefix.size() - 1).size() : prefix.size() - 1);
  }
  return false;
}

}  // namespace decant
