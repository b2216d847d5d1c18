#include "values/print.h"

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>
#include <fmt/compile.h>
#include <simdutf.h>

#include <cmath>

#include "core/check.h"
#include "values/byte_scan.h"
#include "values/json_text.h"
#include "values/print_scalars.h"
#include "values/type_text.h"

namespace decant {
namespace {

using arrow::Type;

/// With every digit and no exponent.
void append_decimal(std::string digits, int scale, Bytes& out) {
  if (digits.starts_with('-')) {
    out.push('-');
    digits.erase(0, 1);
  }
  if (scale > 0) {
    if (std::ssize(digits) <= scale) digits.insert(0, scale + 1 - digits.size(), '0');
    digits.insert(digits.size() - scale, 1, '.');
  } else if (digits != "0") {
    digits.append(-scale, '0');
  }
  out.append_text(digits);
}

class ColumnPrinter {
 public:
  ColumnPrinter(const ArrayPtr& array, Style style)
      : type_(*array->type()), array_(storage_of(array)), json_(style == Style::kJson) {}

  Printed print() && {
    print_by_type();
    return std::move(printed_);
  }

 private:
  template <class Concrete>
  [[nodiscard]] const Concrete& as() const {
    return static_cast<const Concrete&>(*array_);
  }

  /// Calls `write(i)` to add the text of each value that is not null.
  template <class Write>
  void each(Write write) {
    const arrow::ArrayData& data = *array_->data();
    const bool all_null = type_.id() == Type::NA;
    const uint8_t* const validity = data.MayHaveNulls() ? data.GetValues<uint8_t>(0, 0) : nullptr;
    for (int64_t i = 0; i < data.length; ++i) {
      if (!all_null &&
          (validity == nullptr || arrow::bit_util::GetBit(validity, data.offset + i))) {
        write(i);
      } else if (json_) {
        out_.append_text("null");
      }
      printed_.end_value();
    }
  }

  /// For text that needs no escapes; `quote` says whether JSON has it as a string.
  template <class Print>
  void put(bool quote, size_t longest, Print print) {
    char* out = out_.room(longest + 2);
    if (quote && json_) *out++ = '"';
    out = print(out);
    if (quote && json_) *out++ = '"';
    out_.end_at(out);
  }

  template <class T, class Print>
  void each_value(bool quote, Print print) {
    const T* const values = array_->data()->GetValues<T>(1);
    each([&](int64_t i) {
      put(quote, kLongestScalar, [&](char* out) { return print(out, values[i]); });
    });
  }

  template <class T>
  void integers() {
    each_value<T>(false,
                  [](char* out, T value) { return fmt::format_to(out, FMT_COMPILE("{}"), value); });
  }

  template <class T, class Widen = std::identity>
  void floats(Widen widen = {}) {
    const T* const values = array_->data()->GetValues<T>(1);
    each([&](int64_t i) {
      const auto value = widen(values[i]);
      put(!std::isfinite(value), kLongestScalar,
          [&](char* out) { return print_float(out, value); });
    });
  }

  template <class Decimal>
  void decimals() {
    const int scale = static_cast<const arrow::DecimalType&>(type_).scale();
    each([&](int64_t i) {
      append_decimal(Decimal(as<arrow::FixedSizeBinaryArray>().GetValue(i)).ToIntegerString(),
                     scale, out_);
    });
  }

  template <class TimeType, class Print>
  void ticks(Print print) {
    const auto unit = static_cast<const TimeType&>(type_).unit();
    each_value<typename TimeType::c_type>(
        true, [&](char* out, int64_t value) { return print(out, value, unit); });
  }

  template <class Concrete>
  void base64() {
    each([&](int64_t i) {
      const std::string_view bytes = as<Concrete>().GetView(i);
      put(true, simdutf::base64_length_from_binary(bytes.size()), [&](char* out) {
        return out + simdutf::binary_to_base64(bytes.data(), bytes.size(), out);
      });
    });
  }

  void strings() {
    each([&](int64_t i) {
      const std::string_view text = as<arrow::StringArray>().GetView(i);
      if (json_) {
        append_json_string(text, out_);
      } else {
        out_.append_text(text);
      }
    });
  }

  /// Checked and put on one line, since other writers may have stored anything under this type.
  void json_values() {
    JsonText text;
    each([&](int64_t i) { append_minified(as<arrow::StringArray>().GetView(i), text, out_); });
  }

  void structs() {
    std::vector<Printed> members;
    for (const ArrayPtr& member : unwrap(as<arrow::StructArray>().Flatten())) {
      members.push_back(print_values(member, Style::kJson));
    }
    const RowJoiner joiner = json_object_joiner(type_.fields(), "");
    each([&](int64_t i) { joiner.append_row(members, i, out_); });
  }

  /// Calls `write(j)` for the elements of each list, which `elements` has from 0.
  template <class Write>
  void each_list(char open, char close, Write write) {
    const auto& list = as<arrow::ListArray>();
    each([&](int64_t i) {
      out_.push(open);
      for (int32_t j = 0; j < list.value_length(i); ++j) {
        if (j > 0) out_.push(',');
        write(list.value_offset(i) - list.value_offset(0) + j);
      }
      out_.push(close);
    });
  }

  [[nodiscard]] ArrayPtr elements() const {
    const auto& list = as<arrow::ListArray>();
    if (list.length() == 0) return list.values()->Slice(0, 0);
    const int32_t first = list.value_offset(0);
    return list.values()->Slice(first, list.value_offset(list.length()) - first);
  }

  void lists() {
    const Printed items = print_values(elements(), Style::kJson);
    each_list('[', ']', [&](size_t j) { out_.append_text(items[j]); });
  }

  void maps() {
    const auto entries = std::static_pointer_cast<arrow::StructArray>(elements());
    const Printed keys = print_values(entries->field(0), Style::kPlain);
    const Printed items = print_values(entries->field(1), Style::kJson);
    each_list('{', '}', [&](size_t j) {
      append_json_string(keys[j], out_);
      out_.push(':');
      out_.append_text(items[j]);
    });
  }

  void timestamps() {
    const bool zoned = !static_cast<const arrow::TimestampType&>(type_).timezone().empty();
    ticks<arrow::TimestampType>([zoned](char* out, int64_t value, arrow::TimeUnit::type unit) {
      return print_timestamp(out, value, unit, zoned);
    });
  }

  void print_by_type() {
    using Uuid = std::array<uint8_t, 16>;
    if (is_json(type_)) return json_values();
    if (is_uuid(type_)) {
      return each_value<Uuid>(true,
                              [](char* out, const Uuid& id) { return print_uuid(out, id.data()); });
    }
    switch (type_.id()) {
      case Type::NA: return each([](int64_t) {});
      case Type::BOOL:
        return each([&](int64_t i) {
          out_.append_text(as<arrow::BooleanArray>().Value(i) ? "true" : "false");
        });
      case Type::INT8: return integers<int8_t>();
      case Type::INT16: return integers<int16_t>();
      case Type::INT32: return integers<int32_t>();
      case Type::INT64: return integers<int64_t>();
      case Type::UINT8: return integers<uint8_t>();
      case Type::UINT16: return integers<uint16_t>();
      case Type::UINT32: return integers<uint32_t>();
      case Type::UINT64: return integers<uint64_t>();
      case Type::HALF_FLOAT:
        return floats<uint16_t>(
            [](uint16_t bits) { return arrow::util::Float16::FromBits(bits).ToFloat(); });
      case Type::FLOAT: return floats<float>();
      case Type::DOUBLE: return floats<double>();
      case Type::DECIMAL128: return decimals<arrow::Decimal128>();
      case Type::DECIMAL256: return decimals<arrow::Decimal256>();
      case Type::DATE32: return each_value<int32_t>(true, print_date);
      case Type::TIME32: return ticks<arrow::Time32Type>(print_time_of_day);
      case Type::TIME64: return ticks<arrow::Time64Type>(print_time_of_day);
      case Type::DURATION: return ticks<arrow::DurationType>(print_duration);
      case Type::TIMESTAMP: return timestamps();
      case Type::STRING: return strings();
      case Type::BINARY: return base64<arrow::BinaryArray>();
      case Type::FIXED_SIZE_BINARY: return base64<arrow::FixedSizeBinaryArray>();
      case Type::STRUCT: return structs();
      case Type::LIST: return lists();
      case Type::MAP: return maps();
      default: throw Error(type_text(type_) + " has no text form");
    }
  }

  const arrow::DataType& type_;
  ArrayPtr array_;
  bool json_;
  Printed printed_;
  Bytes& out_ = printed_.text();
};

}  // namespace

Printed print_values(const ArrayPtr& array, Style style) {
  return ColumnPrinter(array, style).print();
}

ArrayPtr print_strings(const ArrayPtr& array, Style style) {
  Printed printed = print_values(array, style);
  if (!std::in_range<int32_t>(printed.text().size())) {
    throw Error("the text of these values is over 2 GB");
  }
  Buffer<int32_t> offsets;
  BitmapBuilder validity;
  offsets.push(0);
  for (int64_t i = 0; i < array->length(); ++i) {
    offsets.push(offsets.back() + static_cast<int32_t>(printed[i].size()));
    validity.append(array->IsValid(i) ? 1 : 0, 1);
  }
  return std::make_shared<arrow::StringArray>(array->length(), offsets.finish(),
                                              printed.text().finish(), validity.finish());
}

RowJoiner::RowJoiner(std::span<const std::string> prefixes, std::string_view suffix) {
  for (const std::string& prefix : prefixes) glue_.add(prefix);
  glue_.add(suffix);
}

void RowJoiner::append_row(std::span<const Printed> columns, size_t row, Bytes& out) const {
  size_t size = glue_.text().size();
  for (const Printed& column : columns) size += column[row].size();
  char* at = out.extend(size);
  const auto put = [&](std::string_view text) {
    copy_with_slack(at, text.data(), text.size());
    at += text.size();
  };
  for (size_t i = 0; i < columns.size(); ++i) {
    put(glue_[i]);
    put(columns[i][row]);
  }
  put(glue_[columns.size()]);
}

RowJoiner json_object_joiner(const arrow::FieldVector& fields, std::string_view after) {
  std::vector<std::string> prefixes;
  for (const auto& field : fields) {
    prefixes.push_back((prefixes.empty() ? "{" : ",") + json_string(field->name()) + ":");
  }
  return {prefixes, std::string(fields.empty() ? "{}" : "}") + std::string(after)};
}

void append_json_string(std::string_view text, Bytes& out) {
  out.push('"');
  for (;;) {
    const size_t plain = find_special(text, '"', '\\');
    out.append_text(text.substr(0, plain));
    if (plain == text.size()) break;
    switch (const char c = text[plain]) {
      case '"': out.append_text("\\\""); break;
      case '\\': out.append_text("\\\\"); break;
      case '\n': out.append_text("\\n"); break;
      case '\r': out.append_text("\\r"); break;
      case '\t': out.append_text("\\t"); break;
      default: out.append_text(fmt::format("\\u{:04x}", int{c}));
    }
    text.remove_prefix(plain + 1);
  }
  out.push('"');
}

std::string json_string(std::string_view text) {
  Bytes out;
  append_json_string(text, out);
  return std::string(out.bytes());
}

}  // namespace decant
