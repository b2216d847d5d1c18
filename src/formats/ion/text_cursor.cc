#include "formats/ion/text_cursor.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "core/strings.h"
#include "decant/error.h"

namespace decant::ion {

void TextCursor::fail_expecting(std::string_view expected) const {
  if (at_ >= end_) refuse(fmt::format("the text is cut: it ends where {} should be", expected));
  const std::string_view rest = utf8_prefix({at_, end_}, 20);
  throw Error(Problem{.reason = fmt::format("expected {}", expected),
                      .text = std::string(rest.substr(0, rest.find_first_of("\r\n", 1)))});
}

void TextCursor::skip_comments() {
  while (Chars::starts_comment(at_)) {
    if (at_[1] == '/') {
      at_ = std::find_if(at_, end_, is_newline);
    } else {
      const size_t size = std::string_view(at_, end_).find("*/", 2);
      at_ = size == std::string_view::npos ? end_ : at_ + size + 2;
      if (size == std::string_view::npos) fail_expecting("the end of a comment");
    }
    while (Chars::is(*at_, Chars::kSpace)) ++at_;
  }
}

inline std::string_view TextCursor::read_word() {
  const char* end = at_;
  while (Chars::is(*end, Chars::kWord)) ++end;
  return {std::exchange(at_, end), end};
}

inline Symbol TextCursor::symbol_of(std::string_view word) {
  if (word[0] != '$' || word.size() == 1 || !std::ranges::all_of(word.substr(1), is_digit)) {
    return {.text = word};
  }
  uint64_t id = UINT64_MAX;
  std::from_chars(word.begin() + 1, word.end(), id);
  return load_.spelled(symbols_[id]);
}

Symbol TextCursor::read_name() {
  Symbol name;
  if (Chars::is(*at_, Chars::kWord) && !is_digit(*at_)) {
    const std::string_view word = read_word();
    if (Chars::is_keyword(word)) refuse(fmt::format("{} needs quotes to be a field's name", word));
    name = symbol_of(word);
  } else if (is_at_long_quote()) {
    name.text = read_long_quoted(name_storage_);
  } else if (*at_ == '"' || *at_ == '\'') {
    name.text = read_quoted(name_storage_);
  } else {
    fail_expecting("a field's name");
  }
  skip_space();
  if (*at_ != ':') fail_expecting("':'");
  ++at_;
  skip_space();
  return name;
}

bool TextCursor::end_symbol(Symbol symbol) {
  skip_space();
  if (at_[0] != ':' || at_[1] != ':') {
    value_.type = Type::kSymbol;
    value_.text = symbol.text;
    value_.is_unknown = symbol.is_unknown;
    return true;
  }
  if (symbol.text.data() == storage_.data()) {
    if (value_.annotations.empty()) annotation_storage_.clear();
    symbol.text = annotation_storage_.emplace_back(symbol.text);
  }
  value_.annotate(symbol);
  at_ += 2;
  skip_space();
  return false;
}

void TextCursor::read_keyword(std::string_view word) {
  if (word == "nan") {
    value_.type = Type::kFloat;
    value_.real = std::numeric_limits<double>::quiet_NaN();
  } else if (word != "null") {
    value_.type = Type::kBool;
    value_.truth = word == "true";
  } else {
    value_.type = Type::kNull;
    value_.is_null = true;
    if (*at_ != '.') return;
    ++at_;
    const auto* const name = std::ranges::find(kTypeNames, read_word());
    if (name == kTypeNames.end()) refuse("no type's name follows 'null.'");
    value_.type = static_cast<Type>(name - kTypeNames.begin());
  }
}

void TextCursor::read_operator() {
  const std::string_view rest(at_, end_);
  if ((rest.starts_with("+inf") || rest.starts_with("-inf")) && is_at_stop(at_ + 4)) {
    value_.type = Type::kFloat;
    value_.real = (*at_ == '-' ? -1 : 1) * std::numeric_limits<double>::infinity();
    at_ += 4;
    return;
  }
  if (!in_sexp_ || !Chars::is(*at_, Chars::kOperator)) fail_expecting("a value");
  while (Chars::is(*at_, Chars::kOperator) && !Chars::starts_comment(at_)) ++at_;
  value_.type = Type::kSymbol;
  value_.text = {rest.data(), at_};
  value_.is_unknown = value_.is_bare = false;
}

inline bool TextCursor::read_one() {
  const char first = *at_;
  if (is_digit(first) || (first == '-' && is_digit(at_[1]))) {
    read_number();
  } else if (first == '"') {
    value_.type = Type::kString;
    value_.text = read_quoted(storage_);
  } else if (Chars::is(first, Chars::kWord)) {
    const std::string_view word = read_word();
    if (Chars::is_keyword(word)) {
      read_keyword(word);
      return true;
    }
    const Symbol symbol = symbol_of(word);
    value_.is_bare = symbol.text.data() == word.data();
    return end_symbol(symbol);
  } else if (first == '{' && at_[1] == '{') {
    read_lob();
  } else if (first == '{' || first == '[' || first == '(') {
    value_.type = first == '{' ? Type::kStruct : first == '[' ? Type::kList : Type::kSexp;
    ++at_;
  } else if (is_at_long_quote()) {
    value_.type = Type::kString;
    value_.text = read_long_quoted(storage_);
  } else if (first == '\'') {
    value_.is_bare = false;
    return end_symbol({.text = read_quoted(storage_)});
  } else {
    read_operator();
  }
  return true;
}

const Value& TextCursor::read() {
  value_.annotations.clear();
  value_.is_null = false;
  while (!read_one()) {
  }
  return value_;
}

void TextCursor::skip_content() {
  for (int64_t depth = 1; depth > 0;) {
    const char* at = at_;
    while (!Chars::is(*at, Chars::kStructure)) ++at;
    at_ = at;
    if (*at == '"' || *at == '\'') {
      is_at_long_quote() ? read_long_quoted(storage_) : read_quoted(storage_);
    } else if (*at == '{' && at[1] == '{') {
      read_lob();
    } else if (Chars::starts_comment(at)) {
      skip_comments();
    } else if (*at == '\0') {
      fail_expecting("a value");
    } else {
      if (*at != '/') depth += *at == '{' || *at == '[' || *at == '(' ? 1 : -1;
      ++at_;
    }
  }
}

}  // namespace decant::ion
