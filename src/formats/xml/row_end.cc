#include "formats/xml/row_end.h"

#include <cstdint>
#include <optional>
#include <utility>

namespace decant::xml {
namespace {

/// Tells tags from text, comments, CDATA sections and instructions.
class TagScanner {
 public:
  /// Where `c` ends a tag: how that changes the depth.
  std::optional<int> take(char c) {
    const uint32_t before = std::exchange(last_, last_ << 8 | static_cast<uint8_t>(c));
    const auto follows = [before](char second, char first) {
      return (before & 0xFFFF) == static_cast<uint32_t>(second << 8 | first);
    };
    const auto previous = static_cast<char>(before);
    switch (place_) {
      case Place::kText: move_if(c == '<', Place::kOpened); break;
      case Place::kOpened:
        place_ = c == '!' ? Place::kExclaimed : c == '?' ? Place::kInstruction : Place::kTag;
        is_end_tag_ = c == '/';
        break;
      case Place::kExclaimed: place_ = c == '-' ? Place::kComment : Place::kCdata; break;
      case Place::kComment: move_if(c == '>' && follows('-', '-'), Place::kText); break;
      case Place::kCdata: move_if(c == '>' && follows(']', ']'), Place::kText); break;
      case Place::kInstruction: move_if(c == '>' && previous == '?', Place::kText); break;
      case Place::kValue: move_if(c == quote_, Place::kTag); break;
      case Place::kTag:
        quote_ = c;
        move_if(c == '"' || c == '\'', Place::kValue);
        if (c != '>') break;
        place_ = Place::kText;
        return is_end_tag_ ? -1 : previous == '/' ? 0 : 1;
    }
    return std::nullopt;
  }

 private:
  enum class Place : uint8_t {
    kText,
    kOpened,
    kExclaimed,
    kComment,
    kCdata,
    kInstruction,
    kTag,
    kValue
  };

  void move_if(bool condition, Place place) {
    if (condition) place_ = place;
  }

  Place place_ = Place::kText;
  uint32_t last_ = 0;  // The last characters, a byte each.
  char quote_ = 0;
  bool is_end_tag_ = false;
};

}  // namespace

RecordEnd element_end() {
  return record_end_by([scanner = TagScanner(), depth = int64_t{0}](char c) mutable {
    const std::optional<int> step = scanner.take(c);
    return step && (depth += *step) <= 0;
  });
}

RecordEnd next_tag_end() {
  RecordEnd end = record_end_by([scanner = TagScanner(), length = size_t{0}](char c) mutable {
    // The parser has seen all that ends sooner.
    ++length;
    return scanner.take(c) && length > kLargestBlindBlock;
  });
  end.may_end_with_file = true;
  return end;
}

}  // namespace decant::xml
