#include "formats/orc/statistics.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <numeric>

#include "formats/orc/kernels.h"
#include "values/byte_strings.h"

namespace decant::orc {
namespace {

using arrow::Type;

constexpr size_t kLongestText = 1024;

bool fits_int64(Int128 value) { return value == static_cast<int64_t>(value); }

}  // namespace

std::string decimal_text(Int128 value, int scale) {
  for (; scale > 0 && value % 10 == 0; --scale) value /= 10;
  std::string text = fmt::format("{:0{}}", value, scale + (value < 0 ? 2 : 1));
  if (scale > 0) text.insert(text.size() - scale, ".");
  return text;
}

void Statistics::add_count(size_t values, bool has_null) {
  count_ += values;
  has_null_ |= has_null;
}

void Statistics::add_integers(std::span<const int64_t> values) {
  const IntegerShape shape = shape_of(values);
  min_ = std::min<Int128>(min_, shape.min);
  max_ = std::max<Int128>(max_, shape.max);
  // The sum is at most 2^64 above the least that it can be, unless the values are far apart.
  const Int128 least = Int128{shape.min} * std::ssize(values);
  const bool is_near = fits_int64(Int128{shape.max} * std::ssize(values) - least);
  sum_ += is_near ? least + static_cast<uint64_t>(shape.sum - least)
                  : std::accumulate(values.begin(), values.end(), Int128{0});
}

void Statistics::add_decimal(Int128 value) {
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
  add_to_sum(value);
}

void Statistics::add_to_sum(Int128 value) {
  sum_overflowed_ |= __builtin_add_overflow(sum_, value, &sum_);
}

void Statistics::add_reals(std::span<const double> values) {
  const RealShape shape = shape_of(values);
  real_min_ = std::min(real_min_, shape.min);
  real_max_ = std::max(real_max_, shape.max);
  real_sum_ += shape.sum;
}

void Statistics::add_strings(std::string_view min, std::string_view max, int64_t size) {
  constexpr size_t kKept = kLongestText + 1;
  if (!has_text_ || min < text_min_) text_min_ = min.substr(0, kKept);
  if (!has_text_ || max > text_max_) text_max_ = max.substr(0, kKept);
  has_text_ = true;
  sum_ += size;
}

void Statistics::merge(const Statistics& other) {
  add_count(other.count_, other.has_null_);
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  add_to_sum(other.sum_);
  sum_overflowed_ |= other.sum_overflowed_;
  real_min_ = std::min(real_min_, other.real_min_);
  real_max_ = std::max(real_max_, other.real_max_);
  real_sum_ += other.real_sum_;
  if (other.has_text_) add_strings(other.text_min_, other.text_max_, 0);
}

Message Statistics::integer_message(bool with_sum) const {
  Message message;
  if (count_ > 0) message.signed_number(1, min_).signed_number(2, max_);
  if (with_sum && fits_int64(sum_)) message.signed_number(3, sum_);
  return message;
}

/// Readers tell by the sum that there is a NaN, and then prune nothing. Java orders the two zeros.
Message Statistics::real_message() const {
  Message message;
  if (real_min_ <= real_max_) {
    message.real(1, real_min_ == 0 ? -0.0 : real_min_).real(2, real_max_ == 0 ? 0.0 : real_max_);
  } else if (count_ > 0) {
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    message.real(1, kNan).real(2, kNan);
  }
  message.real(3, real_sum_);
  return message;
}

Message Statistics::decimal_message(int scale) const {
  constexpr Int128 kLimit = Int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;
  Message message;
  if (count_ > 0) message.text(1, decimal_text(min_, scale)).text(2, decimal_text(max_, scale));
  if (!sum_overflowed_ && sum_ > -kLimit && sum_ < kLimit) {
    message.text(3, decimal_text(sum_, scale));
  }
  return message;
}

/// Milliseconds, and one more than the nanoseconds after them.
Message Statistics::timestamp_message(arrow::TimeUnit::type unit) const {
  Message message;
  if (count_ == 0) return message;
  const int64_t ticks = ticks_per_second(unit) / 1000;
  const auto nanos = [&](int64_t time) {
    return floor_remainder(time, ticks) * (kNanosPerMilli / ticks) + 1;
  };
  message.signed_number(3, floor_divide(min_, ticks)).signed_number(4, floor_divide(max_, ticks));
  message.number(5, nanos(min_)).number(6, nanos(max_));
  return message;
}

/// Nothing where no short string lies above the greatest: to Java, half a range means all nulls.
std::optional<Message> Statistics::string_message() const {
  Message message;
  if (has_text_) {
    const std::string_view lower = utf8_prefix(text_min_, kLongestText);
    std::string upper(utf8_prefix(text_max_, kLongestText));
    const bool is_max = upper.size() == text_max_.size();
    if (!is_max && !raise_prefix(upper, /*is_text=*/true)) return std::nullopt;
    message.text(lower.size() == text_min_.size() ? 1 : 4, lower).text(is_max ? 2 : 5, upper);
  }
  message.signed_number(3, sum_);
  return message;
}

Message Statistics::message(const arrow::DataType& type) const {
  Message message;
  message.number(1, count_);
  switch (type.id()) {
    case Type::INT8:
    case Type::INT16:
    case Type::INT32:
    case Type::INT64: message.nested(2, integer_message(/*with_sum=*/true)); break;
    case Type::FLOAT:
    case Type::DOUBLE: message.nested(3, real_message()); break;
    case Type::STRING:
      if (const std::optional<Message> strings = string_message()) message.nested(4, *strings);
      break;
    case Type::BOOL:
      message.nested(5, Message().packed(1, std::array{static_cast<uint64_t>(sum_)}));
      break;
    case Type::DECIMAL128:
      message.nested(6, decimal_message(static_cast<const arrow::DecimalType&>(type).scale()));
      break;
    case Type::DATE32: message.nested(7, integer_message(/*with_sum=*/false)); break;
    case Type::BINARY: message.nested(8, Message().signed_number(1, sum_)); break;
    case Type::TIMESTAMP:
      message.nested(9, timestamp_message(static_cast<const arrow::TimestampType&>(type).unit()));
      break;
    case Type::LIST:
    case Type::MAP:
      if (count_ > 0) message.nested(12, Message().number(1, min_).number(2, max_).number(3, sum_));
      break;
    default: break;
  }
  message.number(10, has_null_);
  return message;
}

}  // namespace decant::orc
