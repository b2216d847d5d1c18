#include "formats/ion/value.h"

#include <charconv>
#include <string>

#include "decant/error.h"

namespace decant::ion {

void refuse(std::string_view reason) { throw Error(std::string(reason)); }

void Number::set_digits(std::string_view all) {
  magnitude = 0;
  digits = {};
  const auto parsed = std::from_chars(all.begin(), all.end(), magnitude);
  if (parsed.ec == std::errc::result_out_of_range ||
      magnitude > uint64_t{INT64_MAX} + (negative ? 1 : 0)) {
    digits = all;
  }
}

void Value::annotate(Symbol annotation) {
  constexpr size_t kMostAnnotations = 10'000;
  if (annotations.size() == kMostAnnotations) refuse("a value has over 10,000 annotations");
  annotations.push_back(annotation);
}

int64_t Timestamp::seconds_at(CivilDate date, uint64_t hour, uint64_t minute, uint64_t second) {
  if (!is_valid(date) || hour > 23 || minute > 59 || second > 59) {
    refuse("a timestamp names a day or a time that does not exist");
  }
  return days_since_1970(date) * kSecondsPerDay +
         static_cast<int64_t>(3600 * hour + 60 * minute + second);
}

void Timestamp::set_fraction(std::string_view all) {
  if (all.size() > kMostDigits) refuse("a timestamp's fraction has more than 1,000 digits");
  digits = static_cast<int>(all.size());
  nanos = 0;
  if (digits > 9) {
    long_fraction = all;
    return;
  }
  for (const char digit : all) nanos = 10 * nanos + (digit - '0');
  nanos *= last_digit_nanos();
}

}  // namespace decant::ion
