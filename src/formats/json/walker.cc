#include "formats/json/walker.h"

#include "formats/json/slips.h"
#include "formats/json/value_end.h"
#include "formats/text/text_file.h"

namespace decant {

int64_t Walker::line() const {
  return block_line_ + lines_before(block_, std::clamp(text_.size() - 1, 0, position_));
}

char Walker::peek() {
  while ((position_ = text_.skip_space(position_)) >= text_.size() && !is_last_) reload();
  return text_[position_];
}

bool Walker::take(char c) {
  if (peek() != c) return false;
  ++position_;
  return true;
}

std::string Walker::key() {
  std::string_view key;
  step([&](int32_t position) { return text_.read_key(position, key); });
  return std::string(key);
}

void Walker::skip_value() {
  step([&](int32_t position) { return text_.skip_value(position); });
}

void Walker::refuse(std::string_view reason, std::string hint) {
  if (at_end()) reason = "the file is cut: the document does not end";
  throw Error(Problem{.reason = std::string(reason), .hint = std::move(hint), .line = line()});
}

void Walker::make_room() {
  if (!text_.was_cut() || is_last_) {
    position_ = std::min(text_.failure().position, text_.size());
    refuse(name_slip(text_.view(position_, text_.size())).value_or(text_.failure().reason));
  }
  // Where values are long for the block, much of it would be read twice.
  const bool is_cramped = position_ < text_.size() / 2 && size_ < size_t{1} << 20;
  if (position_ == 0 || is_cramped) {
    size_ = longer_block(source_, offset(), size_, json_value_end(), {.line = line()});
  }
  reload();
}

void Walker::reload() {
  if (position_ > 0) block_line_ += lines_before(block_, position_);
  block_offset_ += std::exchange(position_, 0);
  check_passed_over(source_, block_offset_ - start_);
  is_last_ = read_block(source_, block_offset_, size_, block_).is_last_block;
  text_.load(block_);
}

}  // namespace decant
