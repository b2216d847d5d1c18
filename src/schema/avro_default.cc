#include "schema/avro_default.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>
#include <fmt/format.h>
#include <simdjson.h>
#include <simdutf.h>

#include <algorithm>

#include "core/check.h"
#include "core/strings.h"
#include "schema/avro_types.h"
#include "values/calendar.h"
#include "values/print.h"

namespace decant {
namespace {

using Json = simdjson::dom::element;
using Kind = AvroType::Kind;
using Text = std::optional<std::string>;

template <class Value>
std::string printed(Value value, const TypePtr& type) {
  const ArrayPtr array =
      unwrap(arrow::MakeArrayFromScalar(*unwrap(arrow::MakeScalar(type, std::move(value))), 1));
  return std::string(print_values(array, Style::kJson)[0]);
}

Text integer_text(Json json, const AvroType& type) {
  int64_t value = 0;
  if (json.get(value) != simdjson::SUCCESS) return std::nullopt;
  if (type.kind == Kind::kInt && !std::in_range<int32_t>(value)) return std::nullopt;
  const TypePtr leaf = original_leaf_type(type);
  if (arrow::is_time(leaf->id())) {
    const auto unit = static_cast<const arrow::TimeType&>(*leaf).unit();
    if (value < 0 || value >= kSecondsPerDay * ticks_per_second(unit)) return std::nullopt;
  }
  return printed(value, leaf);
}

Text float_text(Json json, const AvroType& type) {
  if (std::string_view word; json.get(word) == simdjson::SUCCESS) {
    const bool is_special = word == "NaN" || word == "Infinity" || word == "-Infinity";
    return is_special ? Text(json_string(word)) : std::nullopt;
  }
  double value = 0;
  if (json.get(value) != simdjson::SUCCESS) return std::nullopt;
  return printed(value, arrow_leaf_type(type));
}

Text decimal_text(const std::string& bytes, const arrow::DecimalType& type) {
  const auto value = arrow::Decimal256::FromBigEndian(
      reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int32_t>(bytes.size()));
  if (!value.ok() || !value->FitsInPrecision(type.precision())) return std::nullopt;
  return printed(*value, arrow::decimal256(type.precision(), type.scale()));
}

Text bytes_text(std::string_view text, const AvroType& type) {
  std::string bytes(text.size(), '\0');
  bytes.resize(simdutf::convert_utf8_to_latin1(text.data(), text.size(), bytes.data()));
  if (bytes.empty() != text.empty()) return std::nullopt;
  if (type.kind == Kind::kFixed && std::ssize(bytes) != type.size) return std::nullopt;

  const TypePtr leaf = arrow_leaf_type(type);
  if (arrow::is_decimal(leaf->id())) {
    return decimal_text(bytes, static_cast<const arrow::DecimalType&>(*leaf));
  }
  if (arrow::is_interval(leaf->id())) {
    return fmt::format(R"({{"months":{},"days":{},"nanoseconds":{}}})",
                       load<uint32_t>(bytes.data()), load<uint32_t>(&bytes[4]),
                       int64_t{load<uint32_t>(&bytes[8])} * 1'000'000);
  }
  if (leaf->id() == arrow::Type::STRING) return std::nullopt;  // A big-decimal.
  return printed(arrow::Buffer::FromString(bytes), leaf);
}

Text string_text(std::string_view text, const AvroType& type) {
  if (is_json(*original_leaf_type(type))) {
    simdjson::dom::parser parser;
    const bool is_valid = parser.parse(std::string(text)).error() == simdjson::SUCCESS;
    return is_valid ? Text(text) : std::nullopt;
  }
  return type.logical != "uuid" || parse_uuid(text) ? Text(json_string(text)) : std::nullopt;
}

class Translator {
 public:
  Text default_of(const AvroType::Field& field) {
    // A record's default may leave out a field whose own default holds that record again.
    if (!field.default_json || std::ranges::contains(open_, &field)) return std::nullopt;
    simdjson::dom::parser parser;
    Json json;
    if (parser.parse(*field.default_json).get(json) != simdjson::SUCCESS) return std::nullopt;
    open_.push_back(&field);
    Text text = value_of(json, *field.type);
    open_.pop_back();
    return text;
  }

 private:
  static constexpr int kMostValues = 1'000'000;

  Text value_of(Json json, const AvroType& type) {
    if (++count_ > kMostValues) throw Error("a default has over a million values");
    std::string_view text;
    const bool is_text = json.get(text) == simdjson::SUCCESS;
    switch (type.kind) {
      case Kind::kNull: return json.is_null() ? Text("null") : std::nullopt;
      case Kind::kBoolean: return json.is_bool() ? Text(simdjson::minify(json)) : std::nullopt;
      case Kind::kInt:
      case Kind::kLong: return integer_text(json, type);
      case Kind::kFloat:
      case Kind::kDouble: return float_text(json, type);
      case Kind::kBytes:
      case Kind::kFixed: return is_text ? bytes_text(text, type) : std::nullopt;
      case Kind::kString: return is_text ? string_text(text, type) : std::nullopt;
      case Kind::kEnum:
        return is_text && std::ranges::contains(type.symbols, text) ? Text(json_string(text))
                                                                    : std::nullopt;
      case Kind::kUnion: return union_of(json, type);
      case Kind::kArray: return json.is_array() ? list_of(json, type) : std::nullopt;
      case Kind::kMap: return json.is_object() ? map_of(json, type) : std::nullopt;
      case Kind::kRecord: return json.is_object() ? record_of(json, type) : std::nullopt;
    }
    return std::nullopt;
  }

  /// Of the first branch that it fits.
  Text union_of(Json json, const AvroType& type) {
    const AvroChoices choices(type);
    if (json.is_null()) return choices.null_tag ? Text("null") : std::nullopt;
    for (const AvroType* branch : choices.values) {
      Text text = value_of(json, *branch);
      if (!text) continue;
      if (choices.values.size() == 1) return text;
      return fmt::format("{{{}:{}}}", json_string(choices.name_of(*branch)), *text);
    }
    return std::nullopt;
  }

  Text list_of(Json json, const AvroType& type) {
    std::vector<std::string> items;
    for (const Json item : simdjson::dom::array(json)) {
      const Text text = value_of(item, *type.items);
      if (!text) return std::nullopt;
      items.push_back(*text);
    }
    return "[" + join(items, ",") + "]";
  }

  Text map_of(Json json, const AvroType& type) {
    std::vector<std::string> entries;
    for (const auto [key, item] : simdjson::dom::object(json)) {
      const Text text = value_of(item, *type.items);
      if (!text) return std::nullopt;
      entries.push_back(json_string(key) + ":" + *text);
    }
    return "{" + join(entries, ",") + "}";
  }

  Text record_of(Json json, const AvroType& type) {
    std::vector<std::string> entries;
    for (const AvroType::Field& field : type.fields) {
      Json item;
      const Text text = json[field.name].get(item) == simdjson::SUCCESS
                            ? value_of(item, *field.type)
                            : default_of(field);
      if (!text) return std::nullopt;
      entries.push_back(json_string(field.label) + ":" + *text);
    }
    return "{" + join(entries, ",") + "}";
  }

  std::vector<const AvroType::Field*> open_;
  int count_ = 0;
};

}  // namespace

std::optional<std::string> default_as_json(const AvroType::Field& field) {
  return Translator().default_of(field);
}

}  // namespace decant
