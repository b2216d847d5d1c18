#include "values/print.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>
#include <fmt/format.h>
#include <simdutf.h>

#include <cmath>

#include "core/check.h"
#include "core/offsets.h"
#include "values/byte_scan.h"
#include "values/json_text.h"
#include "values/number.h"
#include "values/print_scalars.h"
#include "values/scalar_printer.h"
#include "values/type_text.h"

namespace decant {
namespace {

using arrow::TimeUnit;
using arrow::Type;

constexpr size_t kLongestEscape = 6;

char* put_escape(char* out, char c) {
  constexpr std::string_view kShort = "\"\\\n\r\t";
  *out++ = '\\';
  if (const size_t index = kShort.find(c); index != std::string_view::npos) {
    *out++ = "\"\\nrt"[index];
    return out;
  }
  return fmt::format_to(out, "u{:04x}", int{c});
}

char* put_json_string(char* out, const SpecialBytes& specials, Span span) {
  *out++ = '"';
  out = specials.copy(out, span.at, span.size, put_escape);
  *out++ = '"';
  return out;
}

/// Strings, or the plain text of other values, which is what a map's keys become.
class StringPrinter final : public Printer {
 public:
  StringPrinter(const Setting& setting, Style style, PrinterPtr plain = nullptr)
      : Printer(setting), style_(style), plain_(std::move(plain)) {}

 private:
  void print_values(const Selection& values) override {
    const Pieces texts = plain_ ? plain_->print(values) : strings_.of(values);
    if (style_ == Style::kPlain) {
      return each(values, texts.bytes,
                  [&](char* out, size_t i, int64_t) { return put_piece(out, texts[i]); });
    }
    const size_t escapes = specials_.mark(texts.text, '"', '\\');
    each(values, texts.bytes + 2 * values.count + kLongestEscape * escapes,
         [&](char* out, size_t i, int64_t) {
           return put_json_string(out, specials_, texts.spans[i]);
         });
  }

  Style style_;
  PrinterPtr plain_;
  StringPieces strings_;
  SpecialBytes specials_;
};

/// Checked and put on one line, since other writers may have stored anything under this type.
class JsonPrinter final : public Printer {
 public:
  using Printer::Printer;

 private:
  void print_values(const Selection& values) override {
    const Pieces texts = strings_.of(values);
    minified_.clear();
    size_t* const ends = ends_.reset(values.count + 1);
    ends[0] = 0;
    for (size_t i = 0; i < values.count; ++i) {
      append_minified(texts[i], scratch_, minified_);
      ends[i + 1] = minified_.size();
    }
    each(values, minified_.size(), [&](char* out, size_t i, int64_t) {
      return put_piece(out, {&minified_[ends[i]], ends[i + 1] - ends[i]});
    });
  }

  StringPieces strings_;
  JsonText scratch_;
  Bytes minified_;
  Buffer<size_t> ends_;
};

/// Each item begins with a comma, and the first one's gives way to the bracket.
class BracketPrinter final : public ListPrinter {
 public:
  BracketPrinter(const Setting& setting, PrinterPtr items, std::string_view brackets)
      : ListPrinter(setting, std::move(items)), open_(brackets[0]), close_(brackets[1]) {}

 private:
  void print_values(const Selection& lists) override {
    each_list(lists, 2, [this](char* out, int32_t count, auto put_items) {
      char* const end = put_items(out) + (count == 0 ? 1 : 0);
      *out = open_;
      *end = close_;
      return end + 1;
    });
  }

  char open_;
  char close_;
};

class ScalarPrinter final : public Printer {
 public:
  ScalarPrinter(const Setting& setting, TypePtr type, Style style)
      : Printer(setting), type_(std::move(type)), quotes_(style == Style::kJson ? 1 : 0) {}

 private:
  /// For text that JSON has as a string, and that needs no escapes.
  template <class Print>
  static char* put_quoted(char* out, size_t quotes, Print print) {
    *out = '"';
    out = print(out + quotes);
    *out = '"';
    return out + quotes;
  }

  template <class T, class Print>
  void each_quoted(const Selection& values, Print print) {
    each_value<T>(values, kLongestScalar, [=, quotes = quotes_](char* out, const T& value) {
      return put_quoted(out, quotes, [&](char* at) { return print(at, value); });
    });
  }

  template <class T>
  void integers(const Selection& values) {
    each_value<T>(values, kLongestScalar,
                  [](char* out, T value) { return print_integer(out, value); });
  }

  template <class T, class Widen = std::identity>
  void floats(const Selection& values, Widen widen = {}) {
    each_value<T>(values, kLongestScalar, [=, quotes = quotes_](char* out, T stored) {
      const auto print = [value = widen(stored)](char* at) { return print_float(at, value); };
      return std::isfinite(widen(stored)) ? print(out) : put_quoted(out, quotes, print);
    });
  }

  template <class Decimal>
  void decimals(const Selection& values) {
    const int scale = static_cast<const arrow::DecimalType&>(*type_).scale();
    using Words = std::array<int64_t, sizeof(Decimal) / 8>;
    each_value<Words>(
        values, 2 * kLongestScalar + std::abs(scale), [=](char* out, const Words& words) {
          if (std::ranges::all_of(words.begin() + 1, words.end(),
                                  [&](int64_t word) { return word == words[0] >> 63; })) {
            return place_point(out, print_integer(out, words[0]), scale);
          }
          const std::string digits =
              Decimal(reinterpret_cast<const uint8_t*>(&words)).ToIntegerString();
          return place_point(out, std::ranges::copy(digits, out).out, scale);
        });
  }

  template <class TimeType, class Print>
  void ticks(const Selection& values, Print print) {
    each_quoted<typename TimeType::c_type>(
        values, [print, unit = static_cast<const TimeType&>(*type_).unit()](
                    char* out, int64_t value) { return print(out, value, unit); });
  }

  void timestamps(const Selection& values) {
    const bool zoned = !static_cast<const arrow::TimestampType&>(*type_).timezone().empty();
    ticks<arrow::TimestampType>(values, [zoned](char* out, int64_t value, TimeUnit::type unit) {
      return print_timestamp(out, value, unit, zoned);
    });
  }

  template <class BytesOf>
  void base64(const Selection& values, size_t bytes, BytesOf bytes_of) {
    each(values, bytes / 3 * 4 + 10 * values.count, [&](char* out, size_t i, int64_t position) {
      const std::string_view raw = bytes_of(i, position);
      return put_quoted(out, quotes_, [&](char* at) {
        return at + simdutf::binary_to_base64(raw.data(), raw.size(), at);
      });
    });
  }

  void binaries(const Selection& values) {
    const Pieces all = strings_.of(values);
    base64(values, all.bytes, [&](size_t i, int64_t) { return all[i]; });
  }

  void fixed_binaries(const Selection& values) {
    const size_t width = type_->byte_width();
    const char* const all = values.array->GetValues<char>(1, 0);
    base64(values, values.count * width, [&](size_t, int64_t position) {
      return std::string_view(all + position * width, width);
    });
  }

  void bools(const Selection& values) {
    const uint8_t* const bits = values.array->buffers[1]->data();
    each(values, 5 * values.count, [bits](char* out, size_t, int64_t position) {
      const size_t bit = arrow::bit_util::GetBit(bits, position) ? 1 : 0;
      std::memcpy(out, &"falsetrue"[5 * bit], 5);
      return out + 5 - bit;
    });
  }

  void print_values(const Selection& values) override {
    switch (type_->id()) {
      case Type::BOOL: return bools(values);
      case Type::INT8: return integers<int8_t>(values);
      case Type::INT16: return integers<int16_t>(values);
      case Type::INT32: return integers<int32_t>(values);
      case Type::INT64: return integers<int64_t>(values);
      case Type::UINT8: return integers<uint8_t>(values);
      case Type::UINT16: return integers<uint16_t>(values);
      case Type::UINT32: return integers<uint32_t>(values);
      case Type::UINT64: return integers<uint64_t>(values);
      case Type::HALF_FLOAT:
        return floats<uint16_t>(
            values, [](uint16_t bits) { return arrow::util::Float16::FromBits(bits).ToFloat(); });
      case Type::FLOAT: return floats<float>(values);
      case Type::DOUBLE: return floats<double>(values);
      case Type::DECIMAL128: return decimals<arrow::Decimal128>(values);
      case Type::DECIMAL256: return decimals<arrow::Decimal256>(values);
      case Type::DATE32: return each_quoted<int32_t>(values, print_date);
      case Type::TIME32: return ticks<arrow::Time32Type>(values, print_time_of_day);
      case Type::TIME64: return ticks<arrow::Time64Type>(values, print_time_of_day);
      case Type::DURATION: return ticks<arrow::DurationType>(values, print_duration);
      case Type::TIMESTAMP: return timestamps(values);
      case Type::BINARY: return binaries(values);
      case Type::FIXED_SIZE_BINARY: return fixed_binaries(values);
      default:
        if (!is_uuid(*type_)) throw Error(type_text(*type_) + " has no text form");
        each_quoted<Uuid>(values,
                          [](char* out, const Uuid& id) { return print_uuid(out, id.data()); });
    }
  }

  TypePtr type_;
  size_t quotes_;
  StringPieces strings_;
};

PrinterPtr make_entry_printer(const arrow::MapType& map) {
  const bool is_string = map.key_type()->id() == Type::STRING;
  std::vector<PrinterPtr> entry;
  entry.push_back(std::make_unique<StringPrinter>(
      Setting{}, Style::kJson,
      is_string ? nullptr : make_text_printer(map.key_type(), Style::kPlain)));
  entry.push_back(make_text_printer(map.item_type(), Style::kJson, ":"));
  return make_struct_printer({.prefix = ","}, std::move(entry), "");
}

}  // namespace

PrinterPtr make_text_printer(const TypePtr& type, Style style, const std::string& prefix) {
  const Setting setting{.prefix = prefix, .null = prefix + (style == Style::kJson ? "null" : "")};
  if (is_json(*type)) return std::make_unique<JsonPrinter>(setting);
  switch (type->id()) {
    case Type::STRING: return std::make_unique<StringPrinter>(setting, style);
    case Type::STRUCT:
      return make_struct_printer(setting, make_member_printers(type->fields(), "{"),
                                 type->num_fields() == 0 ? "{}" : "}");
    case Type::LIST:
      return std::make_unique<BracketPrinter>(
          setting, make_text_printer(type->field(0)->type(), Style::kJson, ","), "[]");
    case Type::MAP:
      return std::make_unique<BracketPrinter>(
          setting, make_entry_printer(static_cast<const arrow::MapType&>(*type)), "{}");
    default: return std::make_unique<ScalarPrinter>(setting, type, style);
  }
}

PrinterPtr make_scalar_printer(const TypePtr& type, const Setting& setting) {
  return std::make_unique<ScalarPrinter>(setting, type, Style::kPlain);
}

std::vector<PrinterPtr> make_member_printers(const arrow::FieldVector& fields,
                                             const std::string& opening) {
  std::vector<PrinterPtr> members;
  for (const auto& field : fields) {
    const std::string key = (members.empty() ? opening : ",") + json_string(field->name()) + ":";
    members.push_back(make_text_printer(field->type(), Style::kJson, key));
  }
  return members;
}

Printed::Printed(const ArrayPtr& array, Style style)
    : printer_(make_text_printer(array->type(), style)),
      pieces_(printer_->print(Selection::of(*array->data(), 0, array->length()))) {}

ArrayPtr print_strings(const ArrayPtr& array, Style style) {
  const Printed printed(array, style);
  check_offset(printed.bytes());
  Buffer<int32_t> offsets;
  Bytes text;
  BitmapBuilder validity;
  offsets.push(0);
  char* const start = text.extend(printed.bytes());
  for (int64_t i = 0; i < array->length(); ++i) {
    offsets.push(static_cast<int32_t>(put_piece(start + offsets.back(), printed[i]) - start));
    validity.append(array->IsValid(i) ? 1 : 0, 1);
  }
  return std::make_shared<arrow::StringArray>(array->length(), offsets.finish(), text.finish(),
                                              validity.finish());
}

std::string json_string(std::string_view text) {
  Bytes in;
  in.append_text(text);
  SpecialBytes specials;
  Bytes out;
  out.room(text.size() + 2 + kLongestEscape * specials.mark(in.bytes(), '"', '\\'));
  return {out.data(),
          put_json_string(out.data(), specials, {0, static_cast<uint32_t>(text.size())})};
}

}  // namespace decant
