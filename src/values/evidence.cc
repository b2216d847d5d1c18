#include "values/evidence.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "values/moment.h"

namespace decant {
namespace {

constexpr int kDecimalDigits = 38;

constexpr std::array<std::string_view, 14> kNullWords{"NA",   "N/A",  "n/a",  "na",   "#N/A",
                                                      "null", "NULL", "Null", "None", "NONE",
                                                      "none", "\\N",  "-",    "?"};

Evidence::Verdict text_verdict(std::string notice = {}) {
  return {.type = arrow::utf8(), .notice = std::move(notice)};
}

/// 1/31/24, 31-Jan-24 and 31.01.24, with or without a time, as they would be in this century.
std::optional<std::string> with_century(std::string_view text) {
  const std::string_view date = text.substr(0, text.find(' '));
  if (date.size() < 6 || !is_digit(date[0])) return std::nullopt;
  const char separator = date[date.size() - 3];
  // Versions and codes have such forms too.
  const bool is_date = separator == '/' || (separator == '.' && date.size() == 8) ||
                       (separator == '-' && !is_digit(date[date.size() - 4]));
  return is_date ? std::optional(std::string(text).insert(date.size() - 2, "20")) : std::nullopt;
}

}  // namespace

void Evidence::Numbers::note(const Number& number, bool known_to_fit_double) {
  traits |= number.form;
  if ((number.form & Number::kSpecial) != 0) return;
  traits |= number.is_negative_zero() ? kFinite | kNegativeZero : kFinite;
  if (number.digits > 0) integer_digits = std::max(integer_digits, number.digits - number.scale());
  scale = std::max(scale, number.scale());

  if (number.is_integer() && !number.fits_int64()) traits |= kBeyondInt64 | kBeyondDouble;
  const bool is_short = number.digits <= 15 && number.exponent == 0 && number.scale() < 300;
  if (!known_to_fit_double && !is_short && !has(kBeyondDouble) &&
      !to_float<double>(number, Fit::kExact)) {
    traits |= kBeyondDouble;
  }
}

std::shared_ptr<arrow::DataType> Evidence::Numbers::type(bool json) const {
  // In a CSV column with no point anywhere, 2310009E13 is likelier a code, and "inf" a word.
  if (!json && (!has(kFinite) || (has(Number::kExponent) && !has(Number::kPoint)))) return nullptr;
  if (!has(Number::kPoint | Number::kExponent | Number::kSpecial | kNegativeZero | kBeyondInt64)) {
    return arrow::int64();
  }
  if (!has(kBeyondDouble)) return arrow::float64();
  if (has(Number::kSpecial) || integer_digits + scale > kDecimalDigits) return nullptr;
  return arrow::decimal128(kDecimalDigits, scale);
}

void Evidence::start(const TextRules& rules) {
  if (rules.syntax == Syntax::kJsonString) possible_ &= kMoments;

  if (rules.decimal) {
    flags_ |= kDecimalNamed;
    possible_ &= ~reading_of(other_mark(*rules.decimal));
  }
}

uint8_t Evidence::read_as_numbers(std::string_view text, const TextRules& rules) {
  uint8_t fits = 0;
  std::string storage;
  for (const char point : {'.', ','}) {
    // Without semicolons or an option, the comma reading is followed only to offer --decimal.
    const bool may_group = point == '.' || rules.semicolons || rules.decimal;
    if (!allows(reading_of(point)) || (!may_group && text.contains('.'))) continue;
    if (!may_group && text.contains(',')) flags_ |= kCommaWithoutSemicolons;
    const auto respelled = respell_number(text, point, storage);
    const auto number = respelled ? scan_number(respelled->text) : std::nullopt;
    if (!number || (number->form & Number::kPadded) != 0) continue;
    Numbers& numbers = numbers_[point == '.' ? 0 : 1];
    numbers.note(*number, false);
    if (respelled->was_grouped) numbers.traits |= Numbers::kGrouped;
    fits |= reading_of(point);
  }
  return fits;
}

uint8_t Evidence::read_as_moments(std::string_view text, const TextRules& rules) {
  uint8_t fits = 0;
  for (const Reading reading : {kDayFirst, kMonthFirst}) {
    if (!allows(reading)) continue;
    const auto moment = scan_moment(
        text, rules, reading == kDayFirst ? DateOrder::kDayFirst : DateOrder::kMonthFirst);
    if (!moment || (moment->traits & (Moment::kLongYear | Moment::kBelowNanos)) != 0) continue;
    moments_ |= moment->traits;
    if ((moment->traits & Moment::kOrderMatters) == 0) return kMoments;
    fits |= reading;
  }
  return fits;
}

void Evidence::observe(std::string_view text, const TextRules& rules) {
  if (is_text()) return;
  if (rules.syntax == Syntax::kJsonLiteral) {
    observe_json_literal(text);
    return;
  }
  const bool delimited = rules.syntax == Syntax::kDelimited;
  if (delimited) text = trim(text);
  if (delimited && text.empty()) return;
  start(rules);

  uint8_t fits = read_as_numbers(text, rules) | read_as_moments(text, rules);
  if (allows(kBool) && scan_bool(text, rules.syntax).has_value()) fits |= kBool;
  if (fits == 0 && delimited && allows(kMoments) && rules.date_format.empty()) {
    if (const auto whole = with_century(text)) fits = read_as_moments(*whole, rules);
    if (fits != 0) flags_ |= kShortYear;
  }
  if (fits == 0 && delimited) {
    if (const auto* word = std::ranges::find(kNullWords, text); word != kNullWords.end()) {
      flags_ |= kNullWord;
      null_words_ |= 1U << (word - kNullWords.begin());
      return;
    }
  }
  flags_ |= kValue;
  possible_ &= fits;
}

bool Evidence::observe_json_literal(std::string_view text) {
  if (const auto number = scan_number(text)) {
    if (!number->is_json()) return false;
    numbers_[0].note(*number, false);
    possible_ &= kPointNumber;
  } else {
    if (!scan_bool(text, Syntax::kJsonLiteral).has_value()) return false;
    possible_ &= kBool;
  }
  flags_ |= kValue | kJson;
  return true;
}

void Evidence::observe(const Cells& cells, const TextRules& rules) {
  for (size_t first = 0; first < cells.count && !is_text();) {
    // The vector kernels can help once the first value has said which of them applies.
    const size_t size = std::min(has(kValue) ? ParsedCells::kMost : 1, cells.count - first);
    observe_run(cells.slice(first, size), rules);
    first += size;
  }
}

void Evidence::observe_run(const Cells& cells, const TextRules& rules) {
  const auto observe_each = [&](size_t first, uint64_t which) {
    for_each_bit(which, [&](size_t i) {
      if (!cells.is_null(first + i)) observe(cells[first + i], rules);
    });
  };
  const auto observe_rest = [&](const ParsedCells& done) {
    // In JSON the empty string is a value, which the kernels cannot tell from a null.
    const bool empty_counts = rules.syntax == Syntax::kJsonString;
    for (size_t i = 0; i < cells.count; i += 64) {
      observe_each(
          i, empty_counts ? ~done.parsed[i / 64] & low_bits(cells.count - i) : done.other[i / 64]);
    }
  };

  if (!allows(kAll & ~kNumbers) && !numbers_[0].has(Number::kPoint) &&
      !numbers_[1].has(Number::kPoint)) {
    std::array<int64_t, ParsedCells::kMost + kSlack> unused;
    const ShortNumbers numbers =
        parse_short_integers(cells, largest_short_integer(), unused.data());
    note(numbers);
    observe_rest(numbers);
  } else if (!allows(kAll & ~kNumbers)) {
    const char point = allows(kPointNumber) ? '.' : ',';
    std::array<double, ParsedCells::kMost + kSlack> unused;
    const ShortNumbers numbers =
        parse_short_doubles(cells, is_sure_of(point) ? point : '0', unused.data());
    note(numbers);
    observe_rest(numbers);
  } else if (!allows(kAll & ~kMoments) && rules.date_format.empty()) {
    const MomentForm form = (moments_ & Moment::kTime) == 0    ? MomentForm::kDate
                            : (moments_ & Moment::kZoned) != 0 ? MomentForm::kZoned
                                                               : MomentForm::kZoneless;
    std::array<int64_t, ParsedCells::kMost + kSlack> unused;
    const PlainMoments moments = parse_plain_moments(cells, form, unused.data());
    note_moments(moments.traits);
    observe_rest(moments);
  } else {
    for (size_t i = 0; i < cells.count; i += 64) observe_each(i, low_bits(cells.count - i));
  }
}

void Evidence::note(const ShortNumbers& numbers) {
  if (numbers.integer_digits < 0) return;
  for (Numbers& reading : numbers_) {
    reading.traits |= Numbers::kFinite;
    if (numbers.scale > 0) reading.traits |= Number::kPoint;
    reading.integer_digits = std::max(reading.integer_digits, numbers.integer_digits);
    reading.scale = std::max(reading.scale, numbers.scale);
  }
}

void Evidence::note(const Number& number, bool known_to_fit_double) {
  if (allows(kPointNumber)) numbers_[0].note(number, known_to_fit_double);
  if (allows(kCommaNumber)) numbers_[1].note(number, known_to_fit_double);
}

bool Evidence::merge(const Evidence& other) {
  const auto facts = [this] {
    if (is_text()) return std::array<int, 5>{};
    return std::array<int, 5>{possible_, flags_, moments_,
                              allows(kPointNumber) ? numbers_[0].traits : 0,
                              allows(kCommaNumber) ? numbers_[1].traits : 0};
  };
  const auto before = facts();
  possible_ &= other.possible_;
  flags_ |= other.flags_;
  moments_ |= other.moments_;
  null_words_ |= other.null_words_;
  for (size_t i = 0; i < numbers_.size(); ++i) {
    Numbers& numbers = numbers_[i];
    numbers.traits |= other.numbers_[i].traits;
    numbers.integer_digits = std::max(numbers.integer_digits, other.numbers_[i].integer_digits);
    numbers.scale = std::max(numbers.scale, other.numbers_[i].scale);
  }
  return facts() != before;
}

Evidence::Verdict Evidence::number_verdict() const {
  const char point = allows(kPointNumber) ? '.' : ',';
  const Numbers& numbers = numbers_[point == '.' ? 0 : 1];
  const bool grouped = numbers.has(Numbers::kGrouped);
  const bool has_mark = numbers.has(Number::kPoint);

  const bool two_readings = !is_sure_of(point) && (grouped || has_mark);
  const bool could_be_lists =
      (grouped && !has_mark) || (point == ',' && has(kCommaWithoutSemicolons));
  if (two_readings || (could_be_lists && !has(kDecimalNamed))) {
    return text_verdict("it may hold numbers; --decimal names their decimal mark");
  }
  auto type = numbers.type(has(kJson));
  if (!type) return text_verdict();
  if (!has_mark && !grouped) return {.type = std::move(type)};
  return {.type = std::move(type), .spelling = {.point = point, .grouped = grouped}};
}

Evidence::Verdict Evidence::moment_verdict(bool keep_offsets) const {
  const auto all = [this](uint16_t traits) { return (moments_ & traits) == traits; };
  if (has(kShortYear)) {
    return text_verdict(
        "it may hold dates whose years have two digits; --date-format reads them, such as "
        "%m/%d/%y");
  }
  if (allows(kDayFirst) && allows(kMonthFirst) && all(Moment::kOrderMatters)) {
    return text_verdict(
        "its dates could have the day or the month first; --date-format says which, "
        "such as %d/%m/%Y");
  }
  if (all(Moment::kZoned | Moment::kZoneless) || all(Moment::kNanos | Moment::kBeyondNanos) ||
      (keep_offsets && all(Moment::kOffset))) {
    return text_verdict();
  }
  const auto unit = all(Moment::kNanos) ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO;
  const DateOrder order = !all(Moment::kOrderMatters) ? DateOrder::kUnknown
                          : allows(kDayFirst)         ? DateOrder::kDayFirst
                                                      : DateOrder::kMonthFirst;
  const bool is_date = !all(Moment::kTime) && !all(Moment::kZoned);
  return {
      .type = is_date ? arrow::date32() : arrow::timestamp(unit, all(Moment::kZoned) ? "UTC" : ""),
      .spelling = {.order = order}};
}

Evidence::Verdict Evidence::verdict(bool keep_offsets) const {
  if (!has(kValue) || is_text()) return text_verdict();
  Verdict verdict = allows(kBool)      ? Verdict{.type = arrow::boolean()}
                    : allows(kMoments) ? moment_verdict(keep_offsets)
                                       : number_verdict();
  if (!has(kNullWord) || verdict.type->id() == arrow::Type::STRING) return verdict;

  std::vector<std::string> options;
  for_each_bit(null_words_,
               [&](size_t i) { options.push_back("--null " + in_quotes(kNullWords[i])); });
  return text_verdict(fmt::format("with {} it would be typed", join(options, " ")));
}

}  // namespace decant
