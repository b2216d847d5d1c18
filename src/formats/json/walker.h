#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/source.h"
#include "values/json_text.h"

namespace decant {

/// Takes steps through JSON in a source, reading on wherever a step runs past the block at hand.
/// Its errors quote no text.
class Walker {
 public:
  /// `line` is that of `offset`.
  Walker(Source& source, int64_t offset, int64_t line = 1)
      : source_(source), start_(offset), block_offset_(offset), block_line_(line) {
    reload();
  }

  [[nodiscard]] int64_t offset() const { return block_offset_ + position_; }
  [[nodiscard]] int64_t line() const;
  /// The block at hand, which holds all of the last step.
  JsonText& text() { return text_; }

  /// The next character that is not a space; 0 at the end.
  char peek();
  [[nodiscard]] bool at_end() { return peek() == '\0' && position_ >= text_.size(); }
  bool take(char c);
  std::string key();
  void skip_value();

  /// `read(position)` works as the functions of JsonText do, and may be called again.
  template <class Read>
  void step(Read read) {
    for (peek();; make_room()) {
      if (const int32_t end = read(position_); end != JsonText::kFailed) {
        position_ = end;
        return;
      }
    }
  }

  [[noreturn]] void refuse(std::string_view reason, std::string hint = {});

 private:
  /// After a step failed: throws, unless only the block was too short.
  void make_room();
  void reload();

  Source& source_;
  int64_t start_;
  int64_t block_offset_;
  int64_t block_line_;
  size_t size_ = size_t{64} << 10;
  TextBlock block_;
  JsonText text_;
  int32_t position_ = 0;
  bool is_last_ = false;
};

}  // namespace decant
