#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace decant {

/// What kind of text a value is written in.
enum class Syntax : uint8_t {
  kDelimited,    ///< A cell: it may be anything, with spaces around it.
  kJsonString,   ///< Text, or an ISO date or time.
  kJsonLiteral,  ///< A number or a bool in JSON's grammar.
};

using Names = std::set<std::string, std::less<>>;

/// What the file and the options say about how to read its values.
struct TextRules {
  Syntax syntax = Syntax::kDelimited;
  bool semicolons = false;  ///< A semicolon delimiter suggests that commas may be decimal marks.
  std::optional<char> decimal;
  std::string date_format;
  /// Where to note the keys that an Avro schema lacks, by their paths. Without it they are refused.
  Names* dropped_keys = nullptr;

  [[nodiscard]] TextRules with(Syntax other) const {
    TextRules rules = *this;
    rules.syntax = other;
    return rules;
  }
};

enum class Fit : uint8_t {
  kExact,    ///< A value that the type would change does not fit.
  kRounded,  ///< `--cast`: rounding is allowed, overflow is not.
};

enum class DateOrder : uint8_t { kUnknown, kDayFirst, kMonthFirst };

/// How a column writes its numbers and dates. What is unknown, each value must make plain itself.
struct Spelling {
  std::optional<char> point;
  bool grouped = false;  ///< Thousands may be set apart by the other one of '.' and ','.
  DateOrder order = DateOrder::kUnknown;

  bool operator==(const Spelling&) const = default;
};

}  // namespace decant
