#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/orc/proto.h"
#include "values/number.h"

namespace decant::orc {

/// Of one column in a row group, a stripe or the file.
class Statistics {
 public:
  void add_count(size_t values, bool has_null);
  /// For integers, dates, timestamps and booleans, and the lengths of lists.
  void add_integers(std::span<const int64_t> values);
  void add_decimal(Int128 value);
  void add_reals(std::span<const double> values);
  /// `size` is that of all the strings that lie between the two.
  void add_strings(std::string_view min, std::string_view max, int64_t size);
  void add_to_sum(Int128 value);
  void merge(const Statistics& other);

  [[nodiscard]] bool has_null() const { return has_null_; }
  [[nodiscard]] Message message(const arrow::DataType& type) const;

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  static constexpr Int128 kLargest = std::numeric_limits<Int128>::max();

  [[nodiscard]] Message integer_message(bool with_sum) const;
  [[nodiscard]] Message real_message() const;
  [[nodiscard]] Message decimal_message(int scale) const;
  [[nodiscard]] Message timestamp_message(arrow::TimeUnit::type unit) const;
  [[nodiscard]] std::optional<Message> string_message() const;

  Int128 min_ = kLargest;
  Int128 max_ = -kLargest;
  Int128 sum_ = 0;
  uint64_t count_ = 0;
  double real_min_ = kInfinity;
  double real_max_ = -kInfinity;
  double real_sum_ = 0;
  std::string text_min_;  // Cut a little past the longest that is stored.
  std::string text_max_;
  bool has_text_ = false;
  bool has_null_ = false;
  bool sum_overflowed_ = false;
};

/// Without zeros at the end of its fraction, as statistics and bloom filters have it.
std::string decimal_text(Int128 value, int scale);

}  // namespace decant::orc
