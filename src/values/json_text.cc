#include "values/json_text.h"

#include <simdutf.h>

#include <array>
#include <charconv>

#include "core/strings.h"
#include "decant/error.h"
#include "values/byte_scan.h"
#include "values/number.h"

namespace decant {
namespace {

/// Reads \uXXXX.
bool take_code_unit(const char*& at, const char* end, char16_t& unit) {
  uint16_t value = 0;
  if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return false;
  if (std::from_chars(at + 2, at + 6, value, 16).ptr != at + 6) return false;
  unit = value;
  at += 6;
  return true;
}

}  // namespace

void JsonText::load(TextBlock& block) {
  block_ = &block;
  text_ = block.text();
  // The zeros after the text are stops of both kinds, so no search runs past them.
  const size_t words = static_cast<size_t>(block.size()) / 64 + 2;
  uint64_t* const stops = stops_.reset(2 * words);
  mark_json_stops(text_, words, stops, stops + words);
  string_stops_ = reinterpret_cast<const char*>(stops);
  literal_stops_ = reinterpret_cast<const char*>(stops + words);
}

void JsonText::load(std::string_view text) {
  if (text.size() > kLongestRecord) throw Error("a JSON value is longer than 256 MB");
  char* const copy = own_block_.prepare(text.size());
  copy[text.copy(copy, text.size())] = '\n';
  own_block_.seal(text.size() + 1);
  load(own_block_);
}

int32_t JsonText::fail(int32_t position, std::string_view reason) {
  failure_ = {.position = position, .reason = reason};
  return kFailed;
}

int32_t JsonText::fail_separator(int32_t position, char close) {
  return fail(position, close == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
}

int32_t JsonText::fail_value(int32_t position) {
  switch (text_[position]) {
    case '\'': return fail(position, "JSON strings take double quotes");
    case '/':
    case '#': return fail(position, "JSON has no comments");
    case ']': return fail(position, "expected a value; JSON allows no comma after the last one");
    default: return fail(position, "expected a JSON value");
  }
}

int32_t JsonText::find_string_end(int32_t position) {
  for (int32_t at = position + 1;; at += 2) {
    at = next_stop(true, at);
    if (text_[at] == '"') return at;
    if (text_[at] != '\\') {
      return fail(at, is_newline(text_[at]) ? "the line ends inside a string"
                                            : "a control character in a string must be escaped");
    }
  }
}

char* JsonText::unescape(int32_t begin, int32_t end, char* out) {
  static constexpr std::string_view kEscapes = "\"\\/bfnrt";
  static constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  for (int32_t at = begin;;) {
    const int32_t stop = next_stop(true, at);
    copy_with_slack(out, text_ + at, stop - at);
    out += stop - at;
    if (stop == end) return out;

    if (const auto* escape = std::ranges::find(kEscapes, text_[stop + 1]);
        escape != kEscapes.end()) {
      *out++ = kMeanings[escape - kEscapes.begin()];
      at = stop + 2;
      continue;
    }
    std::array<char16_t, 2> units{};
    const char* next = text_ + stop;
    if (!take_code_unit(next, text_ + end, units[0])) {
      fail(stop, "this escape is not one of JSON's, which doubles a backslash");
      return nullptr;
    }
    const bool is_pair =
        (units[0] & 0xFC00) == 0xD800 && take_code_unit(next, text_ + end, units[1]);
    const size_t size = simdutf::convert_utf16_to_utf8(units.data(), is_pair ? 2 : 1, out);
    if (size == 0) {
      fail(stop, "this escape is half of a surrogate pair, which UTF-8 cannot hold");
      return nullptr;
    }
    out += size;
    at = static_cast<int32_t>(next - text_);
  }
}

int32_t JsonText::stash_string(int32_t position, Marks& cell) {
  const int32_t end = find_string_end(position);
  const char* const stashed =
      end == kFailed ? nullptr : unescape(position + 1, end, block_->begin_stashed());
  if (stashed == nullptr) return kFailed;
  cell = block_->end_stashed(stashed);
  return end + 1;
}

int32_t JsonText::read_string(int32_t position, std::string_view& value) {
  int32_t end = next_stop(true, position + 1);
  value = view(position + 1, end);
  if (text_[end] == '"') return end + 1;

  end = find_string_end(position);
  if (end == kFailed) return kFailed;
  char* const begin = unescaped_.reset(end - position);
  const char* const unescaped_end = unescape(position + 1, end, begin);
  if (unescaped_end == nullptr) return kFailed;
  value = {begin, unescaped_end};
  return end + 1;
}

int32_t JsonText::read_key(int32_t position, std::string_view& key) {
  if (text_[position] != '"') {
    if (text_[position] == '/') return fail_value(position);
    return fail(position, text_[position] == '}'
                              ? "expected a key; JSON allows no comma after the last member"
                              : "expected a key in double quotes");
  }
  position = read_string(position, key);
  if (position == kFailed) return kFailed;
  position = skip_space(position);
  return text_[position] == ':' ? position + 1 : fail(position, "expected ':' after the key");
}

int32_t JsonText::skip_scalar(int32_t position) {
  std::string_view word;
  if (text_[position] == '"') return read_string(position, word);
  const int32_t end = next_stop(false, position);
  if (end >= size()) return fail_value(end);
  word = view(position, end);
  if (word == "null" || word == "true" || word == "false") return end;
  const std::optional<Number> number = scan_number(word);
  return number && number->is_json() ? end : fail_value(position);
}

int32_t JsonText::skip_value(int32_t position) {
  closers_.clear();
  for (std::string_view key;;) {
    if (!closers_.empty() && closers_.back() == '}') {
      const int32_t end = next_stop(true, position + 1);
      const bool is_usual = text_[position] == '"' && view(end, end + 2) == "\":";
      position = is_usual ? end + 2 : read_key(position, key);
      if (position == kFailed) return kFailed;
      position = skip_space(position);
    }
    if (const char c = text_[position]; c == '{' || c == '[') {
      if (closers_.size() == kDeepest)
        return fail(position, "JSON nests deeper than 10,000 levels");
      const char close = c == '{' ? '}' : ']';
      position = skip_space(position + 1);
      if (text_[position] != close) {
        closers_.push_back(close);
        continue;
      }
      ++position;
    } else {
      const int32_t end = end_of_usual(position);
      position = end != kFailed ? end : skip_scalar(position);
    }
    for (bool closed = true; closed;) {
      if (position == kFailed || closers_.empty()) return position;
      closed = false;
      position = read_separator(position, closers_.back(), closed);
      if (closed) closers_.pop_back();
    }
    if (position == kFailed) return kFailed;
  }
}

int32_t JsonText::read_raw(int32_t position, Marks& cell) {
  const int32_t end = skip_value(position);
  if (end == kFailed) return kFailed;
  char* out = block_->begin_stashed();
  for (int32_t at = position; at < end; at = skip_space(at)) {
    const char c = text_[at];
    const bool is_special = c == 'N' || c == 'I' || (c == '-' && text_[at + 1] == 'I');
    const int32_t next = c == '"'     ? find_string_end(at) + 1
                         : is_special ? next_stop(false, at)
                                      : at + 1;
    if (is_special) *out++ = '"';
    out = std::copy(text_ + at, text_ + next, out);
    if (is_special) *out++ = '"';
    at = next;
  }
  cell = block_->end_stashed(out);
  return end;
}

void append_minified(std::string_view value, JsonText& scratch, Bytes& out) {
  scratch.load(value);
  Marks cell;
  const int32_t end = scratch.read_raw(scratch.skip_space(0), cell);
  if (end == JsonText::kFailed || scratch.skip_space(end) != scratch.size()) {
    throw Error(Problem{.reason = "a column marked as JSON holds text that is not JSON",
                        .hint = "--cast COLUMN=string writes it as text",
                        .text = std::string(value)});
  }
  out.append_text(scratch.view(cell.before + 1, cell.end));
}

}  // namespace decant
