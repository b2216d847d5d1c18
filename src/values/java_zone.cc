#include "values/java_zone.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <ranges>

#include "core/strings.h"
#include "decant/error.h"

namespace decant {
namespace {

/// The IDs that only Java has.
std::string_view region_of(std::string_view id) {
  static constexpr auto kRegions = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"ACT", "Australia/Darwin"},
      {"AET", "Australia/Sydney"},
      {"AGT", "America/Argentina/Buenos_Aires"},
      {"ART", "Africa/Cairo"},
      {"AST", "America/Anchorage"},
      {"BET", "America/Sao_Paulo"},
      {"BST", "Asia/Dhaka"},
      {"CAT", "Africa/Harare"},
      {"CNT", "America/St_Johns"},
      {"CST", "America/Chicago"},
      {"CTT", "Asia/Shanghai"},
      {"EAT", "Africa/Addis_Ababa"},
      {"ECT", "Europe/Paris"},
      {"EST", "Etc/GMT+5"},
      {"HST", "Etc/GMT+10"},
      {"IET", "America/Indiana/Indianapolis"},
      {"IST", "Asia/Kolkata"},
      {"JST", "Asia/Tokyo"},
      {"MIT", "Pacific/Apia"},
      {"MST", "Etc/GMT+7"},
      {"NET", "Asia/Yerevan"},
      {"NST", "Pacific/Auckland"},
      {"PLT", "Asia/Karachi"},
      {"PNT", "America/Phoenix"},
      {"PRT", "America/Puerto_Rico"},
      {"PST", "America/Los_Angeles"},
      {"SST", "Pacific/Guadalcanal"},
      {"VST", "Asia/Ho_Chi_Minh"},
  });
  const auto* const found = std::ranges::find(kRegions, id, [](auto pair) { return pair.first; });
  return found == kRegions.end() ? id : found->second;
}

/// For GMT+8, GMT-0330 and GMT+05:30. Java reads other offsets, such as +08:00, as GMT.
std::optional<int64_t> fixed_offset(std::string_view id) {
  const size_t sign = id.find_first_of("+-");
  const std::string_view prefix = id.substr(0, sign);
  if (prefix != "GMT") {
    const bool is_offset = prefix.empty() || prefix == "UTC" || prefix == "UT" || prefix == "Z";
    return is_offset ? std::optional(0) : std::nullopt;
  }
  int64_t number = 0;
  const std::string_view digits = id.substr(std::min(prefix.size() + 1, id.size()), 5);
  for (const char c : digits) {
    if (is_digit(c)) number = number * 10 + (c - '0');
  }
  const int64_t minutes = digits.size() <= 2 ? number * 60 : number / 100 * 60 + number % 100;
  return minutes * (id.contains('-') ? -60 : 60);
}

const std::chrono::time_zone& find_zone(std::string_view id) {
  try {
    return *std::chrono::locate_zone(region_of(id));
  } catch (const std::runtime_error&) {
    throw Error("times were written in the time zone " + in_quotes(id) +
                ", which is not known here");
  }
}

}  // namespace

JavaZone::JavaZone(std::string_view id) {
  using namespace std::chrono;
  if (const std::optional<int64_t> offset = fixed_offset(id)) {
    standard_offset_ = *offset;
    periods_.push_back({.first_wall_time = INT64_MIN, .offset = *offset});
    return;
  }
  const time_zone& zone = find_zone(id);
  zone_ = &zone;
  // Spark's tables date from 2022. The least offset, since Java has no negative daylight saving.
  standard_offset_ = INT64_MAX;
  for (unsigned number = 1; number <= 12; ++number) {
    const seconds offset = zone.get_info(sys_days(2022y / month(number) / 15)).offset;
    standard_offset_ = std::min(standard_offset_, offset.count());
  }
  for (sys_seconds at = sys_days(1800y / January / 1); at < sys_days(1900y / January / 3);) {
    const sys_info info = zone.get_info(at);
    const int64_t start = (at + info.offset).time_since_epoch().count();
    periods_.push_back(
        {.first_wall_time = periods_.empty() ? INT64_MIN : start, .offset = info.offset.count()});
    at = info.end;
  }
}

JavaZone::Stretch JavaZone::stretch_at(int64_t instant) const {
  if (zone_ == nullptr) return {.first = INT64_MIN, .end = INT64_MAX, .offset = standard_offset_};
  const auto info = zone_->get_info(std::chrono::sys_seconds(std::chrono::seconds(instant)));
  return {.first = info.begin.time_since_epoch().count(),
          .end = info.end.time_since_epoch().count(),
          .offset = info.offset.count()};
}

int64_t JavaZone::offset_at_wall_time(int64_t seconds) const {
  return std::ranges::find_if(
             periods_ | std::views::reverse,
             [&](const Period& period) { return period.first_wall_time <= seconds; })
      ->offset;
}

}  // namespace decant
