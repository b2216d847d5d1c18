#pragma once

// Numbers as they are written, and whether a type holds them without loss.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "values/rules.h"

namespace decant {

using Int128 = __int128;

struct Number {
  enum Form : uint8_t {
    kPoint = 1,
    kExponent = 2,
    kPadded = 4,     ///< A plus sign or a leading zero, which a number would not keep.
    kBarePoint = 8,  ///< ".5" or "5."
    kSpecial = 16,   ///< NaN or an infinity.
  };

  std::string_view text;      ///< Without a plus sign.
  std::string_view integer;   ///< The digits before the point.
  std::string_view fraction;  ///< The digits after it.
  int exponent = 0;
  uint64_t mantissa = 0;  ///< All digits as one integer, if `digits` is at most 19.
  int digits = 0;         ///< How many, from the first that is not zero.
  bool negative = false;
  uint8_t form = 0;

  [[nodiscard]] bool is_integer() const { return (form & (kPoint | kExponent | kSpecial)) == 0; }
  [[nodiscard]] bool is_negative_zero() const { return negative && digits == 0; }
  /// The value is all its digits, divided by ten to this power.
  [[nodiscard]] int scale() const { return static_cast<int>(fraction.size()) - exponent; }
  [[nodiscard]] bool is_json() const;
  [[nodiscard]] bool fits_int64() const {
    return digits <= 19 && mantissa <= uint64_t{INT64_MAX} + (negative ? 1 : 0);
  }
};

std::optional<Number> scan_number(std::string_view text);

struct Respelled {
  std::string_view text;
  bool was_grouped = false;
};

/// `text`, whose decimal mark is `point`, with '.' for that and without thousands separators.
/// Nothing if those do not stand three digits apart.
std::optional<Respelled> respell_number(std::string_view text, char point, std::string& storage);

/// The nearest float or double. To fit exactly, it must give the number back, in its shortest form
/// or printed to as many digits.
template <class Float>
std::optional<Float> to_float(const Number& number, Fit fit);

/// The digits of the number times ten to the `scale`, as a whole number of at most `precision`
/// digits; none for zero. Halves round away from zero.
std::optional<std::string> to_scaled_digits(const Number& number, int precision, int scale,
                                            Fit fit);

/// `to_scaled_digits` with its sign, for a `precision` of at most 38.
std::optional<Int128> to_scaled(const Number& number, int precision, int scale, Fit fit);

/// A decimal's integer, from two's complement with the highest byte first to Arrow's form. Throws
/// if it does not fit.
void read_big_endian(std::string_view bytes, std::span<char> out);

std::optional<bool> scan_bool(std::string_view text, Syntax syntax);

}  // namespace decant
