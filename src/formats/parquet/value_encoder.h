#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/buffer.h"
#include "values/selection.h"

namespace parquet {
class ColumnDescriptor;
}

namespace decant {

/// A value that none is below, or above, in PLAIN encoding.
struct Bound {
  std::string value;
  bool is_exact = true;
};

struct PageValues {
  bool uses_dictionary = false;
  bool has_bounds = false;  ///< Not with a NaN, which readers would take to lie between them.
  Bound min;
  Bound max;
};

struct DictionaryValues {
  std::string_view plain;
  size_t count = 0;
};

/// Encodes the values of one column of one row group, a page at a time.
class ValueEncoder {
 public:
  virtual ~ValueEncoder() = default;

  /// None of the values is null.
  virtual void add(const Selection& values) = 0;
  [[nodiscard]] virtual size_t pending_bytes() const = 0;
  /// Appends the values since the last page.
  virtual PageValues end_page(Bytes& page, bool is_last) = 0;
  /// The entries that pages use.
  [[nodiscard]] virtual DictionaryValues dictionary() const { return {}; }
  /// The order of bounds.
  [[nodiscard]] virtual bool less(std::string_view a, std::string_view b) const = 0;
};

/// For BOOLEAN, INT32, INT64, FLOAT and DOUBLE columns.
std::unique_ptr<ValueEncoder> make_number_encoder(const arrow::DataType& type,
                                                  const parquet::ColumnDescriptor& column);
/// For BYTE_ARRAY and FIXED_LEN_BYTE_ARRAY columns.
std::unique_ptr<ValueEncoder> make_bytes_encoder(const arrow::DataType& type,
                                                 const parquet::ColumnDescriptor& column);

/// Throws: Arrow lets a decimal have more digits than its type says, and Parquet has no room.
[[noreturn]] void refuse_wide_decimal(const arrow::DataType& type);

}  // namespace decant
