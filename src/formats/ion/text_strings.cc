// TextCursor's strings, quoted symbols and lobs.

#include <simdutf.h>

#include <charconv>

#include <algorithm>
#include "core/buffer.h"
#include "core/strings.h"
#include "formats/ion/text_cursor.h"

namespace decant::ion {
namespace {

/// The first quote, backslash or control character.
const char* plain_end(const char* at, char quote) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  const auto below = [](uint64_t word, uint64_t bound) { return (word - bound * kOnes) & ~word; };
  for (;; at += 8) {
    const auto word = load<uint64_t>(at);
    const uint64_t found =
        (below(word ^ quote * kOnes, 1) | below(word ^ '\\' * kOnes, 1) | below(word, ' ')) &
        0x80 * kOnes;
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
}

}  // namespace

uint32_t TextCursor::read_hex(int digits) {
  uint32_t code = 0;
  if (end_ - at_ < digits || std::from_chars(at_, at_ + digits, code, 16).ptr != at_ + digits) {
    fail_expecting("an escape's hexadecimal digits");
  }
  at_ += digits;
  return code;
}

void TextCursor::read_escape(std::string& out, bool is_clob) {
  constexpr std::string_view kLetters = "0abtnvfr\"'?/\\";
  constexpr std::string_view kMeanings{"\0\a\b\t\n\v\f\r\"'?/\\", kLetters.size()};
  const char letter = *at_;
  if (const size_t found = kLetters.find(letter); found != std::string_view::npos) {
    out += kMeanings[found];
    ++at_;
    return;
  }
  if (is_newline(letter)) {
    at_ += after_line_end({at_, end_}, 0);
    return;
  }
  if (letter != 'x' && (is_clob || (letter != 'u' && letter != 'U'))) fail_expecting("an escape");
  ++at_;
  char32_t code = read_hex(letter == 'x' ? 2 : letter == 'u' ? 4 : 8);
  if (is_clob) {
    out += static_cast<char>(code);
    return;
  }
  if (code >> 10 == 0xD800 >> 10 && at_[0] == '\\' && at_[1] == 'u') {
    at_ += 2;
    const uint32_t low = read_hex(4);
    if (low >> 10 == 0xDC00 >> 10) code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
  }
  std::array<char, 4> bytes{};
  const size_t size = simdutf::convert_utf32_to_utf8(&code, 1, bytes.data());
  if (size == 0) refuse("an escape stands for no Unicode character");
  out.append(bytes.data(), size);
}

/// A string that grew would need three times its size at once.
void TextCursor::begin_text(std::string& storage) const {
  storage.clear();
  storage.reserve(end_ - at_);
}

void TextCursor::read_character(std::string& out, bool is_clob) {
  const auto c = static_cast<uint8_t>(*at_);
  if (c < ' ' && c != '\t' && c != '\v' && c != '\f') fail_expecting("the closing quote");
  if (c >= 0x80 && is_clob) refuse("a clob has a character that is not ASCII");
  ++at_;
  if (c == '\\') return read_escape(out, is_clob);
  out += static_cast<char>(c);
}

std::string_view TextCursor::read_quoted(std::string& storage, bool is_clob) {
  const char quote = *at_++;
  const char* end = is_clob ? at_ : plain_end(at_, quote);
  if (*end == quote) [[likely]]
    return {std::exchange(at_, end + 1), end};
  for (begin_text(storage);; end = is_clob ? at_ : plain_end(at_, quote)) {
    storage.append(std::exchange(at_, end), end);
    if (*at_ == quote) break;
    read_character(storage, is_clob);
  }
  ++at_;
  return storage;
}

std::string_view TextCursor::read_long_quoted(std::string& storage, bool is_clob) {
  begin_text(storage);
  while (is_at_long_quote()) {
    for (at_ += 3; !is_at_long_quote();) {
      if (is_newline(*at_)) {
        at_ += after_line_end({at_, end_}, 0);
        storage += '\n';
      } else {
        read_character(storage, is_clob);
      }
    }
    at_ += 3;
    while (Chars::is(*at_, Chars::kSpace)) ++at_;
    if (!is_clob) skip_space();  // A lob has no comments.
  }
  return storage;
}

void TextCursor::read_lob() {
  const auto skip_blanks = [&] {
    while (Chars::is(*at_, Chars::kSpace)) ++at_;
  };
  at_ += 2;
  skip_blanks();
  if (*at_ == '"' || is_at_long_quote()) {
    value_.type = Type::kClob;
    value_.text = *at_ == '"' ? read_quoted(storage_, true) : read_long_quoted(storage_, true);
    skip_blanks();
  } else {
    std::string letters;
    letters.reserve(std::find(at_, end_, '}') - at_);
    for (; Chars::is(*at_, Chars::kWord) || *at_ == '+' || *at_ == '/' || *at_ == '=';
         skip_blanks()) {
      letters += *at_++;
    }
    storage_.resize(letters.size());
    const simdutf::result decoded =
        simdutf::base64_to_binary(letters.data(), letters.size(), storage_.data());
    if (*at_ == '}' && (decoded.error != simdutf::SUCCESS || letters.size() % 4 != 0)) {
      refuse("a blob is not base64");
    }
    value_.type = Type::kBlob;
    value_.text = std::string_view(storage_).substr(0, decoded.count);
  }
  if (at_[0] != '}' || at_[1] != '}') fail_expecting("'}}'");
  at_ += 2;
}

}  // namespace decant::ion
