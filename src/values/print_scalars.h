#pragma once

// Each function writes one value at `out`, which has room for kLongestScalar bytes, and returns the
// end of what it wrote.

#include <arrow/type_fwd.h>

#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "core/buffer.h"

namespace decant {

constexpr size_t kLongestScalar = 64;
constexpr uint64_t kEightZeros = 0x3030303030303030;
constexpr uint64_t kTenToTheEighth = 100'000'000;

/// One digit's value in each byte, the first lowest. The word is halved three times, and each
/// division is one multiplication for all its parts.
inline uint64_t eight_digits(uint32_t value) {
  const uint64_t fours = value / 10'000 | uint64_t{value % 10'000} << 32;
  const uint64_t hundreds = fours * 10'486 >> 20 & 0x7F'0000'007F;
  const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const uint64_t tens = twos * 103 >> 10 & 0x000F'000F'000F'000F;
  return tens | (twos - tens * 10) << 8;
}

char* print_long_digits(char* out, uint64_t value);

inline char* print_digits(char* out, uint64_t value) {
  if (value >= kTenToTheEighth) return print_long_digits(out, value);
  const uint64_t digits = eight_digits(static_cast<uint32_t>(value));
  const int zero_bits = std::countr_zero(digits | uint64_t{1} << 56) & ~7;
  store(out, (digits + kEightZeros) >> zero_bits);
  return out + 8 - zero_bits / 8;
}

template <std::integral T>
char* print_integer(char* out, T value) {
  const bool is_negative = std::cmp_less(value, 0);
  const auto bits = static_cast<uint64_t>(+value);
  *out = '-';
  return print_digits(out + (is_negative ? 1 : 0), is_negative ? 0 - bits : bits);
}

/// Makes the integer from `begin` to `end` a decimal with every digit and no exponent. It grows by
/// at most two bytes more than the scale is from zero.
char* place_point(char* begin, char* end, int scale);

/// The shortest digits that give the value back, always with a point, so that it is read as a
/// fraction again; or NaN, Infinity or -Infinity.
char* print_float(char* out, float value);
char* print_any_double(char* out, double value);

/// Most doubles in tables were short decimals once. No two numbers of 15 digits give the same
/// double, so one that gives this value back is its shortest form.
inline char* print_float(char* out, double value) {
  const double size = std::abs(value);
  if (!(size < 1e7) || (size < 1e-4 && size != 0)) return print_any_double(out, value);
  const auto scaled = static_cast<int64_t>(size * 1e8 + 0.25);
  if (static_cast<double>(scaled) / 1e8 != size) return print_any_double(out, value);
  *out = '-';
  out = print_digits(out + (std::signbit(value) ? 1 : 0), scaled / kTenToTheEighth);
  const uint64_t fraction = eight_digits(static_cast<uint32_t>(scaled % kTenToTheEighth));
  *out = '.';
  store(out + 1, fraction + kEightZeros);
  return out + 9 - std::countl_zero(fraction | 1) / 8;
}

char* print_date(char* out, int64_t days);
char* print_time_of_day(char* out, int64_t ticks, arrow::TimeUnit::type unit);
char* print_timestamp(char* out, int64_t ticks, arrow::TimeUnit::type unit, bool zoned);
char* print_duration(char* out, int64_t ticks, arrow::TimeUnit::type unit);
char* print_uuid(char* out, const uint8_t* bytes);

}  // namespace decant
