#include "values/type_text.h"

#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "core/check.h"
#include "core/strings.h"
#include "values/decimal_scale.h"

namespace decant {
namespace {

using arrow::Type;
using FieldPtr = std::shared_ptr<arrow::Field>;

constexpr std::array<std::string_view, 4> kUnits{"s", "ms", "us", "ns"};

struct NamedType {
  std::string_view name;
  TypePtr type;
};

/// The first name of a type is the one that is printed.
std::span<const NamedType> named_types() {
  static const auto kTypes = std::to_array<NamedType>({
      {"null", arrow::null()},
      {"bool", arrow::boolean()},
      {"int8", arrow::int8()},
      {"int16", arrow::int16()},
      {"int32", arrow::int32()},
      {"int64", arrow::int64()},
      {"uint8", arrow::uint8()},
      {"uint16", arrow::uint16()},
      {"uint32", arrow::uint32()},
      {"uint64", arrow::uint64()},
      {"float16", arrow::float16()},
      {"float32", arrow::float32()},
      {"double", arrow::float64()},
      {"string", arrow::utf8()},
      {"large_string", arrow::large_utf8()},
      {"string_view", arrow::utf8_view()},
      {"binary", arrow::binary()},
      {"large_binary", arrow::large_binary()},
      {"binary_view", arrow::binary_view()},
      {"date", arrow::date32()},
      {"date64", arrow::date64()},
      {"month_interval", arrow::month_interval()},
      {"day_time_interval", arrow::day_time_interval()},
      {"month_day_nano_interval", arrow::month_day_nano_interval()},
      {"json", arrow::extension::json()},
      {"uuid", arrow::extension::uuid()},
      {"boolean", arrow::boolean()},
      {"int", arrow::int64()},
      {"integer", arrow::int64()},
      {"bigint", arrow::int64()},
      {"float", arrow::float32()},
      {"float64", arrow::float64()},
      {"text", arrow::utf8()},
      {"varchar", arrow::utf8()},
      {"utf8", arrow::utf8()},
      {"date32", arrow::date32()},
      {"timestamptz", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")},
  });
  return kTypes;
}

bool is_word_character(char c) {
  return is_digit(c) || c == '_' || static_cast<unsigned>((c | 0x20) - 'a') < 26;
}

std::string name_text(const std::string& name) {
  if (!name.empty() && std::ranges::all_of(name, is_word_character)) return name;
  std::string text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

std::string field_text(const arrow::Field& field) {
  return type_text(*field.type()) + (field.nullable() ? "" : " not null");
}

std::string members_text(const arrow::DataType& type) {
  std::vector<std::string> members;
  for (const FieldPtr& field : type.fields()) {
    members.push_back(name_text(field->name()) + ": " + field_text(*field));
  }
  return join(members, ", ");
}

template <class Concrete>
const Concrete& as(const arrow::DataType& type) {
  return static_cast<const Concrete&>(type);
}

class TypeParser {
 public:
  explicit TypeParser(std::string_view text) : text_(text), rest_(text) {}

  TypePtr whole() {
    TypePtr result = type();
    if (!trim(rest_).empty()) fail();
    return result;
  }

 private:
  [[noreturn]] void fail() const {
    throw Error(Problem{.reason = "this is not a type",
                        .hint = "types are written like string, int64, double, decimal(10, 2), "
                                "date, timestamp[us, tz=UTC] or list<int32>",
                        .text = std::string(text_)});
  }

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) fail();
  }
  template <class T>
  T closed_by(std::string_view token, T value) {
    expect(token);
    return value;
  }

  std::string take_while(bool (*test)(char)) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, test));
    rest_.remove_prefix(taken.size());
    return std::string(taken);
  }
  std::string word() {
    rest_ = trim(rest_);
    return take_while(is_word_character);
  }

  std::string name() {
    if (!take("\"")) return word();
    for (std::string result;; result += '"', rest_.remove_prefix(1)) {
      result += take_while([](char c) { return c != '"'; });
      expect("\"");
      if (!rest_.starts_with('"')) return result;
    }
  }

  int integer() {
    rest_ = trim(rest_);
    int value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc()) fail();
    rest_ = {end, rest_.end()};
    return value;
  }
  int size() {
    const int value = integer();
    if (value < 0) fail();
    return value;
  }

  FieldPtr field(std::string name) {
    TypePtr field_type = type();
    const bool required = take("not null") && field_type->id() != Type::NA;
    return arrow::field(std::move(name), std::move(field_type), !required);
  }

  arrow::FieldVector members() {
    arrow::FieldVector fields;
    if (take(">")) return fields;
    do {
      fields.push_back(field(closed_by(":", name())));
    } while (take(","));
    return closed_by(">", fields);
  }

  TypePtr temporal(const std::string& kind) {
    auto unit = arrow::TimeUnit::MICRO;
    std::string zone;
    if (take("[")) {
      const auto* found = std::ranges::find(kUnits, word());
      if (found == kUnits.end()) fail();
      unit = static_cast<arrow::TimeUnit::type>(found - kUnits.begin());
      if (kind == "timestamp" && take(",")) {
        take("tz=");
        zone = trim(take_while([](char c) { return c != ']'; }));
      }
      expect("]");
    }
    if (kind == "timestamp") return arrow::timestamp(unit, zone);
    if (kind == "duration") return arrow::duration(unit);
    return unit < arrow::TimeUnit::MICRO ? arrow::time32(unit) : arrow::time64(unit);
  }

  TypePtr decimal(const std::string& kind) {
    expect("(");
    const int precision = integer();
    const int scale = closed_by(")", take(",") ? integer() : 0);
    require_usual_scale(scale);
    const bool wide = kind == "decimal256" || (kind == "decimal" && precision > 38);
    const Type::type id = wide                  ? Type::DECIMAL256
                          : kind == "decimal32" ? Type::DECIMAL32
                          : kind == "decimal64" ? Type::DECIMAL64
                                                : Type::DECIMAL128;
    return unwrap(arrow::DecimalType::Make(id, precision, scale));
  }

  TypePtr nested(const std::string& kind) {
    if (kind == "struct") return arrow::struct_(members());
    if (kind == "sparse_union") return arrow::sparse_union(members());
    if (kind == "dense_union") return arrow::dense_union(members());
    const FieldPtr first = field("item");
    if (kind == "list") return closed_by(">", arrow::list(first));
    if (kind == "large_list") return closed_by(">", arrow::large_list(first));
    if (kind == "list_view") return closed_by(">", arrow::list_view(first));
    if (kind == "large_list_view") return closed_by(">", arrow::large_list_view(first));
    expect(",");
    if (kind == "fixed_size_list") return closed_by(">", arrow::fixed_size_list(first, size()));
    const FieldPtr second = field("value");
    if (kind == "map") return closed_by(">", arrow::map(first->type(), second));
    if (kind == "run_end_encoded" && arrow::is_run_end_type(first->type()->id())) {
      return closed_by(">", arrow::run_end_encoded(first->type(), second->type()));
    }
    if (kind != "dictionary") fail();
    const bool ordered = take(",") && take("ordered");
    return closed_by(">",
                     unwrap(arrow::DictionaryType::Make(first->type(), second->type(), ordered)));
  }

  TypePtr type() {
    const std::string kind = lower(word());
    for (const NamedType& named : named_types()) {
      if (named.name == kind) return named.type;
    }
    if (kind == "timestamp" || kind == "time" || kind == "duration") return temporal(kind);
    if (kind.starts_with("decimal")) return decimal(kind);
    if (kind == "fixed_size_binary" && take("(")) {
      return closed_by(")", unwrap(arrow::FixedSizeBinaryType::Make(size())));
    }
    constexpr int kDeepest = 128;
    if (!take("<") || ++depth_ > kDeepest) fail();
    TypePtr result = nested(kind);
    --depth_;
    return result;
  }

  std::string_view text_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

std::string type_text(const arrow::DataType& type) {
  if (is_json(type)) return "json";
  for (const NamedType& named : named_types()) {
    if (named.type->id() == type.id() && named.type->Equals(type) && type.id() != Type::TIMESTAMP) {
      return std::string(named.name);
    }
  }
  switch (type.id()) {
    case Type::EXTENSION: return type_text(*as<arrow::ExtensionType>(type).storage_type());
    case Type::FIXED_SIZE_BINARY: return fmt::format("fixed_size_binary({})", type.byte_width());
    case Type::TIME32:
    case Type::TIME64: return fmt::format("time[{}]", kUnits[as<arrow::TimeType>(type).unit()]);
    case Type::DECIMAL128:
      return fmt::format("decimal({}, {})", as<arrow::DecimalType>(type).precision(),
                         as<arrow::DecimalType>(type).scale());
    case Type::LIST:
    case Type::LARGE_LIST:
    case Type::LIST_VIEW:
    case Type::LARGE_LIST_VIEW:
      return fmt::format("{}<{}>", type.name(), field_text(*type.field(0)));
    case Type::FIXED_SIZE_LIST:
      return fmt::format("fixed_size_list<{}, {}>", field_text(*type.field(0)),
                         as<arrow::FixedSizeListType>(type).list_size());
    case Type::MAP:
      return fmt::format("map<{}, {}>", type_text(*as<arrow::MapType>(type).key_type()),
                         field_text(*as<arrow::MapType>(type).item_field()));
    case Type::STRUCT:
    case Type::SPARSE_UNION:
    case Type::DENSE_UNION: return fmt::format("{}<{}>", type.name(), members_text(type));
    case Type::RUN_END_ENCODED:
      return fmt::format("run_end_encoded<{}, {}>", type_text(*type.field(0)->type()),
                         type_text(*type.field(1)->type()));
    case Type::DICTIONARY: {
      const auto& dictionary = as<arrow::DictionaryType>(type);
      return fmt::format("dictionary<{}, {}{}>", type_text(*dictionary.index_type()),
                         type_text(*dictionary.value_type()),
                         dictionary.ordered() ? ", ordered" : "");
    }
    default: return type.ToString();  // Arrow spells timestamps, durations and decimals as we do.
  }
}

TypePtr parse_type(std::string_view text) { return TypeParser(text).whole(); }

}  // namespace decant
