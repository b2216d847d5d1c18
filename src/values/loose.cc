#include "values/loose.h"

#include <fmt/format.h>

#include <ranges>

#include <utility>
#include "core/strings.h"
#include "decant/error.h"

namespace decant {

std::string LooseDigits::text() const {
  constexpr int64_t kMostZerosInFront = 6;
  std::string result(digits.empty() ? "0" : digits);
  if (scale < 0 || scale > std::ssize(result) + kMostZerosInFront) {
    result += fmt::format("E{}", -int64_t{scale});
  } else if (scale > 0) {
    if (std::ssize(result) <= scale) result.insert(0, scale + 1 - result.size(), '0');
    result.insert(result.size() - scale, ".");
  }
  return negative ? "-" + result : result;
}

std::string decimal_digits(std::string_view magnitude) {
  constexpr size_t kMostBytes = 8192;  // The work grows with the square of the length.
  constexpr uint64_t kGroup = 1'000'000'000;
  magnitude.remove_prefix(std::min(magnitude.find_first_not_of('\0'), magnitude.size()));
  if (magnitude.size() > kMostBytes) {
    throw Error("a number has more than " + counted(kMostBytes, "byte"));
  }
  std::vector<uint32_t> groups;
  while (!magnitude.empty()) {
    const size_t size = std::min<size_t>(magnitude.size(), 4);
    uint64_t carry = 0;
    for (const char byte : magnitude.substr(0, size))
      carry = carry << 8 | static_cast<uint8_t>(byte);
    magnitude.remove_prefix(size);
    for (uint32_t& group : groups) {
      carry += uint64_t{group} << (8 * size);
      group = carry % kGroup;
      carry /= kGroup;
    }
    for (; carry != 0; carry /= kGroup) groups.push_back(carry % kGroup);
  }
  std::string digits;
  for (const uint32_t group : std::views::reverse(groups)) {
    digits += digits.empty() ? std::to_string(group) : fmt::format("{:09}", group);
  }
  return digits;
}

std::string LooseTime::text(LooseKind::Id kind) const {
  const auto fraction = [&](int64_t part) {
    return digits == 0 ? std::string() : fmt::format(".{:09}", part).substr(0, digits + 1);
  };
  if (kind == LooseKind::kDuration) {
    const __int128 length = seconds < 0 ? -total_nanos() : total_nanos();
    return fmt::format("{}PT{}{}S", seconds < 0 ? "-" : "",
                       static_cast<uint64_t>(length / kNanosPerSecond),
                       fraction(static_cast<int64_t>(length % kNanosPerSecond)));
  }
  const CivilDate date = civil_date(floor_divide(seconds, kSecondsPerDay));
  const int64_t in_day = floor_remainder(seconds, kSecondsPerDay);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}{}", date.year, date.month, date.day,
                     in_day / 3600, in_day / 60 % 60, in_day % 60, fraction(nanos),
                     kind == LooseKind::kInstant ? "Z" : "");
}

int LooseKeys::add(std::string_view key) {
  entries_.push_back({.last_record = record_});
  return index_.add(key);
}

int LooseKeys::look_up(std::string_view key) {
  int occurrence = 0;
  int entry = index_.find(key, 0) + 1;
  if (Entry& first = entries_[entry]; entry != 0 && first.last_record == record_) {
    if (std::exchange(first.repeating_record, record_) != record_) first.repeats = 0;
    entry = index_.find(key, occurrence = ++first.repeats) + 1;
  }
  if (entry != 0) {
    entries_[entry].last_record = record_;
    // A later occurrence is never guessed, since this record may lack the earlier ones.
    if (occurrence == 0) entries_[previous_].next = entry;
    previous_ = entry;
  }
  return entry - 1;
}

}  // namespace decant
