#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/buffer.h"
#include "core/limits.h"

namespace decant {

/// Where a cell lies in a TextBlock: the offsets of the byte before it and of the byte after it.
/// With delimiters as marks, one cell's `end` is the next one's `before`.
struct Marks {
  int32_t before = -1;
  int32_t end = 0;
};

/// One column's values as text, seen through a reader's index without copying them.
struct Cells {
  const char* text = nullptr;
  const int32_t* marks = nullptr;  ///< Cell i has its Marks at `marks + i * stride`.
  size_t stride = 2;
  size_t count = 0;

  [[nodiscard]] Marks marks_of(size_t i) const { return load<Marks>(marks + i * stride); }
  std::string_view operator[](size_t i) const {
    const Marks cell = marks_of(i);
    return {text + cell.before + 1, static_cast<size_t>(cell.end - cell.before - 1)};
  }
  /// An empty cell is null, unless it follows a quote: then it is the empty string.
  [[nodiscard]] bool is_null(size_t i) const {
    const Marks cell = marks_of(i);
    return cell.end == cell.before + 1 && text[cell.before] != '"';
  }
  [[nodiscard]] Cells slice(size_t first, size_t size) const {
    return {text, marks + first * stride, stride, size};
  }
};

/// What a vector kernel made of up to `kMost` cells. It leaves the odd ones to scalar code.
struct ParsedCells {
  static constexpr size_t kMost = 512;

  std::array<uint64_t, kMost / 64> parsed;  ///< A bit for each cell that was converted.
  std::array<uint64_t, kMost / 64> other;   ///< A bit for each that is neither that nor empty.
};

/// A piece of input with zeros on both sides, so that kernels may read past it, and a stash for
/// the cells that differ from their source once unescaped.
class TextBlock {
 public:
  /// Makes room for `size` bytes of text and one more; `seal` follows once they are written.
  char* prepare(size_t size) {
    // Stashed cells never take more than twice the room of their source.
    text_ = memory_.reset(kSlack + 3 * size + 2 * kSlack) + kSlack;
    std::memset(memory_.data(), 0, kSlack);
    return text_;
  }
  void seal(size_t size) {
    size_ = static_cast<int32_t>(size);
    std::memset(text_ + size, 0, kSlack);
    clear_stash();
  }
  void assign(std::string_view text) {
    text.copy(prepare(text.size()), text.size());
    seal(text.size());
  }

  [[nodiscard]] const char* text() const { return text_; }
  [[nodiscard]] int32_t size() const { return size_; }
  [[nodiscard]] std::string_view view(int32_t begin, int32_t end) const {
    return {text_ + begin, static_cast<size_t>(end - begin)};
  }

  /// Where to write the next stashed cell; `end_stashed` then keeps it.
  char* begin_stashed() {
    text_[stash_end_] = '"';
    return text_ + stash_end_ + 1;
  }
  Marks end_stashed(const char* end) {
    const auto offset = static_cast<int32_t>(end - text_);
    return {.before = std::exchange(stash_end_, offset), .end = offset};
  }
  void clear_stash() { stash_end_ = size_ + static_cast<int32_t>(kSlack); }

 private:
  Bytes memory_;
  char* text_ = nullptr;
  int32_t size_ = 0;
  int32_t stash_end_ = 0;
};

}  // namespace decant
