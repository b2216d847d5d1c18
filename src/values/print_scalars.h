#pragma once

// Each function writes one value at `out`, which has room for kLongestScalar bytes, and returns the
// end of what it wrote.

#include <arrow/type_fwd.h>

#include <cstddef>
#include <cstdint>

namespace decant {

constexpr size_t kLongestScalar = 64;

/// The shortest digits that give the value back, always with a point, so that it is read as a
/// fraction again; or NaN, Infinity or -Infinity.
char* print_float(char* out, double value);
char* print_float(char* out, float value);

char* print_date(char* out, int64_t days);
char* print_time_of_day(char* out, int64_t ticks, arrow::TimeUnit::type unit);
char* print_timestamp(char* out, int64_t ticks, arrow::TimeUnit::type unit, bool zoned);
char* print_duration(char* out, int64_t ticks, arrow::TimeUnit::type unit);
char* print_uuid(char* out, const uint8_t* bytes);

}  // namespace decant
