#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "formats/parquet/kernels.h"
#include "formats/parquet/pages.h"
#include "formats/picks.h"

namespace decant {

/// Reads Parquet's hybrid of runs and bit-packed groups. The bytes need a Buffer's slack.
class HybridReader {
 public:
  HybridReader() = default;
  HybridReader(std::string_view bytes, int width) : rest_(bytes), width_(width) {
    if (width > 32) refuse_page("its numbers are wider than 32 bits");
  }

  /// Bits with no header, as PLAIN has booleans.
  static HybridReader of_bits(std::string_view bytes) {
    HybridReader reader({}, 1);
    reader.packed_ = bytes.data();
    reader.left_ = 8 * bytes.size();
    return reader;
  }

  /// `out` needs a Buffer's slack.
  template <class T>
  void read(T* out, size_t count) {
    while (count > 0) {
      if (left_ == 0) next_run();
      const size_t run = std::min(count, left_);
      if (packed_ == nullptr) {
        // Writing into the slack keeps short runs of any size to one turn of the loop.
        constexpr size_t kStep = kSlack / sizeof(T);
        const auto value = static_cast<T>(value_);
        for (size_t i = 0; i < run; i += kStep) std::fill_n(out + i, kStep, value);
      } else {
        unpack(packed_, std::exchange(done_, done_ + run), run, width_, out);
      }
      left_ -= run;
      count -= run;
      out += run;
    }
  }

  template <class T>
  void read(T* out, const Picks& picks) {
    if (picks.is_all()) return read(out, picks.count());
    const uint64_t mask = low_bits(width_);
    size_t i = 0;
    for (size_t start = 0, next = picks[0]; start < picks.length();) {
      if (left_ == 0) next_run();
      const size_t run = std::min(picks.length() - start, left_);
      for (; next < start + run; next = picks[++i]) {
        const size_t bit = (done_ + next - start) * width_;
        out[i] = static_cast<T>(
            packed_ == nullptr ? value_ : load<uint64_t>(packed_ + bit / 8) >> bit % 8 & mask);
      }
      done_ += run;
      left_ -= run;
      start += run;
    }
  }

  /// Passes over the next `count` numbers if they are one run's repeats, and returns their value.
  std::optional<uint32_t> take_repeats(size_t count) {
    if (left_ == 0) next_run();
    if (packed_ != nullptr || left_ < count) return std::nullopt;
    left_ -= count;
    return value_;
  }

 private:
  void next_run() {
    const std::optional<uint64_t> header = take_varint(rest_, /*most_bytes=*/6);
    if (!header) refuse_page("it has fewer values than its header says");
    size_t size = (width_ + 7) / 8;
    packed_ = nullptr;
    left_ = *header >> 1;
    value_ = static_cast<uint32_t>(load<uint32_t>(rest_.data()) & low_bits(8 * size));
    if ((*header & 1) != 0) {
      // Some writers leave the last group short.
      size = std::min(left_ * width_, rest_.size());
      left_ = width_ == 0 ? 8 * left_ : 8 * size / width_;
      packed_ = rest_.data();
      done_ = 0;
    } else if (size > rest_.size() || value_ > low_bits(width_)) {
      refuse_page("a run's value is cut or too wide");
    }
    rest_.remove_prefix(size);
  }

  std::string_view rest_;
  int width_ = 0;
  size_t left_ = 0;               // In the present run.
  const char* packed_ = nullptr;  // Null if that repeats `value_`.
  size_t done_ = 0;
  uint32_t value_ = 0;
};

}  // namespace decant
