// TextCursor's numbers and timestamps.

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/strings.h"
#include "decant/error.h"
#include "formats/ion/text_cursor.h"
#include "values/loose.h"

namespace decant::ion {
namespace {

[[noreturn]] void refuse_token(std::string_view what, std::string_view token) {
  throw Error(Problem{.reason = "this is no valid " + std::string(what),
                      .text = std::string(utf8_prefix(token, 1024))});
}

bool take(std::string_view& rest, std::string_view any_of) {
  const bool has_one = !rest.empty() && any_of.contains(rest[0]);
  if (has_one) rest.remove_prefix(1);
  return has_one;
}

int digit_value(char c) {
  if (is_digit(c)) return c - '0';
  return std::isxdigit(static_cast<uint8_t>(c)) != 0 ? (c | 0x20) - 'a' + 10 : INT32_MAX;
}

/// An underscore may stand between two digits.
std::string take_digits(std::string_view& rest, int radix = 10) {
  std::string digits;
  while (true) {
    const size_t at = !digits.empty() && rest.starts_with('_') ? 1 : 0;
    if (at >= rest.size() || digit_value(rest[at]) >= radix) return digits;
    digits += rest[at];
    rest.remove_prefix(at + 1);
  }
}

/// From hexadecimal or binary digits to decimal ones.
std::string in_decimal(std::string_view digits, int bits) {
  std::string bytes((digits.size() * bits + 7) / 8, '\0');
  for (size_t i = 0; i < digits.size(); ++i) {
    char& byte = bytes[bytes.size() - 1 - i * bits / 8];
    byte = static_cast<char>(byte | digit_value(digits[digits.size() - 1 - i]) << (i * bits % 8));
  }
  return decimal_digits(bytes);
}

double parse_double(std::string_view text) {
  double value = 0;
  fast_float::from_chars(text.begin(), text.end(), value);
  return value;
}

}  // namespace

std::string_view TextCursor::read_token() {
  const char* const start = at_;
  while (!is_at_stop(at_)) ++at_;
  return {start, at_};
}

void TextCursor::read_number() {
  constexpr int kMostShortDigits = 18;
  const bool negative = *at_ == '-';
  const char* const first = at_ + (negative ? 1 : 0);
  const char* at = first;
  uint64_t magnitude = 0;
  for (; is_digit(*at); ++at) magnitude = 10 * magnitude + (*at - '0');
  const char* const point = at;
  if (point - at_ == 4 && !negative && (*at == '-' || *at == 'T')) return read_timestamp();
  if (*first == '0' && point - first > 1) return read_rare_number();
  const bool has_point = *at == '.';
  if (has_point) {
    for (++at; is_digit(*at); ++at) magnitude = 10 * magnitude + (*at - '0');
  }
  const int64_t scale = has_point ? at - point - 1 : 0;
  if (Chars::is(*at, Chars::kStop) && at - first <= kMostShortDigits) {
    value_.type = has_point ? Type::kDecimal : Type::kInt;
    value_.number = {.negative = negative && (has_point || magnitude != 0),
                     .magnitude = magnitude,
                     .scale = scale};
    at_ = at;
    return;
  }
  if (*at != 'e' && *at != 'E') return read_rare_number();
  at += at[1] == '-' || at[1] == '+' ? 2 : 1;
  const char* const exponent = at;
  while (is_digit(*at)) ++at;
  if (at == exponent || !Chars::is(*at, Chars::kStop)) return read_rare_number();
  value_.type = Type::kFloat;
  value_.real = parse_double({std::exchange(at_, at), at});
}

void TextCursor::read_rare_number() {
  constexpr size_t kLongestNumber = 1'000'000;
  const std::string_view token = read_token();
  if (token.size() > kLongestNumber) refuse("a number has over a million characters");
  std::string_view rest = token;
  Number& number = value_.number = {.negative = take(rest, "-")};
  value_.type = Type::kInt;
  if (rest.size() > 2 && rest[0] == '0' && std::string_view("xXbB").contains(rest[1])) {
    const int bits = (rest[1] | 0x20) == 'x' ? 4 : 1;
    rest.remove_prefix(2);
    storage_ = in_decimal(take_digits(rest, 1 << bits), bits);
  } else {
    storage_ = take_digits(rest);
    if (storage_.size() > 1 && storage_[0] == '0') refuse_token("number", token);
    if (take(rest, ".")) {
      value_.type = Type::kDecimal;
      const std::string fraction = take_digits(rest);
      storage_ += fraction;
      number.scale = std::ssize(fraction);
    }
    const bool is_float = take(rest, "eE");
    if (is_float || take(rest, "dD")) {
      value_.type = is_float ? Type::kFloat : Type::kDecimal;
      const int sign = rest.starts_with('-') ? -1 : 1;
      take(rest, "+-");
      const std::string digits = take_digits(rest);
      if (digits.empty()) refuse_token("number", token);
      int64_t exponent = INT64_MAX;
      std::from_chars(digits.data(), digits.data() + digits.size(), exponent);
      if (exponent > Number::kLargestExponent && !is_float) refuse("an exponent is beyond 2^32");
      if (!is_float) number.scale -= sign * exponent;
    }
  }
  if (!rest.empty()) refuse_token("number", token);
  if (value_.type == Type::kFloat) {
    storage_ = token;
    std::erase(storage_, '_');
    value_.real = parse_double(storage_);
    return;
  }
  number.set_digits(storage_.erase(0, storage_.find_first_not_of('0')));
  if (value_.type == Type::kInt && number.is_zero()) number.negative = false;
}

void TextCursor::read_timestamp() {
  using enum Timestamp::Precision;
  const char* at = at_;
  bool is_valid = true;
  const auto accept = [&](char c) {
    const bool is_there = *at == c;
    if (is_there) ++at;
    return is_there;
  };
  const auto two_digits = [&]() -> uint32_t {
    if (!is_digit(at[0]) || !is_digit(at[1])) {
      is_valid = false;
      return 0;
    }
    at += 2;
    return 10 * (at[-2] - '0') + (at[-1] - '0');
  };
  const auto two_digits_after = [&](char separator) {
    is_valid &= accept(separator);
    return two_digits();
  };

  value_.type = Type::kTimestamp;
  Timestamp& timestamp = value_.timestamp = {.precision = kYear};
  CivilDate date{.year = int64_t{100} * two_digits(), .month = 1, .day = 1};
  date.year += two_digits();
  std::array<uint32_t, 3> clock{};
  if (!accept('T')) {
    timestamp.precision = kMonth;
    date.month = two_digits_after('-');
    if (!accept('T')) {
      timestamp.precision = kDay;
      date.day = two_digits_after('-');
    }
  }
  if (timestamp.precision == kDay && accept('T') && is_digit(*at)) {
    clock[0] = two_digits();
    clock[1] = two_digits_after(':');
    timestamp.precision = accept(':') ? kSecond : kMinute;
    if (timestamp.precision == kSecond) clock[2] = two_digits();
    if (timestamp.precision == kSecond && accept('.')) {
      const char* const first = at;
      while (is_digit(*at)) ++at;
      is_valid &= at != first;
      timestamp.set_fraction({first, at});
    }
    timestamp.offset = 0;
    if (!accept('Z')) {
      const bool is_west = *at == '-';
      const uint32_t hours = two_digits_after(is_west ? '-' : '+');
      const uint32_t minutes = two_digits_after(':');
      is_valid &= hours < 24 && minutes < 60;
      timestamp.offset = (is_west ? -1 : 1) * static_cast<int>(60 * hours + minutes);
      if (is_west && timestamp.offset == 0) timestamp.offset.reset();
    }
  }
  if (!is_valid || date.year == 0 || !is_at_stop(at)) refuse_token("timestamp", read_token());
  at_ = at;
  timestamp.seconds = Timestamp::seconds_at(date, clock[0], clock[1], clock[2]) -
                      int64_t{60} * timestamp.offset.value_or(0);
}

}  // namespace decant::ion
