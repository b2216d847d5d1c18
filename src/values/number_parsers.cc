#include <arrow/type.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>

#include <cmath>
#include <limits>

#include "values/evidence.h"
#include "values/number.h"
#include "values/parser_base.h"
#include "values/short_numbers.h"

namespace decant {
namespace {

/// Scans numbers as a column spells them.
class NumberScanner {
 public:
  explicit NumberScanner(const ColumnPlan& plan) : plan_(plan) {}

  /// The decimal mark for the vector kernel.
  [[nodiscard]] char vector_point() const {
    const char point = plan_.spelling.point.value_or('0');
    return plan_.evidence == nullptr || plan_.evidence->is_sure_of(point) ? point : '0';
  }

  /// The value that `convert` makes of the number in `text`.
  template <class Convert>
  auto read(std::string_view text, bool fits_double, Convert convert) {
    const std::optional<Number> number = scan(text);
    const auto value = number && is_allowed(*number) ? convert(*number) : std::nullopt;
    if (value && plan_.evidence != nullptr) {
      // Otherwise the text has a comma, or a point that could still be read two ways.
      const bool is_as_written = number->text.data() == text.data();
      if (is_as_written && (number->is_integer() || vector_point() == '.')) {
        plan_.evidence->note(*number, fits_double);
      } else {
        plan_.evidence->observe(text, plan_.rules);
      }
    }
    return value;
  }

 private:
  [[nodiscard]] bool is_allowed(const Number& number) const {
    if (plan_.fit == Fit::kRounded) return true;
    if (plan_.rules.syntax == Syntax::kJsonLiteral) return number.is_json();
    return (number.form & Number::kPadded) == 0;
  }

  std::optional<Number> scan(std::string_view text) {
    const auto [point, grouped, order] = plan_.spelling;
    if (point == '.' && !grouped) return scan_number(text);
    auto respelled = respell_number(text, point.value_or('.'), storage_);
    if (!point) {
      const auto with_comma = respell_number(text, ',', other_storage_);
      if (respelled && with_comma && respelled->text != with_comma->text) return std::nullopt;
      if (!respelled) respelled = with_comma;
    }
    if (!respelled || (respelled->was_grouped && !grouped)) return std::nullopt;
    return scan_number(respelled->text);
  }

  const ColumnPlan& plan_;
  std::string storage_;
  std::string other_storage_;
};

template <class T>
class IntegerParser final : public FixedParser<IntegerParser<T>, T> {
 public:
  explicit IntegerParser(ColumnPlan plan) : FixedParser<IntegerParser, T>(std::move(plan)) {}

  ParsedCells convert_run(const Cells& cells, T* out) {
    if constexpr (std::is_same_v<T, int64_t>) {
      Evidence* const evidence = this->plan().evidence;
      const ShortNumbers numbers = parse_short_integers(
          cells, evidence != nullptr ? evidence->largest_short_integer() : INT64_MAX, out);
      if (evidence != nullptr) evidence->note(numbers);
      return numbers;
    } else {
      std::array<int64_t, ParsedCells::kMost + kSlack> wide;
      ShortNumbers numbers = parse_short_integers(cells, INT64_MAX, wide.data());
      for (size_t i = 0; i < cells.count; ++i) {
        out[i] = static_cast<T>(wide[i]);
        if (!std::in_range<T>(wide[i])) [[unlikely]] {
          numbers.parsed[i / 64] &= ~(uint64_t{1} << (i % 64));
          numbers.other[i / 64] |= uint64_t{1} << (i % 64);
        }
      }
      return numbers;
    }
  }

  std::optional<T> convert(std::string_view text) {
    return scanner_.read(text, false, [this](const Number& number) -> std::optional<T> {
      const std::optional<Int128> value = to_scaled(number, 20, 0, this->plan().fit);
      if (!value || *value != static_cast<T>(*value)) return std::nullopt;
      return static_cast<T>(*value);
    });
  }

 private:
  NumberScanner scanner_{this->plan()};
};

template <class T>
class FloatParser final : public FixedParser<FloatParser<T>, T> {
 public:
  explicit FloatParser(ColumnPlan plan) : FixedParser<FloatParser, T>(std::move(plan)) {}

  ParsedCells convert_run(const Cells& cells, T* out) {
    if constexpr (std::is_same_v<T, double>) {
      const ShortNumbers numbers = parse_short_doubles(cells, scanner_.vector_point(), out);
      if (this->plan().evidence != nullptr) this->plan().evidence->note(numbers);
      return numbers;
    } else {
      return FixedParser<FloatParser, T>::convert_run(cells, out);
    }
  }

  std::optional<T> convert(std::string_view text) {
    return scanner_.read(
        text, true, [this](const Number& number) { return to_float<T>(number, this->plan().fit); });
  }

 private:
  NumberScanner scanner_{this->plan()};
};

class HalfFloatParser final : public FixedParser<HalfFloatParser, uint16_t> {
 public:
  explicit HalfFloatParser(ColumnPlan plan) : FixedParser(std::move(plan)) {}

  std::optional<uint16_t> convert(std::string_view text) {
    return scanner_.read(text, false, [this](const Number& number) -> std::optional<uint16_t> {
      const std::optional<float> value = to_float<float>(number, plan().fit);
      if (!value) return std::nullopt;
      const auto half = arrow::util::Float16::FromFloat(*value);
      const bool fits = plan().fit == Fit::kExact ? half.is_nan() || half.ToFloat() == *value
                                                  : half.is_infinity() == std::isinf(*value);
      return fits ? std::optional(half.bits()) : std::nullopt;
    });
  }

 private:
  NumberScanner scanner_{plan()};
};

/// T is Int128, or the four words of a wider decimal.
template <class T>
class DecimalParser final : public FixedParser<DecimalParser<T>, T> {
 public:
  explicit DecimalParser(ColumnPlan plan) : FixedParser<DecimalParser, T>(std::move(plan)) {}

  std::optional<T> convert(std::string_view text) {
    return scanner_.read(text, false, [this](const Number& number) -> std::optional<T> {
      if constexpr (std::is_same_v<T, Int128>) {
        return to_scaled(number, type_.precision(), type_.scale(), this->plan().fit);
      } else {
        return to_scaled_digits(number, type_.precision(), type_.scale(), this->plan().fit)
            .transform([&](const std::string& digits) {
              return arrow::Decimal256((number.negative ? "-0" : "0") + digits)
                  .little_endian_array();
            });
      }
    });
  }

 private:
  NumberScanner scanner_{this->plan()};
  const arrow::DecimalType& type_ = static_cast<const arrow::DecimalType&>(*this->plan().type);
};

}  // namespace

std::unique_ptr<ColumnParser> make_number_parser(ColumnPlan plan) {
  using arrow::Type;
  switch (plan.type->id()) {
    case Type::INT8: return std::make_unique<IntegerParser<int8_t>>(std::move(plan));
    case Type::INT16: return std::make_unique<IntegerParser<int16_t>>(std::move(plan));
    case Type::INT32: return std::make_unique<IntegerParser<int32_t>>(std::move(plan));
    case Type::INT64: return std::make_unique<IntegerParser<int64_t>>(std::move(plan));
    case Type::UINT8: return std::make_unique<IntegerParser<uint8_t>>(std::move(plan));
    case Type::UINT16: return std::make_unique<IntegerParser<uint16_t>>(std::move(plan));
    case Type::UINT32: return std::make_unique<IntegerParser<uint32_t>>(std::move(plan));
    case Type::UINT64: return std::make_unique<IntegerParser<uint64_t>>(std::move(plan));
    case Type::HALF_FLOAT: return std::make_unique<HalfFloatParser>(std::move(plan));
    case Type::FLOAT: return std::make_unique<FloatParser<float>>(std::move(plan));
    case Type::DOUBLE: return std::make_unique<FloatParser<double>>(std::move(plan));
    case Type::DECIMAL128: return std::make_unique<DecimalParser<Int128>>(std::move(plan));
    default: return std::make_unique<DecimalParser<std::array<uint64_t, 4>>>(std::move(plan));
  }
}

}  // namespace decant
