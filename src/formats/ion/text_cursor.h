#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "core/buffer.h"
#include "formats/ion/load.h"
#include "formats/ion/symbols.h"

namespace decant::ion {

/// What a character can be in Ion's text.
struct Chars {
  enum Class : uint8_t {
    kSpace = 1,
    kWord = 2,
    kStop = 4,  ///< It may follow a number.
    kOperator = 8,
    kStructure = 16,  ///< A skim must look at it.
  };

  static bool is(char c, Class wanted) {
    static constexpr auto kClasses = [] {
      std::array<uint8_t, 256> classes{kStop | kStructure};
      const auto mark = [&](std::string_view chars, int bits) {
        for (const char one : chars) classes[static_cast<uint8_t>(one)] |= bits;
      };
      mark(" \t\n\r\v\f", kSpace | kStop);
      mark("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$", kWord);
      mark("{}[]()\"'", kStop | kStructure);
      mark(",", kStop);
      mark("/", kStructure);
      mark("!#%&*+-./;<=>?@^`|~", kOperator);
      return classes;
    }();
    return (kClasses[static_cast<uint8_t>(c)] & wanted) != 0;
  }
  static bool is_keyword(std::string_view word) {
    return word == "null" || word == "true" || word == "false" || word == "nan";
  }
  static bool starts_comment(const char* at) {
    return at[0] == '/' && (at[1] == '/' || at[1] == '*');
  }
};

/// Reads Ion's text, but does not check that it is UTF-8: see content.h. A zero byte and a Buffer's
/// slack must follow the text.
class TextCursor {
 public:
  static constexpr bool kIsText = true;

  /// With `in_list`, the text starts at one of a list's items.
  TextCursor(std::string_view text, const SymbolTable& symbols, bool in_list)
      : begin_(text.data()),
        at_(begin_),
        end_(begin_ + text.size()),
        symbols_(symbols),
        in_list_(in_list) {}

  [[nodiscard]] int64_t offset() const { return at_ - begin_; }
  /// Whether more text might change what was just read, or might have prevented an error.
  [[nodiscard]] bool is_short() const { return end_ - at_ < 16; }

  bool has_more() {
    skip_space();
    in_sexp_ = false;
    return at_ < end_ && !(in_list_ && *at_ == ']');
  }
  Load& load() { return load_; }
  void end_row() {
    load_.end_row();
    skip_space();
    if (in_list_ && at_ < end_) end_item(']');
  }

  const Value& read();
  void skip() {
    if (read().has_content()) skip_content();
  }
  void skip_content();

  template <class Visit>
  void items(Type type, Visit visit) {
    const Nesting nesting(depth_);
    const bool is_sexp = type == Type::kSexp;
    for (skip_space(); *at_ != (is_sexp ? ')' : ']');) {
      in_sexp_ = is_sexp;
      load_.add_value();
      visit();
      skip_space();
      if (!is_sexp) end_item(']');
    }
    ++at_;
  }

  template <class Visit>
  void fields(Visit visit) {
    const Nesting nesting(depth_);
    for (skip_space(); *at_ != '}';) {
      in_sexp_ = false;
      load_.add_value();
      visit(read_name());
      skip_space();
      end_item('}');
    }
    ++at_;
  }

 private:
  void skip_space() {
    while (Chars::is(*at_, Chars::kSpace)) ++at_;
    if (*at_ == '/') [[unlikely]]
      skip_comments();
  }
  void end_item(char closer) {
    if (*at_ == ',') {
      ++at_;
      skip_space();
    } else if (*at_ != closer) {
      fail_expecting(closer == ']' ? "',' or ']'" : "',' or '}'");
    }
  }
  static bool is_at_stop(const char* at) {
    return Chars::is(*at, Chars::kStop) || Chars::starts_comment(at);
  }
  [[nodiscard]] bool is_at_long_quote() const {
    return at_[0] == '\'' && at_[1] == '\'' && at_[2] == '\'';
  }

  void skip_comments();
  Symbol read_name();
  std::string_view read_word();
  Symbol symbol_of(std::string_view word);
  /// These return false after an annotation.
  bool read_one();
  bool end_symbol(Symbol symbol);
  void read_keyword(std::string_view word);
  void read_operator();
  [[noreturn]] void fail_expecting(std::string_view expected) const;

  // In text_strings.cc. The result may lie in `storage`.
  std::string_view read_quoted(std::string& storage, bool is_clob = false);
  std::string_view read_long_quoted(std::string& storage, bool is_clob = false);
  void begin_text(std::string& storage) const;
  void read_character(std::string& out, bool is_clob);
  void read_escape(std::string& out, bool is_clob);
  uint32_t read_hex(int digits);
  void read_lob();

  // In text_numbers.cc.
  void read_number();
  void read_rare_number();
  void read_timestamp();
  /// Moves to the end of the number or timestamp that starts here.
  std::string_view read_token();

  const char* begin_;
  const char* at_;
  const char* end_;
  const SymbolTable& symbols_;
  bool in_list_;
  bool in_sexp_ = false;
  int depth_ = 0;
  Value value_;
  Load load_;
  std::string name_storage_;
  std::string storage_;
  std::deque<std::string> annotation_storage_;
};

/// Calls `use(cursor, value)` for the one value that is `text`.
template <class Use>
void read_lone_value(std::string_view text, Use use) {
  Bytes padded;
  padded.append_text(text);
  padded.push('\0');
  const SymbolTable symbols;
  TextCursor cursor({padded.data(), text.size()}, symbols, false);
  cursor.has_more();
  use(cursor, cursor.read());
  if (cursor.has_more()) refuse("there is more than one value");
}

}  // namespace decant::ion
