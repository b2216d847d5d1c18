#pragma once

// The arrays that expressions work on. Columns are first brought to a *working type*, so that the
// operations meet no encodings, views or narrow decimals.

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "core/offsets.h"
#include "decant/error.h"
#include "expressions/bits.h"
#include "values/calendar.h"
#include "values/number.h"
#include "values/types.h"

namespace decant {

enum class Kind : uint8_t {
  kNull,
  kBool,
  kInteger,
  kDecimal,
  kFloat,
  kText,
  kBytes,
  kUuid,
  kMoment,  ///< A date or a timestamp.
  kTime,
  kDuration,
  kOther,
};

Kind kind_of(const arrow::DataType& working);
inline bool is_number(Kind kind) { return kind >= Kind::kInteger && kind <= Kind::kFloat; }
inline bool has_bytes(Kind kind) { return kind >= Kind::kText && kind <= Kind::kUuid; }
inline bool has_ticks(Kind kind) { return kind >= Kind::kMoment && kind <= Kind::kDuration; }

TypePtr working_type(const TypePtr& type);
/// `values` may be coded.
DataPtr in_working_type(const DataPtr& values, const TypePtr& working);
DataPtr nulls(const TypePtr& type, int64_t count);

/// Of an integer or decimal type: how many digits it may have before and after the point.
int whole_digits(const arrow::DataType& type);
int scale_of(const arrow::DataType& type);
constexpr int kMostDigits = 38;
Int128 power_of_ten(int exponent);

constexpr int64_t kNanosPerDay = kSecondsPerDay * kNanosPerSecond;
/// How many nanoseconds the type's unit has.
int64_t tick_nanos(const arrow::DataType& type);
bool is_zoned(const arrow::DataType& type);

/// Calls `visit` with a value of the C type that holds the type's numbers or ticks. Not for bool or
/// decimal256.
template <class Visit>
auto with_c_type(const arrow::DataType& type, Visit visit) {
  switch (type.id()) {
    case arrow::Type::INT8: return visit(int8_t{});
    case arrow::Type::INT16: return visit(int16_t{});
    case arrow::Type::UINT8: return visit(uint8_t{});
    case arrow::Type::UINT16: return visit(uint16_t{});
    case arrow::Type::UINT32: return visit(uint32_t{});
    case arrow::Type::UINT64: return visit(uint64_t{});
    case arrow::Type::FLOAT: return visit(float{});
    case arrow::Type::DOUBLE: return visit(double{});
    case arrow::Type::DECIMAL128: return visit(Int128{});
    default: return type.byte_width() == 4 ? visit(int32_t{}) : visit(int64_t{});
  }
}

/// Where the values of a fixed width start. They need not be aligned.
inline const char* fixed_values(const arrow::ArrayData& array) {
  return array.GetValues<char>(1, array.offset * array.type->byte_width());
}

/// The array's numbers, ticks or bools as `T`; of decimals, their digits.
template <class T>
Buffer<T> widened(const arrow::ArrayData& array) {
  Buffer<T> wide;
  T* const out = wide.extend(array.length);
  if (array.type->id() == arrow::Type::BOOL) {
    const Bits bits = Bits::of_values(array);
    for (int64_t i = 0; i < array.length; ++i) out[i] = bits[i] ? 1 : 0;
    return wide;
  }
  with_c_type(*array.type, [out, in = fixed_values(array), count = array.length]<class C>(C) {
    for (int64_t i = 0; i < count; ++i) out[i] = static_cast<T>(load<C>(in + i * sizeof(C)));
  });
  return wide;
}

/// The strings, bytes or UUIDs of an array.
class Texts {
 public:
  explicit Texts(const arrow::ArrayData& array);

  std::string_view operator[](int64_t i) const {
    if (offsets_ == nullptr) return {bytes_ + i * sizeof(Uuid), sizeof(Uuid)};
    return {bytes_ + offsets_[i], static_cast<size_t>(offsets_[i + 1] - offsets_[i])};
  }

 private:
  const int32_t* offsets_ = nullptr;
  const char* bytes_;
};

using Operands = std::span<const DataPtr>;

/// The rows at which none of them, of which there is at least one, is null.
Bits all_valid(Operands operands);

/// An array of `valid.size()` values.
DataPtr make_values(const TypePtr& type, const Bits& valid, arrow::BufferVector buffers);

/// Calls `visit(i)` for each row. An error gets the row.
template <class Visit>
void for_each_row(int64_t count, Visit visit) {
  int64_t i = 0;
  try {
    for (; i < count; ++i) visit(i);
  } catch (Error& error) {
    error.problem().row = i + 1;
    throw;
  }
}

/// `compute(i)`, which gives the C type of `type`, for each row that is `valid`.
template <class Compute>
DataPtr map_fixed(const TypePtr& type, const Bits& valid, Compute compute) {
  using Value = decltype(compute(0));
  Buffer<Value> values;
  Value* const out = values.extend(valid.size());
  for_each_row(valid.size(), [&](int64_t i) { out[i] = valid[i] ? compute(i) : Value{}; });
  return make_values(type, valid, {values.finish()});
}

/// `append(i, out)` adds the string of each row that is `valid`.
template <class Append>
DataPtr map_texts(const TypePtr& type, const Bits& valid, Append append) {
  Buffer<int32_t> offsets;
  Bytes text;
  offsets.push(0);
  for_each_row(valid.size(), [&](int64_t i) {
    if (valid[i]) append(i, text);
    check_offset(text.size());
    offsets.push(static_cast<int32_t>(text.size()));
  });
  return make_values(type, valid, {offsets.finish(), text.finish()});
}

/// Says that the result for these operands' values at `row` does not fit `type`.
[[noreturn]] void fail_overflow(const arrow::DataType& type, Operands operands, int64_t row);

/// `compute(i)`, an Int128, as the integers, ticks or decimal digits of `type`, if they fit.
template <class Compute>
DataPtr map_checked(const TypePtr& type, Operands operands, Compute compute) {
  const auto narrowed = [&]<class C>(C, Int128 least, Int128 most) {
    return map_fixed(type, all_valid(operands), [&](int64_t i) {
      const Int128 value = compute(i);
      if (value < least || value > most) [[unlikely]]
        fail_overflow(*type, operands, i);
      return static_cast<C>(value);
    });
  };
  if (type->id() == arrow::Type::DECIMAL128) {
    const Int128 most = power_of_ten(whole_digits(*type) + scale_of(*type)) - 1;
    return narrowed(Int128{}, -most, most);
  }
  if (type->id() == arrow::Type::UINT64) return narrowed(uint64_t{}, 0, UINT64_MAX);
  return type->byte_width() == 4 ? narrowed(int32_t{}, INT32_MIN, INT32_MAX)
                                 : narrowed(int64_t{}, INT64_MIN, INT64_MAX);
}

/// What a step gives for a result that is beyond Int128. No type holds it.
constexpr Int128 kOverflow = std::numeric_limits<Int128>::max();

inline Int128 times(Int128 a, Int128 b) {
  Int128 product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kOverflow : product;
}

}  // namespace decant
