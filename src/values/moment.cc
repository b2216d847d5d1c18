#include "values/moment.h"

#include <array>
#include <ctime>
#include <string>

#include "core/strings.h"
#include "values/number.h"

namespace decant {
namespace {

/// Takes tokens from the front of a text.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] char peek() const { return done() ? '\0' : rest_[0]; }

  bool take(char c) { return take(std::string_view(&c, 1)); }
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  bool take_one_of(std::string_view characters) {
    return characters.contains(peek()) && take(peek());
  }

  template <class Integer>
  bool digits(size_t fewest, size_t most, Integer& value) {
    size_t count = 0;
    for (value = 0; count < std::min(most, rest_.size()) && is_digit(rest_[count]); ++count) {
      value = value * 10 + (rest_[count] - '0');
    }
    if (count < fewest) return false;
    rest_.remove_prefix(count);
    return true;
  }

  /// An English month's name or its first three letters.
  bool month_name(uint32_t& month) {
    static constexpr std::array<std::string_view, 12> kNames{
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    size_t size = 0;
    while (size < rest_.size() && static_cast<unsigned>((rest_[size] | 0x20) - 'a') < 26) ++size;
    const std::string_view word = rest_.substr(0, size);
    for (month = 1; month <= kNames.size(); ++month) {
      const std::string_view name = kNames[month - 1];
      if (equals_ignoring_case(word, name) || equals_ignoring_case(word, name.substr(0, 3))) {
        return take(word);
      }
    }
    return false;
  }

 private:
  std::string_view rest_;
};

bool take_fraction(Scanner& in, Moment& moment) {
  if (!in.take('.')) return true;
  if (!is_digit(in.peek())) return false;
  for (uint32_t weight = 100'000'000, digit = 0; in.digits(1, 1, digit); weight /= 10) {
    moment.nanos += digit * weight;
    if (weight == 0 && digit != 0) moment.traits |= Moment::kBelowNanos;
  }
  if (moment.nanos % 1000 != 0) moment.traits |= Moment::kNanos;
  return true;
}

/// Outside ISO the hour may have one digit, and AM or PM may follow.
bool take_time(Scanner& in, bool iso, Moment& moment) {
  int64_t hour = 0;
  int64_t minute = 0;
  int64_t second = 0;
  if (!in.digits(iso ? 2 : 1, 2, hour) || !in.take(':') || !in.digits(2, 2, minute)) return false;
  if (in.take(':') && !(in.digits(2, 2, second) && take_fraction(in, moment))) return false;
  if (!iso && hour >= 1 && hour <= 12) {
    if (in.take(" AM") || in.take(" am")) {
      hour %= 12;
    } else if (in.take(" PM") || in.take(" pm")) {
      hour = hour % 12 + 12;
    }
  }
  moment.seconds += hour * 3600 + minute * 60 + second;
  moment.traits |= Moment::kTime;
  return hour < 24 && minute < 60 && second < 60;
}

void set_zone(int64_t offset_seconds, Moment& moment) {
  moment.seconds -= offset_seconds;
  moment.traits |= offset_seconds == 0 ? Moment::kZoned : Moment::kZoned | Moment::kOffset;
}

bool take_zone(Scanner& in, Moment& moment) {
  if (in.take_one_of("Zz") || in.take(" UTC")) {
    set_zone(0, moment);
    return true;
  }
  in.take(' ');
  const int64_t sign = in.peek() == '-' ? -1 : 1;
  int64_t hours = 0;
  int64_t minutes = 0;
  if (!in.take_one_of("+-") || !in.digits(2, 2, hours)) return false;
  if ((in.take(':') || !in.done()) && !in.digits(2, 2, minutes)) return false;
  set_zone(sign * (hours * 3600 + minutes * 60), moment);
  return hours < 24 && minutes < 60;
}

std::optional<Moment> completed(CivilDate date, Moment moment) {
  if (!is_valid(date)) return std::nullopt;
  const Int128 seconds = Int128{days_since_1970(date)} * kSecondsPerDay + moment.seconds;
  moment.seconds = static_cast<int64_t>(seconds);
  if (moment.seconds != seconds) return std::nullopt;
  if ((moment.traits & Moment::kZoned) == 0) moment.traits |= Moment::kZoneless;
  const Int128 nanos = seconds * kNanosPerSecond + moment.nanos;
  if (nanos != static_cast<int64_t>(nanos)) moment.traits |= Moment::kBeyondNanos;
  return moment;
}

/// What may follow a date: a time, and after that a zone.
std::optional<Moment> take_rest(Scanner& in, bool iso, CivilDate date, Moment moment) {
  if (!in.done() && !(in.take_one_of("T t") && take_time(in, iso, moment))) return std::nullopt;
  if (!in.done() && !(take_zone(in, moment) && in.done())) return std::nullopt;
  return completed(date, moment);
}

std::optional<Moment> scan_iso(Scanner in) {
  CivilDate date{};
  Moment moment;
  const bool negative = in.peek() == '-';
  const bool is_long = in.take_one_of("+-");
  if (!in.digits(4, is_long ? 12 : 4, date.year) || !in.take('-') || !in.digits(2, 2, date.month) ||
      !in.take('-') || !in.digits(2, 2, date.day)) {
    return std::nullopt;
  }
  if (negative) date.year = -date.year;
  if (is_long) moment.traits = Moment::kLongYear;
  return take_rest(in, true, date, moment);
}

/// 2024/01/31, 31/01/2024 (or with '.' or '-'), 31 Jan 2024, 31-Jan-2024 and Jan 31, 2024.
std::optional<Moment> scan_local(Scanner in, DateOrder order) {
  CivilDate date{};
  Moment moment;
  bool matched = false;
  if (in.digits(4, 4, date.year)) {
    // With dots and single digits it would as likely be a version number.
    const char separator = in.peek();
    const size_t fewest = separator == '/' ? 1 : 2;
    matched = in.take_one_of("/.-") && in.digits(fewest, 2, date.month) && in.take(separator) &&
              in.digits(fewest, 2, date.day);
  } else if (in.digits(1, 2, date.day)) {
    const char separator = in.peek();
    if (!in.take_one_of("/.- ")) return std::nullopt;
    if (separator != ' ' && in.digits(1, 2, date.month)) {
      if (order == DateOrder::kMonthFirst) std::swap(date.day, date.month);
      if (date.day != date.month) moment.traits = Moment::kOrderMatters;
    } else if (!in.month_name(date.month)) {
      return std::nullopt;
    }
    matched = in.take(separator) && in.digits(4, 4, date.year);
  } else {
    matched = in.month_name(date.month) && in.take(' ') && in.digits(1, 2, date.day) &&
              (in.take(", ") || in.take(' ')) && in.digits(4, 4, date.year);
  }
  return matched ? take_rest(in, false, date, moment) : std::nullopt;
}

std::optional<Moment> scan_formatted(std::string_view text, const std::string& format) {
  const std::string terminated(text);
  constexpr int kUnset = INT32_MIN;
  std::tm fields{};
  fields.tm_mday = 1;
  fields.tm_year = 70;
  fields.tm_gmtoff = kUnset;
  Moment moment;
  // strptime knows no fractions, so the format is read in two halves around Python's ".%f".
  const size_t fraction = format.find(".%f");
  const char* end = strptime(terminated.c_str(), format.substr(0, fraction).c_str(), &fields);
  if (end != nullptr && fraction != std::string::npos) {
    Scanner in(end);
    end = take_fraction(in, moment) ? strptime(in.rest().data(), &format[fraction + 3], &fields)
                                    : nullptr;
  }
  if (end != terminated.c_str() + text.size() || fields.tm_sec > 59) return std::nullopt;
  moment.seconds = fields.tm_hour * 3600 + fields.tm_min * 60 + fields.tm_sec;
  for (const char* field : {"%H", "%I", "%T", "%R", "%r", "%M", "%k", "%l", "%c", "%s"}) {
    if (format.contains(field)) moment.traits |= Moment::kTime;
  }
  if (fields.tm_gmtoff != kUnset) set_zone(fields.tm_gmtoff, moment);
  return completed({.year = fields.tm_year + 1900,
                    .month = static_cast<uint32_t>(fields.tm_mon + 1),
                    .day = static_cast<uint32_t>(fields.tm_mday)},
                   moment);
}

}  // namespace

std::optional<Moment> scan_moment(std::string_view text, const TextRules& rules, DateOrder order) {
  if (!rules.date_format.empty()) {
    if (auto moment = scan_formatted(text, rules.date_format)) return moment;
    // Other columns may be ISO, unless that would give the layout a second meaning.
    return rules.date_format.starts_with("%Y-%d") ? std::nullopt : scan_iso(Scanner(text));
  }
  if (auto moment = scan_iso(Scanner(text)); moment || rules.syntax != Syntax::kDelimited) {
    return moment;
  }
  if (order != DateOrder::kUnknown) return scan_local(Scanner(text), order);
  const auto day_first = scan_local(Scanner(text), DateOrder::kDayFirst);
  const auto month_first = scan_local(Scanner(text), DateOrder::kMonthFirst);
  if (day_first && month_first && day_first->seconds != month_first->seconds) return std::nullopt;
  return day_first ? day_first : month_first;
}

std::optional<Moment> scan_time_of_day(std::string_view text) {
  Scanner in(text);
  Moment moment;
  if (text == "24:00:00") return Moment{.seconds = kSecondsPerDay};  // As SQL's TIME allows.
  return take_time(in, false, moment) && in.done() ? std::optional(moment) : std::nullopt;
}

std::optional<Moment> scan_duration(std::string_view text) {
  Scanner in(text);
  Moment moment;
  Int128 seconds = 0;
  const bool negative = in.take('-');
  if (!in.take("PT") || !in.digits(1, 19, seconds) || !take_fraction(in, moment) || !in.take('S') ||
      !in.done()) {
    return std::nullopt;
  }
  if (negative) seconds = -seconds - (moment.nanos > 0 ? 1 : 0);
  if (negative && moment.nanos > 0) moment.nanos = kNanosPerSecond - moment.nanos;
  moment.seconds = static_cast<int64_t>(seconds);
  return moment.seconds == seconds ? std::optional(moment) : std::nullopt;
}

std::optional<int64_t> to_ticks(const Moment& moment, int64_t per_second, Fit fit) {
  const int64_t scaled_nanos = moment.nanos * per_second;
  const bool exact =
      scaled_nanos % kNanosPerSecond == 0 && (moment.traits & Moment::kBelowNanos) == 0;
  const Int128 ticks = Int128{moment.seconds} * per_second + scaled_nanos / kNanosPerSecond;
  if (ticks != static_cast<int64_t>(ticks) || (fit == Fit::kExact && !exact)) return std::nullopt;
  return static_cast<int64_t>(ticks);
}

}  // namespace decant
