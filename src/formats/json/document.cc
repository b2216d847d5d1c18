#include "formats/json/document.h"

#include <ranges>

#include "core/strings.h"
#include "formats/text/text_file.h"
#include "values/json_text.h"

namespace decant {
namespace {

/// Takes steps through a source, reading on wherever a step runs past the block at hand.
class Walker {
 public:
  Walker(Source& source, int64_t offset) : source_(source), block_offset_(offset) { reload(); }

  [[nodiscard]] int64_t offset() const { return block_offset_ + position_; }

  /// The next character that is not a space; 0 at the end.
  char peek() {
    while ((position_ = text_.skip_space(position_)) >= text_.size() && !is_last_) reload();
    return text_[position_];
  }
  [[nodiscard]] bool at_end() { return peek() == '\0' && position_ >= text_.size(); }

  bool take(char c) {
    if (peek() != c) return false;
    ++position_;
    return true;
  }

  std::string key() {
    std::string_view key;
    step([&] { return text_.read_key(position_, key); });
    return std::string(key);
  }
  void skip_value() {
    step([&] { return text_.skip_value(position_); });
  }

  [[noreturn]] void refuse(std::string_view reason, std::string hint = {}) {
    throw Error(Problem{
        .reason = at_end() ? "the file is cut: the document does not end" : std::string(reason),
        .hint = std::move(hint),
        .line = 1 + lines_ + lines_before(block_, std::min(position_, text_.size() - 1))});
  }

 private:
  template <class Read>
  void step(Read read) {
    for (peek();; reload()) {
      if (const int32_t end = read(); end != JsonText::kFailed) {
        position_ = end;
        return;
      }
      if (!text_.was_cut() || is_last_) {
        position_ = std::min(text_.failure().position, text_.size());
        refuse(text_.failure().reason);
      }
      if (position_ > 0) continue;
      if (size_ >= kLongestRecord) refuse("a value beside the records is longer than 256 MB");
      size_ *= 4;
    }
  }

  void reload() {
    if (position_ > 0) lines_ += lines_before(block_, position_);
    block_offset_ += std::exchange(position_, 0);
    is_last_ = read_block(source_, block_offset_, size_, block_).is_last_block;
    text_.load(block_);
  }

  Source& source_;
  int64_t block_offset_;
  size_t size_ = size_t{64} << 10;
  TextBlock block_;
  JsonText text_;
  int32_t position_ = 0;
  int64_t lines_ = 0;
  bool is_last_ = false;
};

/// Moves to the value of the member that `path` starts with, and returns that key, taken off
/// `path`.
std::string enter_member(Walker& walker, std::string_view& path) {
  std::vector<std::string> keys;
  if (walker.take('{') && walker.peek() != '}') {
    do {
      std::string key = walker.key();
      if (path == key || path.starts_with(key + ".")) {
        path.remove_prefix(std::min(path.size(), key.size() + 1));
        return key;
      }
      if (keys.size() < 20) keys.push_back(std::move(key));
      walker.skip_value();
    } while (walker.take(','));
  }
  walker.refuse("--records finds no member " + in_quotes(path),
                keys.empty() ? "" : "the members here are " + join(keys, ", "));
}

}  // namespace

RecordsPlace find_records(Source& source, int64_t start, const std::string& path) {
  Walker walker(source, start);
  std::string_view rest = path;
  if (rest.starts_with("$.")) rest.remove_prefix(1);
  if (rest.starts_with('.')) rest.remove_prefix(1);
  std::vector<std::string> keys;
  while (!rest.empty()) keys.push_back(enter_member(walker, rest));
  if (!walker.take('['))
    walker.refuse("--records names " + in_quotes(path) + ", which is no array");
  return {.offset = walker.offset(), .path = std::move(keys)};
}

void check_document_end(Source& source, int64_t offset, const std::vector<std::string>& path) {
  Walker walker(source, offset);
  for (const std::string& key : std::views::reverse(path)) {
    while (walker.take(',')) {
      if (walker.key() == key)
        walker.refuse("--records names " + in_quotes(key) + ", which is there twice");
      walker.skip_value();
    }
    if (!walker.take('}')) walker.refuse("expected ',' or '}'");
  }
  if (!walker.at_end()) {
    walker.refuse("more text follows the end of the document",
                  "--from jsonl reads each line as a record");
  }
}

}  // namespace decant
