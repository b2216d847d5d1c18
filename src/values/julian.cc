#include "values/julian.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <optional>

#include "core/buffer.h"
#include "core/check.h"
#include "values/calendar.h"
#include "values/coded.h"
#include "values/java_zone.h"

namespace decant {
namespace {

using arrow::Type;

constexpr int64_t kFirstGregorianDay = days_since_1970({.year = 1582, .month = 10, .day = 15});

constexpr const char* kSparkVersion = "org.apache.spark.version";
constexpr const char* kSparkJulianDates = "org.apache.spark.legacyDateTime";
constexpr const char* kSparkJulianInt96 = "org.apache.spark.legacyINT96";
constexpr const char* kSparkZone = "org.apache.spark.timeZone";
constexpr const char* kHiveParquetIsGregorian = "writer.date.proleptic";
constexpr const char* kHiveAvroIsGregorian = "writer.proleptic";
constexpr const char* kHiveZone = "writer.time.zone";
constexpr const char* kHiveOldZoneRules = "writer.zone.conversion.legacy";

std::optional<std::string> entry(const arrow::KeyValueMetadata& metadata, const char* key) {
  const int index = metadata.FindKey(key);
  return index < 0 ? std::nullopt : std::optional(metadata.value(index));
}

bool is_before_spark_3(const std::string& version, int minor) {
  std::pair<int, int> own;
  const char* const end = version.data() + version.size();
  const auto [rest, error] = std::from_chars(version.data(), end, own.first);
  if (rest != end) std::from_chars(rest + 1, end, own.second);
  return error == std::errc() && own < std::pair(3, minor);
}

/// Values below `limit` change. Nulls count too: a false alarm costs only a copy.
template <class T>
bool has_below(const arrow::ArrayData& array, T limit) {
  using Bits = std::make_unsigned_t<T>;
  Bits signs = 0;
  for (const T value : std::span(array.GetValues<T>(1), array.length)) {
    signs |= static_cast<Bits>(value) & (static_cast<Bits>(value) - static_cast<Bits>(limit));
  }
  return static_cast<T>(signs) < 0;
}

template <class T, class Rebase>
DataPtr rebased_below(const DataPtr& column, T limit, Rebase rebase) {
  // Decoding costs a batch's worth of time; a new dictionary for each batch could cost more.
  if (!has_below(is_coded(*column) ? *column->dictionary : *column, limit)) return column;
  const DataPtr array = is_coded(*column) ? decoded(*column) : column->Copy();
  Buffer<T> values;
  values.fill(array->offset, 0);
  values.append(std::span(array->GetValues<T>(1), array->length));
  for (int64_t i = 0; i < array->length; ++i) {
    T& value = values[array->offset + i];
    if (value < limit && array->IsValid(i)) value = rebase(value);
  }
  array->buffers[1] = values.finish();
  return array;
}

DataPtr rebased_leaf(const DataPtr& column, const arrow::DataType& type, const JulianClock& clock) {
  if (type.id() == Type::DATE32) {
    return rebased_below<int32_t>(column, kFirstGregorianDay, [](int32_t days) {
      return static_cast<int32_t>(days_from_julian(days));
    });
  }
  const bool is_date = type.id() == Type::DATE64;
  const int64_t ticks = ticks_per_second(
      is_date ? arrow::TimeUnit::MILLI : static_cast<const arrow::TimestampType&>(type).unit());
  const JulianClock own = is_date ? JulianClock() : clock;
  int64_t limit = 0;
  if (__builtin_mul_overflow(own.first_modern_second(), ticks, &limit)) return column;
  return rebased_below<int64_t>(column, limit, [&](int64_t value) {
    if (__builtin_add_overflow(value, own.shift(floor_divide(value, ticks)) * ticks, &value)) {
      throw Error("a time in the Julian calendar is out of range in the Gregorian one");
    }
    return value;
  });
}

/// Below extensions and dictionaries.
const arrow::DataType& value_type(const arrow::DataType* type) {
  if (type->id() == Type::EXTENSION) {
    return value_type(static_cast<const arrow::ExtensionType*>(type)->storage_type().get());
  }
  if (type->id() != Type::DICTIONARY) return *type;
  return value_type(static_cast<const arrow::DictionaryType*>(type)->value_type().get());
}

DataPtr rebased_array(const DataPtr& array, const ClockPtr*& next_clock) {
  DataPtr result = array;
  const auto descend = [&](auto part_of) {
    DataPtr part = rebased_array(part_of(*array), next_clock);
    if (part == part_of(*array)) return;
    if (result == array) result = array->Copy();
    part_of(*result) = std::move(part);
  };
  const arrow::DataType& type = value_type(array->type.get());
  if (array->dictionary && !is_coded(*array)) {
    descend([](arrow::ArrayData& data) -> DataPtr& { return data.dictionary; });
  } else if (type.num_fields() > 0) {
    for (int i = 0; i < type.num_fields(); ++i) {
      descend([i](arrow::ArrayData& data) -> DataPtr& { return data.child_data[i]; });
    }
  } else if (const ClockPtr& clock = *next_clock++; clock && array->length > 0) {
    return rebased_leaf(array, type, *clock);
  }
  return result;
}

void choose_clocks(const arrow::DataType& outer,
                   const std::function<ClockPtr(const arrow::DataType&)>& choose,
                   std::vector<ClockPtr>& clocks) {
  const arrow::DataType& type = value_type(&outer);
  for (const auto& field : type.fields()) choose_clocks(*field->type(), choose, clocks);
  if (type.num_fields() > 0) return;
  ClockPtr clock = choose(type);
  const bool has_date =
      type.id() == Type::DATE32 || type.id() == Type::DATE64 || type.id() == Type::TIMESTAMP;
  clocks.push_back(has_date ? std::move(clock) : nullptr);
}

}  // namespace

int64_t days_from_julian(int64_t days) {
  if (days >= kFirstGregorianDay) return days;
  // Counted from March, the calendars differ only in the leap days of three centuries in four.
  constexpr int64_t kJulianCentury = 36'525;
  const int64_t century = floor_divide(days + kDaysFromYearZeroTo1970 + 2, kJulianCentury);
  return days + 2 - century + floor_divide(century, 4);
}

/// Looked up when the first old value needs it, since reading the zone database takes a while.
struct JulianClock::Zone {
  std::string name;
  Rules rules;
  std::once_flag once;
  std::unique_ptr<JavaZone> history;
};

JulianClock::JulianClock(std::string zone, Rules rules)
    : zone_(std::make_shared<Zone>(std::move(zone), rules)) {}

int64_t JulianClock::first_modern_second() const {
  return zone_ ? kStartOf1900 : kFirstGregorianDay * kSecondsPerDay;
}

int64_t JulianClock::shift(int64_t seconds) const {
  const auto shift_at = [&](int64_t offset) {
    const int64_t day =
        floor_divide(seconds, kSecondsPerDay) +
        floor_divide(floor_remainder(seconds, kSecondsPerDay) + offset, kSecondsPerDay);
    return (days_from_julian(day) - day) * kSecondsPerDay;
  };
  if (seconds >= first_modern_second()) return 0;
  if (!zone_) return shift_at(0);
  std::call_once(zone_->once, [&] { zone_->history = std::make_unique<JavaZone>(zone_->name); });
  const JavaZone& zone = *zone_->history;
  if (zone_->rules == Rules::kJavaTime) return shift_at(zone.first_offset());
  const int64_t shown = zone.standard_offset();
  // Every zone was on its mean time before 1800, and the clamp keeps the sum in range.
  return shift_at(shown) + shown -
         zone.offset_at_wall_time(std::max(seconds, kStartOf1900 * 3) + shown);
}

Rebasing::Rebasing(const arrow::DataType& type,
                   const std::function<ClockPtr(const arrow::DataType&)>& choose) {
  choose_clocks(type, choose, clocks_);
  if (std::ranges::none_of(clocks_, [](const ClockPtr& clock) { return clock != nullptr; })) {
    clocks_.clear();
  }
}

DataPtr Rebasing::operator()(const DataPtr& column) const {
  const ClockPtr* next_clock = clocks_.data();
  return is_needed() ? rebased_array(column, next_clock) : column;
}

void Rebasing::require_modern(const DataPtr& column) const {
  const DataPtr shifted = (*this)(column);
  if (shifted == column) return;
  const ArrayPtr before = arrow::MakeArray(is_coded(*column) ? decoded(*column) : column);
  const ArrayPtr after = arrow::MakeArray(shifted);
  for (int64_t i = 0; i < before->length(); ++i) {
    if (before->RangeEquals(*after, i, i + 1, i, arrow::EqualOptions().nans_equal(true))) continue;
    throw Error(Problem{
        .reason = "the file to append to is marked as in the Julian calendar, and a date or time "
                  "this old would be read from it as another",
        .hint = "convert that file to a new one first, which is Gregorian",
        .row = i + 1});
  }
}

BatchPtr rebased(const BatchPtr& batch, std::span<const Rebasing> columns) {
  if (std::ranges::none_of(columns, &Rebasing::is_needed)) return batch;
  arrow::ArrayDataVector arrays = batch->column_data();
  for (int i = 0; i < batch->num_columns(); ++i) {
    arrays[i] = in_column(batch->column_name(i), [&] { return columns[i](arrays[i]); });
  }
  return arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(arrays));
}

CalendarMarks::CalendarMarks(const arrow::KeyValueMetadata* metadata, Format format) {
  if (metadata == nullptr) return;
  const auto clock_in = [&](const char* zone_key, JulianClock::Rules rules) {
    const std::optional<std::string> zone = entry(*metadata, zone_key);
    return std::make_shared<JulianClock>(zone ? JulianClock(*zone, rules) : JulianClock());
  };
  const bool is_parquet = format == Format::kParquet;

  if (const std::optional<std::string> version = entry(*metadata, kSparkVersion)) {
    const ClockPtr clock = clock_in(kSparkZone, JulianClock::Rules::kJavaUtil);
    if (is_before_spark_3(*version, 0) || metadata->Contains(kSparkJulianDates)) {
      dates = instants = clock;
    }
    if (is_parquet && (is_before_spark_3(*version, 1) || metadata->Contains(kSparkJulianInt96))) {
      int96 = clock;
    }
    return;
  }

  const bool has_old_rules = entry(*metadata, kHiveOldZoneRules) == "true";
  const ClockPtr clock = clock_in(
      kHiveZone, has_old_rules ? JulianClock::Rules::kJavaUtil : JulianClock::Rules::kJavaTime);
  const auto is_gregorian =
      entry(*metadata, is_parquet ? kHiveParquetIsGregorian : kHiveAvroIsGregorian);
  if (is_gregorian == "false") dates = clock;
  if (!is_parquet) {
    instants = dates;
  } else if (is_gregorian || metadata->Contains(kHiveZone)) {
    // Whatever the mark for dates says, Hive finds an INT96's day from a Julian date in UTC.
    int96 = has_old_rules ? clock : std::make_shared<JulianClock>();
  }
}

ClockPtr CalendarMarks::clock_for(const arrow::DataType& leaf) const {
  if (leaf.id() == Type::DATE32) return dates;
  if (leaf.id() != Type::TIMESTAMP) return nullptr;
  // Zoneless times and nanoseconds came to these tools after the Gregorian calendar did.
  const auto& timestamp = static_cast<const arrow::TimestampType&>(leaf);
  return timestamp.timezone().empty() || timestamp.unit() == arrow::TimeUnit::NANO ? nullptr
                                                                                   : instants;
}

std::vector<Rebasing> CalendarMarks::rebasings(const arrow::Schema& schema) const {
  std::vector<Rebasing> columns;
  for (const auto& field : schema.fields()) {
    columns.emplace_back(*field->type(), [&](const auto& leaf) { return clock_for(leaf); });
  }
  return columns;
}

void mark_as_gregorian(arrow::KeyValueMetadata& metadata) {
  const auto set = [&](const char* key, const char* value) {
    std::ignore = metadata.Set(key, value);
  };
  for (const char* key : {kSparkJulianDates, kSparkJulianInt96, kSparkZone}) {
    while (metadata.Delete(key).ok()) {
    }
  }
  // Without a version Spark 3 refuses old dates; this is the first that it takes as Gregorian.
  if (is_before_spark_3(entry(metadata, kSparkVersion).value_or(""), 1))
    set(kSparkVersion, "3.1.0");
  if (metadata.Contains(kHiveParquetIsGregorian) || metadata.Contains(kHiveAvroIsGregorian)) {
    set(kHiveParquetIsGregorian, "true");
    set(kHiveAvroIsGregorian, "true");
    if (metadata.Contains(kHiveOldZoneRules)) set(kHiveOldZoneRules, "false");
  }
}

}  // namespace decant
