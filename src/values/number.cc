#include "values/number.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "core/strings.h"
#include "decant/error.h"

namespace decant {
namespace {

using Uint128 = unsigned __int128;

constexpr auto kPowersOfTen = [] {
  std::array<Uint128, 39> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// Far past the range of any type, and far from overflowing an int.
constexpr int kLargestExponent = 1 << 29;

std::string_view take_digits(const char*& at, const char* end, uint64_t& mantissa) {
  const char* const begin = at;
  fast_float::loop_parse_if_eight_digits(at, end, mantissa);
  for (; at != end && is_digit(*at); ++at) mantissa = mantissa * 10 + (*at - '0');
  return {begin, at};
}

bool take_exponent(const char* at, const char* end, Number& number) {
  if ((*at | 0x20) != 'e' || at + 1 == end) return false;
  ++at;
  const bool negative = *at == '-';
  if (negative || *at == '+') ++at;
  if (at == end) return false;
  int64_t value = 0;
  for (; at != end; ++at) {
    if (!is_digit(*at)) return false;
    value = std::min<int64_t>(value * 10 + (*at - '0'), kLargestExponent);
  }
  number.exponent = static_cast<int>(negative ? -value : value);
  number.form |= Number::kExponent;
  return true;
}

bool is_special(std::string_view word) {
  // "Nan" and "Inf" differ: the first is also a name.
  return word == "NaN" || word == "nan" || word == "NAN" || equals_ignoring_case(word, "inf") ||
         equals_ignoring_case(word, "infinity");
}

std::string significant_digits(const Number& number) {
  const std::string all = std::string(number.integer) + std::string(number.fraction);
  return all.substr(all.size() - number.digits);
}

bool spells(const Number& number, const std::string& printed) {
  const std::optional<Number> other = scan_number(printed);
  const auto without_zeros = [](const Number& n) {
    std::string digits = significant_digits(n);
    digits.erase(digits.find_last_not_of('0') + 1);
    return std::pair(digits, n.digits - n.scale());
  };
  return other && without_zeros(number) == without_zeros(*other);
}

/// Whether `value` is within half a unit of the number's last digit, by exact integer arithmetic.
/// False also where that does not apply.
bool is_nearest_decimal(const Number& number, double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const int shift = 1075 - static_cast<int>((bits >> 52) & 0x7FF);
  const int scale = number.scale();
  if (number.digits > 19 || scale < 0 || scale > 22 || shift < 1 || shift > 126) return false;
  const uint64_t hidden_bit = uint64_t{1} << 52;
  const Uint128 scaled = ((bits & (hidden_bit - 1)) | hidden_bit) * kPowersOfTen[scale];
  return (scaled + (Uint128{1} << (shift - 1))) >> shift == number.mantissa;
}

template <class Float>
bool gives_back(const Number& number, Float value) {
  using Limits = std::numeric_limits<Float>;
  if (value == 0) return number.digits == 0;
  if (number.digits <= Limits::digits10 && std::abs(value) >= Limits::min()) return true;
  if (is_nearest_decimal(number, value)) return true;
  constexpr int kMostDigitsOfADouble = 767;
  return spells(number, fmt::format("{}", value)) ||
         spells(number,
                fmt::format("{:.{}e}", value, std::min(number.digits, kMostDigitsOfADouble) - 1));
}

}  // namespace

bool Number::is_json() const {
  // Python's json module writes these three, and reads them back.
  if ((form & kSpecial) != 0) return text == "NaN" || text == "Infinity" || text == "-Infinity";
  return (form & (kPadded | kBarePoint)) == 0;
}

std::optional<Number> scan_number(std::string_view text) {
  if (text.empty()) return std::nullopt;
  Number number{.text = text, .negative = text[0] == '-'};
  if (text[0] == '+') {
    number.form = Number::kPadded;
    number.text.remove_prefix(1);
  }
  const char* at = number.text.data() + (number.negative ? 1 : 0);
  const char* const end = text.data() + text.size();

  number.integer = take_digits(at, end, number.mantissa);
  if (at != end && *at == '.') {
    number.fraction = take_digits(++at, end, number.mantissa);
    number.form |= Number::kPoint;
    if (number.integer.empty() || number.fraction.empty()) number.form |= Number::kBarePoint;
  }
  if (number.integer.empty() && number.fraction.empty()) {
    if ((number.form & Number::kPoint) != 0 || !is_special({at, end})) return std::nullopt;
    number.form |= Number::kSpecial;
    return number;
  }
  if (at != end && !take_exponent(at, end, number)) return std::nullopt;

  size_t zeros = 0;
  if (number.integer.empty() || number.integer[0] == '0') {
    if (number.integer.size() > 1) number.form |= Number::kPadded;
    zeros = std::min(number.integer.find_first_not_of('0'), number.integer.size());
    if (zeros == number.integer.size()) {
      zeros += std::min(number.fraction.find_first_not_of('0'), number.fraction.size());
    }
  }
  number.digits = static_cast<int>(number.integer.size() + number.fraction.size() - zeros);
  return number;
}

std::optional<Respelled> respell_number(std::string_view text, char point, std::string& storage) {
  const char separator = point == '.' ? ',' : '.';
  const bool grouped = text.contains(separator);
  if (!grouped && point == '.') return Respelled{.text = text};

  if (grouped) {
    std::string_view whole = text.substr(0, text.find(point));
    if (text.substr(whole.size()).contains(separator)) return std::nullopt;
    if (whole.starts_with('-')) whole.remove_prefix(1);
    if (whole.size() % 4 == 0 || whole[0] == '0') return std::nullopt;
    for (size_t i = 0; i < whole.size(); ++i) {
      const bool wants_separator = (whole.size() - i) % 4 == 0;
      if (wants_separator ? whole[i] != separator : !is_digit(whole[i])) return std::nullopt;
    }
  }
  storage = text;
  std::erase(storage, separator);
  std::ranges::replace(storage, point, '.');
  return Respelled{.text = storage, .was_grouped = grouped};
}

template <class Float>
std::optional<Float> to_float(const Number& number, Fit fit) {
  const bool special = (number.form & Number::kSpecial) != 0;
  Float value = 0;
  if (std::is_same_v<Float, double> && number.digits <= 19 && !special) {
    value = static_cast<Float>(fast_float::integer_times_pow10(number.mantissa, -number.scale()));
    if (number.negative) value = -value;
  } else {
    fast_float::from_chars(number.text.begin(), number.text.end(), value);
  }
  if (special) return value;
  if (std::isinf(value) || (fit == Fit::kExact && !gives_back(number, value))) return std::nullopt;
  return value;
}

template std::optional<float> to_float(const Number&, Fit);
template std::optional<double> to_float(const Number&, Fit);

std::optional<std::string> to_scaled_digits(const Number& number, int precision, int scale,
                                            Fit fit) {
  if ((number.form & Number::kSpecial) != 0) return std::nullopt;
  if (number.digits == 0) return std::string();
  const int kept = number.digits + scale - number.scale();
  if (kept > precision) return std::nullopt;

  std::string digits = significant_digits(number);
  const auto size = static_cast<size_t>(std::max(kept, 0));
  if (fit == Fit::kExact && digits.find_first_not_of('0', size) != std::string::npos) {
    return std::nullopt;
  }
  const bool rounds_up = kept >= 0 && size < digits.size() && digits[size] >= '5';
  digits.resize(size, '0');
  if (rounds_up) {
    auto digit = digits.rbegin();
    for (; digit != digits.rend() && *digit == '9'; ++digit) *digit = '0';
    if (digit == digits.rend()) {
      digits.insert(0, 1, '1');
    } else {
      ++*digit;
    }
  }
  if (std::ssize(digits) > precision) return std::nullopt;
  return digits;
}

std::optional<Int128> to_scaled(const Number& number, int precision, int scale, Fit fit) {
  Int128 value = 0;
  const int zeros = scale - number.scale();
  if (number.digits <= 19 && zeros >= 0 && number.digits + zeros <= precision &&
      (number.form & Number::kSpecial) == 0) {
    value = static_cast<Int128>(number.mantissa * kPowersOfTen[zeros]);
  } else {
    const std::optional<std::string> digits = to_scaled_digits(number, precision, scale, fit);
    if (!digits) return std::nullopt;
    for (const char digit : *digits) value = value * 10 + (digit - '0');
  }
  return number.negative ? -value : value;
}

void read_big_endian(std::string_view bytes, std::span<char> out) {
  const char sign = !bytes.empty() && (bytes[0] & 0x80) != 0 ? '\xFF' : '\0';
  while (bytes.size() > out.size() && bytes[0] == sign && ((bytes[1] ^ sign) & 0x80) == 0) {
    bytes.remove_prefix(1);
  }
  if (bytes.size() > out.size()) throw Error("a decimal has more digits than its type allows");
  std::fill(std::ranges::reverse_copy(bytes, out.begin()).out, out.end(), sign);
}

std::optional<bool> scan_bool(std::string_view text, Syntax syntax) {
  if (text == "true") return true;
  if (text == "false") return false;
  if (syntax == Syntax::kJsonLiteral) return std::nullopt;
  if (text == "TRUE" || text == "True") return true;
  if (text == "FALSE" || text == "False") return false;
  return std::nullopt;
}

}  // namespace decant
