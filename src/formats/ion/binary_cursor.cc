#include "formats/ion/binary_cursor.h"

#include <fmt/format.h>
#include <simdutf.h>

#include <bit>

#include "values/loose.h"

namespace decant::ion {
namespace {

constexpr int kNegativeInt = 3;
constexpr int kAnnotated = 14;

/// Up to 8 bytes.
uint64_t load_big_endian(const uint8_t* at, size_t size) {
  return size == 0 ? 0 : std::byteswap(load<uint64_t>(at)) >> (64 - 8 * size);
}

bool is_utf8(std::string_view text) {
  constexpr uint64_t kHighBits = 0x8080'8080'8080'8080;
  if (text.size() <= 32) {
    uint64_t bits = 0;
    for (size_t i = 0; i < text.size(); i += 8) {
      bits |= load<uint64_t>(text.data() + i) & low_bits(8 * (text.size() - i));
    }
    if ((bits & kHighBits) == 0) return true;
  }
  return simdutf::validate_utf8(text.data(), text.size());
}

[[noreturn]] void refuse_descriptor(uint8_t descriptor) {
  refuse(fmt::format("no value can start with the byte 0x{:02X} here", descriptor));
}

}  // namespace

void BinaryCursor::fail_past_end() {
  is_short_ = limit_ == end_;
  refuse(depth_ == 0 ? "the file is cut: it ends inside a value"
                     : "a value runs past the end of its container");
}

uint64_t BinaryCursor::read_long_unsigned(const uint8_t* end) {
  for (uint64_t value = 0; at_ < end;) {
    if (value >> 55 != 0) refuse("a length, an exponent or a symbol's number is too large");
    value = value << 7 | (*at_ & 0x7F);
    if (*at_++ >= 0x80) return value;
  }
  if (end == limit_) fail_past_end();
  refuse("a value ends in the middle of a number");
}

Number BinaryCursor::read_signed(const uint8_t* end) {
  if (at_ == end) refuse("a value ends in the middle of a number");
  Number number{.negative = (*at_ & 0x40) != 0, .magnitude = *at_ & 0x3FU};
  while (*at_++ < 0x80) {
    if (at_ == end) refuse("a value ends in the middle of a number");
    number.magnitude = number.magnitude << 7 | (*at_ & 0x7F);
    if (number.magnitude > Number::kLargestExponent) refuse("an exponent is beyond 2^32");
  }
  return number;
}

void BinaryCursor::read_number(const uint8_t* end, bool is_signed, Number& number) {
  const size_t size = end - at_;
  if (is_signed) number.negative = size > 0 && *at_ >= 0x80;
  if (size < 8 || (size == 8 && (is_signed || *at_ < 0x80))) [[likely]] {
    number.magnitude = load_big_endian(at_, size);
    if (is_signed && size > 0) number.magnitude &= low_bits(8 * size - 1);
    number.digits = {};
  } else {
    std::string magnitude(at_, end);
    if (is_signed) magnitude[0] &= 0x7F;
    digits_ = decimal_digits(magnitude);
    number.set_digits(digits_);
  }
  at_ = end;
}

void BinaryCursor::read_decimal(const uint8_t* end, Number& number) {
  number.scale = at_ == end ? 0 : -read_signed(end).coefficient();
  read_number(end, true, number);
}

void BinaryCursor::read_fraction(const uint8_t* end) {
  Timestamp& timestamp = value_.timestamp;
  Number fraction;
  read_decimal(end, fraction);
  if (fraction.is_zero() && fraction.scale <= 0) return;
  if (!fraction.negative || fraction.is_zero()) {
    if (fraction.scale > 0 && fraction.scale <= 9 && !fraction.is_long()) {
      timestamp.digits = static_cast<int>(fraction.scale);
      const __int128 nanos = __int128{fraction.magnitude} * timestamp.last_digit_nanos();
      timestamp.nanos = static_cast<int32_t>(nanos);
      if (nanos < kNanosPerSecond) return;
    } else {
      if (!fraction.is_long()) digits_ = std::to_string(fraction.magnitude);
      const int64_t zeros =
          std::min<int64_t>(fraction.scale - std::ssize(digits_), Timestamp::kMostDigits);
      if (zeros >= 0) {
        load_.add_text(zeros);
        return timestamp.set_fraction(digits_.insert(0, zeros, '0'));
      }
    }
  }
  refuse("a timestamp's fraction is not between 0 and 1");
}

void BinaryCursor::read_timestamp(const uint8_t* end) {
  using enum Timestamp::Precision;
  Timestamp& timestamp = value_.timestamp = {};
  const Number offset = read_signed(end);
  std::array<uint32_t, 6> parts{0, 1, 1};
  size_t count = 0;
  do {
    parts[count++] = std::min<uint64_t>(read_unsigned(end), UINT32_MAX);
  } while (at_ < end && count < parts.size());
  if (count == 4) refuse("a timestamp has an hour without a minute");
  constexpr std::array kPrecisions{kYear, kMonth, kDay, kMinute, kMinute, kSecond};
  timestamp.precision = kPrecisions[count - 1];
  timestamp.seconds =
      Timestamp::seconds_at({parts[0], parts[1], parts[2]}, parts[3], parts[4], parts[5]);
  if (count > 4 && !(offset.negative && offset.is_zero())) {
    if (offset.magnitude >= Timestamp::kMinutesPerDay)
      refuse("a timestamp's offset is a day or more");
    timestamp.offset = offset.coefficient();
  }
  if (!Timestamp::has_year_of(timestamp.local_seconds()))
    refuse("a timestamp's year is not from 1 to 9999");
  if (at_ < end) read_fraction(end);
}

void BinaryCursor::read_annotated(uint8_t descriptor) {
  if (descriptor == static_cast<uint8_t>(kMagic[0]) && depth_ == 0 && value_.annotations.empty()) {
    size_ = kMagic.size() - 1;
    const uint8_t* const end = content_end();
    if (at_[2] != static_cast<uint8_t>(kMagic[3])) refuse_descriptor(descriptor);
    digits_ = fmt::format("$ion_{}_{}", at_[0], at_[1]);
    value_ = {.type = Type::kSymbol, .is_bare = true, .text = digits_};
    at_ = end;
    return;
  }
  if (size_ < 3 || !value_.annotations.empty()) refuse_descriptor(descriptor);
  const uint8_t* const end = content_end();
  const uint64_t size = read_unsigned(end);
  if (size == 0 || size >= static_cast<uint64_t>(end - at_)) {
    refuse("an annotated value lacks its annotations or its value");
  }
  for (const uint8_t* const last = at_ + size; at_ < last;) {
    value_.annotate(load_.spelled(symbols_[read_unsigned(last)]));
  }
  if (is_padding()) refuse("padding has annotations");
  read_plain();
  if (at_ > end || static_cast<uint64_t>(end - at_) != (value_.has_content() ? size_ : 0)) {
    refuse("an annotated value is not as long as it says");
  }
}

void BinaryCursor::read_plain() {
  const uint8_t descriptor = *at_++;
  const int code = descriptor >> 4;
  read_size(descriptor);
  if (code == kAnnotated) return read_annotated(descriptor);
  if (code > kAnnotated) refuse_descriptor(descriptor);
  value_.type = code == kNegativeInt ? Type::kInt : static_cast<Type>(code);
  value_.is_null = (descriptor & 15) == kNullSize;
  if (value_.is_null || value_.type >= Type::kList) return;

  const uint8_t* const end = content_end();
  switch (value_.type) {
    case Type::kBool:
      if ((descriptor & 15) > 1) refuse_descriptor(descriptor);
      value_.truth = (descriptor & 1) != 0;
      break;
    case Type::kInt:
      value_.number.negative = code == kNegativeInt;
      value_.number.scale = 0;
      read_number(end, false, value_.number);
      if (code == kNegativeInt && value_.number.is_zero()) refuse("an integer is a negative zero");
      break;
    case Type::kFloat: {
      if ((descriptor & 3) != 0 || size_ > 8) refuse_descriptor(descriptor);
      const uint64_t bits = load_big_endian(at_, size_);
      value_.real = size_ == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                               : std::bit_cast<double>(bits);
      break;
    }
    case Type::kDecimal: read_decimal(end, value_.number); break;
    case Type::kTimestamp: read_timestamp(end); break;
    case Type::kSymbol: {
      read_number(end, false, value_.number);
      const Symbol symbol =
          load_.spelled(symbols_[value_.number.is_long() ? UINT64_MAX : value_.number.magnitude]);
      value_.text = symbol.text;
      value_.is_unknown = symbol.is_unknown;
      value_.is_bare = false;
      break;
    }
    default:
      value_.text = {reinterpret_cast<const char*>(at_), size_};
      if (value_.type == Type::kString && checks_strings_ && !is_utf8(value_.text)) {
        refuse("a string is not UTF-8");
      }
  }
  at_ = end;
}

}  // namespace decant::ion
