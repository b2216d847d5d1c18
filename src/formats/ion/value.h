#pragma once

// Ion's data model, as the cursors give it and the emitters take it.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "values/calendar.h"

namespace decant::ion {

constexpr std::string_view kMagic{"\xE0\x01\x00\xEA", 4};
constexpr std::string_view kVersionMarker = "$ion_1_0";
constexpr std::string_view kSymbolTable = "$ion_symbol_table";
/// Symbols 1 to 9.
constexpr std::array<std::string_view, 9> kSystemSymbols{
    "$ion",    kVersionMarker, kSymbolTable,
    "name",    "version",      "imports",
    "symbols", "max_id",       "$ion_shared_symbol_table"};

/// The numbers are the binary encoding's. It has 3 for a negative integer.
enum class Type : uint8_t {
  kNull,
  kBool,
  kInt,
  kFloat = 4,
  kDecimal,
  kTimestamp,
  kSymbol,
  kString,
  kClob,
  kBlob,
  kList,
  kSexp,
  kStruct,
};
constexpr std::array<std::string_view, 14> kTypeNames{
    "null",   "bool",   "int",  "int",  "float", "decimal", "timestamp",
    "symbol", "string", "clob", "blob", "list",  "sexp",    "struct"};

struct Symbol {
  std::string_view text;
  bool is_unknown = false;
};
constexpr Symbol kUnknownSymbol{.text = "$0", .is_unknown = true};

/// An integer or a decimal. The cursors give `digits` only where int64 does not hold them.
struct Number {
  static constexpr int64_t kLargestExponent = int64_t{1} << 32;

  static Number of(int64_t coefficient, int64_t scale = 0) {
    const auto bits = static_cast<uint64_t>(coefficient);
    return {
        .negative = coefficient < 0, .magnitude = coefficient < 0 ? -bits : bits, .scale = scale};
  }
  [[nodiscard]] bool is_long() const { return !digits.empty(); }
  [[nodiscard]] bool is_zero() const { return magnitude == 0 && !is_long(); }
  [[nodiscard]] int64_t coefficient() const {
    return static_cast<int64_t>(negative ? -magnitude : magnitude);
  }
  /// Takes digits that have no zeros in front, once the sign is set.
  void set_digits(std::string_view all);

  bool negative = false;
  uint64_t magnitude = 0;
  std::string_view digits;
  int64_t scale = 0;
};

struct Timestamp {
  enum class Precision : uint8_t { kYear, kMonth, kDay, kMinute, kSecond };
  static constexpr int kMostDigits = 1000;
  static constexpr int kMinutesPerDay = 24 * 60;

  /// Ion has the years 1 to 9999.
  static bool has_year_of(int64_t seconds) {
    return seconds >= days_since_1970({1, 1, 1}) * kSecondsPerDay &&
           seconds < days_since_1970({10'000, 1, 1}) * kSecondsPerDay;
  }
  /// Throws if there is no such day or time.
  static int64_t seconds_at(CivilDate date, uint64_t hour, uint64_t minute, uint64_t second);
  [[nodiscard]] int64_t local_seconds() const { return seconds + int64_t{60} * offset.value_or(0); }
  /// One unit of the fraction's last digit, in nanoseconds.
  [[nodiscard]] int32_t last_digit_nanos() const {
    static constexpr std::array kNanos{1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000,
                                       10'000,        1000,        100,        10,        1};
    return kNanos[digits];
  }
  /// Takes all the digits after the point.
  void set_fraction(std::string_view all);

  int64_t seconds = 0;  ///< Since 1970, in UTC.
  int32_t nanos = 0;
  int digits = 0;
  std::string_view long_fraction;  ///< In place of `nanos`, where there are more than 9 digits.
  std::optional<int> offset;       ///< In minutes.
  Precision precision = Precision::kSecond;
};

/// A scalar, or the start of a container. Its views are good until the cursor reads on.
struct Value {
  [[nodiscard]] bool is(Type wanted) const { return type == wanted && !is_null; }
  [[nodiscard]] bool has_content() const { return type >= Type::kList && !is_null; }
  [[nodiscard]] Symbol symbol() const { return {.text = text, .is_unknown = is_unknown}; }
  void annotate(Symbol annotation);

  Type type = Type::kNull;
  bool is_null = false;
  bool truth = false;
  bool is_unknown = false;
  bool is_bare = false;  ///< A symbol that is written as a version marker is.
  double real = 0;
  std::string_view text;  ///< Of a string or a symbol, or a lob's bytes.
  Number number;
  Timestamp timestamp;
  std::vector<Symbol> annotations;
};

[[noreturn]] void refuse(std::string_view reason);

/// Counts a container for as long as a cursor is inside it.
class Nesting {
 public:
  explicit Nesting(int& depth) : depth_(depth) {
    if (++depth > 1000) refuse("the values nest deeper than 1,000 levels");
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  int& depth_;
};

}  // namespace decant::ion
