#pragma once

#include <arrow/type_fwd.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "values/cells.h"
#include "values/number.h"
#include "values/plain_moments.h"
#include "values/rules.h"
#include "values/short_numbers.h"

namespace decant {

/// What the values seen so far say about a column's type. Seeing a value only ever rules readings
/// out and sets flags, so evidence gathered from parts in any order merges to the same verdict.
class Evidence {
 public:
  struct Verdict {
    std::shared_ptr<arrow::DataType> type;
    Spelling spelling;
    std::string notice;  ///< Why the column is text, where an option could give it a type.
  };

  /// For a column that is text whatever it holds.
  static Evidence of_text() {
    Evidence evidence;
    evidence.possible_ = 0;
    return evidence;
  }

  /// Not for nulls.
  void observe(std::string_view text, const TextRules& rules);
  void observe(const Cells& cells, const TextRules& rules);
  /// False if `text` is neither a number nor a bool of JSON.
  bool observe_json_literal(std::string_view text);

  // For parsers, which have scanned the value already and know that earlier ones fit its type.

  /// Whether only this decimal mark is still possible. Until then, a value that has one must go
  /// through `observe`, which tries both.
  [[nodiscard]] bool is_sure_of(char point) const { return !allows(reading_of(other_mark(point))); }
  /// Larger integers must go through the scalar `note`, to learn whether a double holds them.
  [[nodiscard]] int64_t largest_short_integer() const {
    return numbers_[0].has(Numbers::kBeyondDouble) ? INT64_MAX : int64_t{1} << 53;
  }
  void note(const ShortNumbers& numbers);
  void note(const Number& number, bool known_to_fit_double);
  void note_moments(uint16_t traits) { moments_ |= traits; }

  /// Returns whether `other` told anything new, besides longer numbers.
  bool merge(const Evidence& other);

  [[nodiscard]] bool is_empty() const { return flags_ == 0; }
  /// True once no later value can change the verdict from text.
  [[nodiscard]] bool is_text() const { return possible_ == 0; }
  /// With `keep_offsets`, times that are not in UTC stay text.
  [[nodiscard]] Verdict verdict(bool keep_offsets) const;

 private:
  enum Reading : uint8_t {
    kPointNumber = 1,
    kCommaNumber = 2,
    kBool = 4,
    kDayFirst = 8,
    kMonthFirst = 16,
    kNumbers = kPointNumber | kCommaNumber,
    kMoments = kDayFirst | kMonthFirst,
    kAll = kNumbers | kBool | kMoments,
  };
  enum Flag : uint8_t {
    kValue = 1,
    kNullWord = 2,
    kCommaWithoutSemicolons = 4,
    kDecimalNamed = 8,
    kJson = 16,
    kShortYear = 32,
  };

  /// The numbers under one decimal mark.
  struct Numbers {
    enum Trait : uint16_t {
      // The low bits are Number::Form.
      kFinite = 32,
      kNegativeZero = 64,
      kBeyondInt64 = 128,
      kBeyondDouble = 256,
      kGrouped = 512,
    };
    uint16_t traits = 0;
    int integer_digits = 0;
    int scale = 0;

    void note(const Number& number, bool known_to_fit_double);
    [[nodiscard]] bool has(uint16_t any) const { return (traits & any) != 0; }
    [[nodiscard]] std::shared_ptr<arrow::DataType> type(bool json) const;
  };

  static Reading reading_of(char point) { return point == '.' ? kPointNumber : kCommaNumber; }
  static char other_mark(char point) { return point == '.' ? ',' : '.'; }
  [[nodiscard]] bool allows(uint8_t readings) const { return (possible_ & readings) != 0; }
  [[nodiscard]] bool has(Flag flag) const { return (flags_ & flag) != 0; }

  void start(const TextRules& rules);
  uint8_t read_as_numbers(std::string_view text, const TextRules& rules);
  uint8_t read_as_moments(std::string_view text, const TextRules& rules);
  void observe_run(const Cells& cells, const TextRules& rules);
  [[nodiscard]] Verdict number_verdict() const;
  [[nodiscard]] Verdict moment_verdict(bool keep_offsets) const;

  uint8_t possible_ = kAll;
  uint8_t flags_ = 0;
  uint16_t moments_ = 0;
  uint16_t null_words_ = 0;
  std::array<Numbers, 2> numbers_;  // With '.', and with ','.
};

}  // namespace decant
