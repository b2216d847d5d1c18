#pragma once

// What libparquet would refuse or misread in other writers' files, and the way around it.

#include <parquet/types.h>

#include <memory>
#include <optional>

#include "formats/allowance.h"
#include "formats/parquet/pages.h"
#include "values/calendar.h"
#include "values/number.h"

namespace parquet {
class ColumnDescriptor;
class FileMetaData;
}  // namespace parquet

namespace decant {

/// Some writers make a map's key optional. Such a map is described as a list of its entries.
/// `metadata` has no rows.
std::shared_ptr<parquet::FileMetaData> with_readable_maps(
    std::shared_ptr<parquet::FileMetaData> metadata);

/// In seconds. This and the next two count from 1970.
inline Int128 int96_midnight(const parquet::Int96& value) {
  constexpr int64_t kJulianDayOf1970 = 2'440'588;
  return Int128{int64_t{value.value[2]} - kJulianDayOf1970} * kSecondsPerDay;
}

inline Int128 int96_nanos(const parquet::Int96& value) {
  return int96_midnight(value) * kNanosPerSecond + load<int64_t>(&value);
}

/// Nothing if they do not hold it.
inline std::optional<int64_t> int96_micros(const parquet::Int96& value) {
  const auto nanos = load<int64_t>(&value);
  const Int128 micros = int96_midnight(value) * 1'000'000 + nanos / 1000;
  if (nanos % 1000 != 0 || micros != static_cast<int64_t>(micros)) return std::nullopt;
  return static_cast<int64_t>(micros);
}

/// Which units hold every value of an INT96 column.
struct Int96Units {
  void scan(const ChunkPlace& chunk, const parquet::ColumnDescriptor& column, int64_t rows,
            Allowance& allowance);

  bool nanos = true;
  bool micros = true;
};

}  // namespace decant
