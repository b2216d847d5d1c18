#include <arrow/type.h>

#include <charconv>

#include "values/declared.h"
#include "values/evidence.h"
#include "values/moment.h"
#include "values/parser_base.h"
#include "values/plain_moments.h"

namespace decant {
namespace {

std::optional<Moment> scan(const ColumnPlan& plan, std::string_view text) {
  std::optional<Moment> moment = scan_moment(text, plan.rules, plan.spelling.order);
  // Inference does not take these years for dates, so a guessed type must not either.
  if (moment && plan.evidence != nullptr && (moment->traits & Moment::kLongYear) != 0) return {};
  return moment;
}

template <class Ticks>
std::optional<Ticks> scan_count(const ColumnPlan& plan, std::string_view text) {
  if (plan.declared == nullptr || !plan.declared->takes_count(text)) return std::nullopt;
  // Beside a layout for dates, a number is more likely a bad date.
  if (!plan.rules.date_format.empty()) return std::nullopt;
  Ticks count = 0;
  const bool fits = std::from_chars(text.begin(), text.end(), count).ec == std::errc();
  return fits ? std::optional(count) : std::nullopt;
}

void note(const ColumnPlan& plan, uint16_t traits, std::string_view text) {
  if (plan.evidence == nullptr) return;
  if ((traits & Moment::kOrderMatters) != 0) {
    plan.evidence->observe(text, plan.rules);
  } else {
    plan.evidence->note_moments(traits);
  }
}

class DateParser final : public FixedParser<DateParser, int32_t> {
 public:
  explicit DateParser(ColumnPlan plan) : FixedParser(std::move(plan)) {}

  ParsedCells convert_run(const Cells& cells, int32_t* out) {
    if (!plan().rules.date_format.empty()) return FixedParser::convert_run(cells, out);
    std::array<int64_t, ParsedCells::kMost + kSlack> days;
    const PlainMoments moments = parse_plain_moments(cells, MomentForm::kDate, days.data());
    for (size_t i = 0; i < cells.count; ++i) out[i] = static_cast<int32_t>(days[i]);
    return moments;
  }

  std::optional<int32_t> convert(std::string_view text) {
    const std::optional<Moment> moment = scan(plan(), text);
    if (!moment) return scan_count<int32_t>(plan(), text);
    const int64_t days = floor_divide(moment->seconds, kSecondsPerDay);
    const bool exact = moment->seconds % kSecondsPerDay == 0 && moment->nanos == 0 &&
                       (moment->traits & (Moment::kZoned | Moment::kBelowNanos)) == 0;
    if (!std::in_range<int32_t>(days) || (plan().fit == Fit::kExact && !exact)) return std::nullopt;
    note(plan(), moment->traits, text);
    return static_cast<int32_t>(days);
  }
};

class TimestampParser final : public FixedParser<TimestampParser, int64_t> {
 public:
  explicit TimestampParser(ColumnPlan plan) : FixedParser(std::move(plan)) {}

  ParsedCells convert_run(const Cells& cells, int64_t* out) {
    if (!plan().rules.date_format.empty() || type_.unit() < arrow::TimeUnit::MILLI) {
      return FixedParser::convert_run(cells, out);
    }
    PlainMoments moments =
        parse_plain_moments(cells, zoned_ ? MomentForm::kZoned : MomentForm::kZoneless, out);
    if (type_.unit() == arrow::TimeUnit::NANO) {
      for (size_t i = 0; i < cells.count; ++i) out[i] *= 1000;
    }
    for (size_t i = 0; type_.unit() == arrow::TimeUnit::MILLI && i < cells.count; ++i) {
      // Finer digits are the scalar code's to round or refuse.
      const uint64_t finer = moments.parsed[i / 64] & uint64_t{out[i] % 1000 != 0} << (i % 64);
      moments.parsed[i / 64] ^= finer;
      moments.other[i / 64] |= finer;
      out[i] /= 1000;
    }
    note(plan(), moments.traits, {});
    return moments;
  }

  std::optional<int64_t> convert(std::string_view text) {
    const std::optional<Moment> moment = scan(plan(), text);
    if (!moment) return scan_count<int64_t>(plan(), text);
    // A cast may take a time without a zone for UTC, or drop a zone that is UTC, and no other.
    const bool is_utc =
        (moment->traits & Moment::kOffset) == 0 && (!zoned_ || type_.timezone() == "UTC");
    if (((moment->traits & Moment::kZoned) != 0) != zoned_ &&
        !(plan().fit == Fit::kRounded && is_utc)) {
      return std::nullopt;
    }
    const std::optional<int64_t> ticks = to_ticks(*moment, per_second_, plan().fit);
    if (ticks) note(plan(), moment->traits, text);
    return ticks;
  }

 private:
  const arrow::TimestampType& type_ = static_cast<const arrow::TimestampType&>(*plan().type);
  bool zoned_ = !type_.timezone().empty();
  int64_t per_second_ = ticks_per_second(type_.unit());
};

/// Times of day and durations.
template <class Type, std::optional<Moment> (*kScan)(std::string_view)>
class SpanParser final : public FixedParser<SpanParser<Type, kScan>, typename Type::c_type> {
 public:
  using Ticks = Type::c_type;
  explicit SpanParser(ColumnPlan plan) : FixedParser<SpanParser, Ticks>(std::move(plan)) {}

  std::optional<Ticks> convert(std::string_view text) {
    const std::optional<Moment> moment = kScan(text);
    const auto unit = static_cast<const Type&>(*this->plan().type).unit();
    if (!moment) {
      const std::optional<Ticks> count = scan_count<Ticks>(this->plan(), text);
      const bool is_in_day = count >= 0 && count < kSecondsPerDay * ticks_per_second(unit);
      return is_in_day || Type::type_id == arrow::Type::DURATION ? count : std::nullopt;
    }
    return to_ticks(*moment, ticks_per_second(unit), this->plan().fit).transform([](int64_t ticks) {
      return static_cast<Ticks>(ticks);
    });
  }
};

}  // namespace

std::unique_ptr<ColumnParser> make_moment_parser(ColumnPlan plan) {
  switch (plan.type->id()) {
    case arrow::Type::DATE32: return std::make_unique<DateParser>(std::move(plan));
    case arrow::Type::TIMESTAMP: return std::make_unique<TimestampParser>(std::move(plan));
    case arrow::Type::TIME32:
      return std::make_unique<SpanParser<arrow::Time32Type, scan_time_of_day>>(std::move(plan));
    case arrow::Type::TIME64:
      return std::make_unique<SpanParser<arrow::Time64Type, scan_time_of_day>>(std::move(plan));
    default:
      return std::make_unique<SpanParser<arrow::DurationType, scan_duration>>(std::move(plan));
  }
}

}  // namespace decant
