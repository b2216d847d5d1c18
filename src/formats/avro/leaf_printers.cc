#include "formats/avro/leaf_printers.h"

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>

#include <unordered_map>

#include "core/check.h"
#include "core/strings.h"
#include "formats/avro/binary.h"
#include "values/number.h"
#include "values/print_scalars.h"
#include "values/type_text.h"

namespace decant::avro {
namespace {

using arrow::Type;
using Kind = AvroType::Kind;

char* put_sized(char* out, std::string_view bytes) {
  return put_piece(put_long(out, std::ssize(bytes)), bytes);
}

/// How many bytes the little-endian two's complement number needs.
size_t needed_bytes(std::string_view number) {
  const char sign = (number.back() & 0x80) != 0 ? '\xFF' : '\0';
  const size_t last = number.find_last_not_of(sign);
  if (last == std::string_view::npos) return 1;
  return last + (((number[last] ^ sign) & 0x80) != 0 ? 2 : 1);
}

char* put_big_endian(char* out, std::string_view number, size_t size) {
  const size_t own = std::min(size, number.size());
  out = std::fill_n(out, size - own, (number.back() & 0x80) != 0 ? '\xFF' : '\0');
  return std::ranges::reverse_copy(number.substr(0, own), out).out;
}

char* put_duration(char* out, const arrow::MonthDayNanoIntervalType::MonthDayNanos& interval) {
  const auto [months, days, nanos] = interval;
  if (months < 0 || days < 0 || nanos % 1'000'000 != 0 ||
      !std::in_range<uint32_t>(nanos / 1'000'000)) {
    throw Error(
        "an Avro duration holds whole milliseconds and nothing negative, and an interval does not "
        "fit");
  }
  store(out, std::array{static_cast<uint32_t>(months), static_cast<uint32_t>(days),
                        static_cast<uint32_t>(nanos / 1'000'000)});
  return out + 12;
}

char* put_big_decimal(char* out, std::string_view text) {
  const std::optional<Number> number = scan_number(text);
  if (!number || (number->form & Number::kSpecial) != 0 || number->digits > 76) {
    throw Error(Problem{.reason = "a big-decimal needs a number of at most 76 digits",
                        .text = std::string(text)});
  }
  std::string digits = std::string(number->integer) + std::string(number->fraction);
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
  const auto bytes = arrow::Decimal256((number->negative ? "-" : "") + digits).ToBytes();
  const std::string_view integer(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  std::array<char, 2 * kSlack> inner{};
  const size_t size = needed_bytes(integer);
  char* const end =
      put_big_endian(put_long(inner.data(), static_cast<int64_t>(size)), integer, size);
  return put_sized(out, {inner.data(), put_long(end, number->scale())});
}

class LeafPrinter final : public Printer {
 public:
  LeafPrinter(const Setting& setting, const AvroType& type, TypePtr arrow_type)
      : Printer(setting), type_(type), arrow_type_(std::move(arrow_type)) {
    for (const std::string& symbol : type.symbols) symbols_.emplace(symbol, symbols_.size());
  }

 private:
  template <class T>
  void copies(const Selection& values) {
    each_value<T>(values, sizeof(T), [](char* out, T value) {
      store(out, value);
      return out + sizeof(T);
    });
  }

  /// `write(out, bytes)` writes at most `longest` bytes.
  template <class Write>
  void each_fixed(const Selection& values, size_t longest, Write write) {
    const size_t width = arrow_type_->byte_width();
    const char* const all = values.array->GetValues<char>(1, 0);
    each(values, values.count * longest, [&](char* out, size_t /*i*/, int64_t at) {
      return write(out, std::string_view(all + at * width, width));
    });
  }

  void decimals(const Selection& values) {
    const bool is_fixed = type_.kind == Kind::kFixed;
    each_fixed(
        values, std::max(type_.size, 1 + arrow_type_->byte_width()),
        [&](char* out, std::string_view number) {
          const size_t size = needed_bytes(number);
          if (!is_fixed)
            return put_big_endian(put_long(out, static_cast<int64_t>(size)), number, size);
          if (std::cmp_greater(size, type_.size)) {
            throw Error("a value has more digits than " + type_text(*arrow_type_) + " allows");
          }
          return put_big_endian(out, number, type_.size);
        });
  }

  void enums(const Selection& values) {
    auto data = values.array->Copy();
    data->length += std::exchange(data->offset, 0);
    const arrow::DictionaryArray codes(data);
    const auto& names = static_cast<const arrow::StringArray&>(*codes.dictionary());
    each(values, values.count * kLongestLong, [&](char* out, size_t /*i*/, int64_t at) {
      const std::string_view name = names.GetView(codes.GetValueIndex(at));
      const auto symbol = symbols_.find(name);
      if (symbol == symbols_.end()) {
        throw Error(Problem{.reason = "the enum " + in_quotes(type_.name) + " has no such symbol",
                            .hint = "the enum is from the Avro schema in the input's metadata; "
                                    "--cast COLUMN=string writes strings instead",
                            .text = std::string(name)});
      }
      return put_long(out, symbol->second);
    });
  }

  void strings(const Selection& values) {
    const Pieces texts = strings_.of(values);
    if (type_.kind == Kind::kBytes && arrow_type_->id() == Type::STRING) {
      return each(values, values.count * kLongestScalar,
                  [&](char* out, size_t i, int64_t) { return put_big_decimal(out, texts[i]); });
    }
    each(values, texts.bytes + values.count * kLongestLong,
         [&](char* out, size_t i, int64_t) { return put_sized(out, texts[i]); });
  }

  void print_values(const Selection& values) override {
    const Type::type id = arrow_type_->id();
    if (arrow::is_decimal(id)) return decimals(values);
    if (id == Type::INTERVAL_MONTH_DAY_NANO) {
      return each_value<arrow::MonthDayNanoIntervalType::MonthDayNanos>(values, 12, put_duration);
    }
    const auto put_number = [](char* out, int64_t value) { return put_long(out, value); };
    switch (type_.kind) {
      case Kind::kBoolean:
        return each(values, values.count,
                    [bits = values.array->buffers[1]->data()](char* out, size_t, int64_t at) {
                      *out = static_cast<char>(arrow::bit_util::GetBit(bits, at));
                      return out + 1;
                    });
      case Kind::kInt: return each_value<int32_t>(values, kLongestLong, put_number);
      case Kind::kLong: return each_value<int64_t>(values, kLongestLong, put_number);
      case Kind::kFloat: return copies<uint32_t>(values);
      case Kind::kDouble: return copies<uint64_t>(values);
      case Kind::kEnum: return enums(values);
      case Kind::kFixed:
        return each_fixed(values, type_.size, [](char* out, std::string_view bytes) {
          return std::ranges::copy(bytes, out).out;
        });
      default:
        if (!is_uuid(*arrow_type_)) return strings(values);
        each_value<Uuid>(values, kLongestScalar, [](char* out, const Uuid& uuid) {
          return print_uuid(put_long(out, 36), uuid.data());
        });
    }
  }

  const AvroType& type_;
  TypePtr arrow_type_;
  std::unordered_map<std::string_view, int64_t> symbols_;
  StringPieces strings_;
};

}  // namespace

PrinterPtr make_leaf_printer(const AvroType& type, const TypePtr& arrow_type,
                             const Setting& setting) {
  return std::make_unique<LeafPrinter>(setting, type, arrow_type);
}

}  // namespace decant::avro
