#include "formats/ion/binary_emitter.h"

#include <bit>
#include <ranges>
#include <vector>
#include "decant/error.h"
#include "formats/ion/load.h"
#include "formats/ion/symbols.h"

namespace decant::ion {
namespace {

/// Big-endian, without zeros in front.
std::string magnitude_of_digits(std::string_view digits) {
  constexpr size_t kMostDigits = 19'728;  // What the reader's limit of 8,192 bytes holds.
  if (digits.size() > kMostDigits) refuse("a number has more than 19,728 digits");
  std::vector<uint32_t> words;
  while (!digits.empty()) {
    uint64_t carry = 0;
    uint64_t factor = 1;
    for (; !digits.empty() && factor < kNanosPerSecond; factor *= 10, digits.remove_prefix(1)) {
      carry = 10 * carry + (digits[0] - '0');
    }
    for (uint32_t& word : words) {
      carry += word * factor;
      word = static_cast<uint32_t>(carry);
      carry >>= 32;
    }
    if (carry != 0) words.push_back(carry);
  }
  std::string bytes(4 * words.size(), '\0');
  for (size_t i = 0; i < words.size(); ++i) {
    store(&bytes[4 * i], std::byteswap(words[words.size() - 1 - i]));
  }
  return bytes.erase(0, bytes.find_first_not_of('\0'));
}

size_t groups_of_seven(int bits) { return std::max((bits + 6) / 7, 1); }

void write_groups(char* out, size_t count, uint64_t value) {
  for (size_t i = count; i-- > 0; value >>= 7) out[i] = static_cast<char>(value & 0x7F);
  out[count - 1] |= '\x80';
}

}  // namespace

BinaryEmitter::BinaryEmitter(Bytes& out) : out_(out) {
  for (const std::string_view text : kSystemSymbols) id_of({.text = text});
}

uint64_t BinaryEmitter::id_of(Symbol symbol) {
  if (symbol.is_unknown) return 0;
  if (const auto found = ids_.find(symbol.text); found != ids_.end()) return found->second;
  const std::string_view text = symbols_.emplace_back(symbol.text);
  return ids_[text] = symbols_.size();
}

void BinaryEmitter::keep_symbols(size_t count) {
  for (; symbols_.size() > count; symbols_.pop_back()) ids_.erase(symbols_.back());
}

void BinaryEmitter::symbol_table() {
  size_t weight = 0;
  for (const std::string& text : symbols_) weight += weight_of_symbol(text);
  if (std::ssize(symbols_) > kMostTableValues || weight > kLongestRecord) {
    throw Error("the keys and symbols of a few rows are over a million, or take over 256 MB",
                "Ion's text needs no table of them");
  }
  const size_t annotated = begin_annotated({{{.text = kSymbolTable}}});
  const size_t table = begin(Type::kStruct);
  name({.text = "symbols"});
  const size_t list = begin(Type::kList);
  for (const std::string& text : symbols_ | std::views::drop(kSystemSymbols.size())) {
    bytes(Type::kString, text);
  }
  end(Type::kList, list);
  end(Type::kStruct, table);
  end_annotated(annotated);
}

void BinaryEmitter::put_unsigned(uint64_t value) {
  const size_t count = groups_of_seven(std::bit_width(value));
  write_groups(out_.extend(count), count, value);
}

void BinaryEmitter::put_signed(bool negative, uint64_t magnitude) {
  const size_t count = groups_of_seven(std::bit_width(magnitude) + 1);
  char* const at = out_.extend(count);
  write_groups(at, count, magnitude);
  if (negative) *at |= 0x40;
}

void BinaryEmitter::put_header_before(int code, size_t mark) {
  const size_t size = out_.size() - mark;
  out_[mark - 1] = static_cast<char>(code << 4 | std::min<size_t>(size, kLongSize));
  if (size < kLongSize) return;
  const size_t count = groups_of_seven(std::bit_width(size));
  out_.extend(count);
  std::memmove(&out_[mark + count], &out_[mark], size);
  write_groups(&out_[mark], count, size);
}

void BinaryEmitter::put_magnitude(const Number& number, bool is_signed) {
  if (number.is_zero() && !(is_signed && number.negative)) return;
  const size_t start = out_.size();
  if (number.is_long()) {
    const std::string bytes = magnitude_of_digits(number.digits);
    if (is_signed && (bytes.empty() || (bytes[0] & 0x80) != 0)) out_.push(0);
    out_.append_text(bytes);
  } else {
    size_t size = (std::bit_width(number.magnitude) + (is_signed ? 8 : 7)) / 8;
    for (; size > 8; --size) out_.push(0);
    store(out_.extend(size), std::byteswap(number.magnitude << (64 - 8 * size)));
  }
  if (is_signed && number.negative) out_[start] |= '\x80';
}

void BinaryEmitter::integer(const Number& value) {
  const size_t mark = begin(Type::kInt);
  put_magnitude(value, false);
  put_header_before(static_cast<int>(Type::kInt) + (value.negative ? 1 : 0), mark);
}

void BinaryEmitter::real(double value) {
  const auto narrow = static_cast<float>(value);
  const bool is_narrow = std::bit_cast<uint64_t>(double{narrow}) == std::bit_cast<uint64_t>(value);
  put_descriptor(static_cast<int>(Type::kFloat), is_narrow ? 4 : 8);
  if (is_narrow) return store(out_.extend(4), std::byteswap(std::bit_cast<uint32_t>(narrow)));
  store(out_.extend(8), std::byteswap(std::bit_cast<uint64_t>(value)));
}

void BinaryEmitter::decimal(const Number& value) {
  const size_t mark = begin(Type::kDecimal);
  put_signed(value.scale > 0, std::abs(value.scale));
  put_magnitude(value, true);
  end(Type::kDecimal, mark);
}

void BinaryEmitter::timestamp(const Timestamp& value) {
  using enum Timestamp::Precision;
  const size_t mark = begin(Type::kTimestamp);
  put_signed(value.offset.value_or(-1) < 0, std::abs(value.offset.value_or(0)));
  const CivilDate date = civil_date(floor_divide(value.seconds, kSecondsPerDay));
  const int64_t in_day = floor_remainder(value.seconds, kSecondsPerDay);
  const std::array<int64_t, 6> parts{date.year,     date.month,       date.day,
                                     in_day / 3600, in_day / 60 % 60, in_day % 60};
  const int count = static_cast<int>(value.precision) + (value.precision >= kMinute ? 2 : 1);
  for (int i = 0; i < count; ++i) put_unsigned(parts[i]);
  if (value.digits > 0) {
    put_signed(true, value.digits);
    Number fraction{.digits = value.long_fraction};
    if (!fraction.is_long()) fraction.magnitude = value.nanos / value.last_digit_nanos();
    put_magnitude(fraction, true);
  }
  end(Type::kTimestamp, mark);
}

void BinaryEmitter::symbol(Symbol value) {
  const size_t mark = begin(Type::kSymbol);
  put_magnitude({.magnitude = id_of(value)}, false);
  end(Type::kSymbol, mark);
}

void BinaryEmitter::bytes(Type type, std::string_view value) {
  put_descriptor(static_cast<int>(type), std::min<size_t>(value.size(), kLongSize));
  if (value.size() >= kLongSize) put_unsigned(value.size());
  out_.append_text(value);
}

size_t BinaryEmitter::begin_annotated(std::span<const Symbol> annotations) {
  const size_t mark = begin(Type::kNull);
  size_t size = 0;
  for (const Symbol& annotation : annotations)
    size += groups_of_seven(std::bit_width(id_of(annotation)));
  put_unsigned(size);
  for (const Symbol& annotation : annotations) name(annotation);
  return mark;
}

}  // namespace decant::ion
