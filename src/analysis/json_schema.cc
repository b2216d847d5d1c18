#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/schema_languages.h"
#include "core/buffer.h"
#include "core/strings.h"
#include "schema/carry.h"
#include "schema/declare.h"
#include "values/print.h"

namespace decant {
namespace {

using arrow::Type;

// RFC 3339, which "format" means, has no time without an offset and no year beyond 9999.
constexpr std::string_view kDate = R"([+-]?\\d{4,}-\\d\\d-\\d\\d)";
constexpr std::string_view kTime = R"(\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?)";

/// A schema's "type", and its other keywords, each after a comma.
struct Keywords {
  std::vector<std::string> types;
  std::string rest;
};

Keywords text_like(std::string_view pattern) {
  return {{"string"}, fmt::format(R"(,"pattern":"^{}$")", pattern)};
}

std::string quoted_list(std::vector<std::string> items, bool with_null = false) {
  for (std::string& item : items) item = json_string(item);
  if (with_null) items.emplace_back("null");
  return "[" + join(items, ",") + "]";
}

std::string schema_of(const Declared& declared, bool is_nullable);

std::string object_keywords(std::span<const Declared> fields, bool are_members) {
  // Of a key that is repeated, readers keep one value or another.
  std::vector<std::string> names;
  std::map<std::string, std::vector<std::string>> schemas;
  for (const Declared& field : fields) {
    if (!schemas.contains(field.name())) names.push_back(field.name());
    schemas[field.name()].push_back(schema_of(field, are_members || !field.is_required()));
  }
  std::vector<std::string> properties;
  for (const std::string& name : names) {
    const std::vector<std::string>& own = schemas[name];
    properties.push_back(json_string(name) + ":" +
                         (own.size() == 1 ? own[0] : R"({"anyOf":[)" + join(own, ",") + "]}"));
  }
  return fmt::format(R"(,"properties":{{{}}},"required":{},"additionalProperties":false)",
                     join(properties, ","), quoted_list(names));
}

Keywords integer_keywords(const arrow::DataType& type) {
  const uint64_t most = low_bits(value_bits(type));
  const int64_t least = arrow::is_signed_integer(type.id()) ? -static_cast<int64_t>(most) - 1 : 0;
  return {{"integer"}, fmt::format(R"(,"minimum":{},"maximum":{})", least, most)};
}

Keywords list_keywords(const Declared& item) {
  return {{"array"}, R"(,"items":)" + schema_of(item, !item.is_required())};
}

/// For a union, or a type that text formats hold.
Keywords keywords_of(const Declared& declared) {
  const arrow::DataType& type = *declared.type();
  if (declared.is_union()) return {{"object"}, object_keywords(declared.children, true)};
  if (is_uuid(type)) return {{"string"}, R"(,"format":"uuid")"};
  if (arrow::is_integer(type.id())) return integer_keywords(type);
  if (arrow::is_decimal(type.id())) return {{"number"}};
  if (arrow::is_floating(type.id()))
    return {{"number", "string"}, text_like("(NaN|-?Infinity)").rest};
  switch (type.id()) {
    case Type::NA: return {};
    case Type::BOOL: return {{"boolean"}};
    case Type::BINARY:
    case Type::FIXED_SIZE_BINARY: return {{"string"}, R"(,"contentEncoding":"base64")"};
    case Type::DATE32: return text_like(kDate);
    case Type::TIME32:
    case Type::TIME64: return text_like(kTime);
    case Type::TIMESTAMP: {
      const bool is_zoned = !static_cast<const arrow::TimestampType&>(type).timezone().empty();
      return text_like(fmt::format("{}T{}{}", kDate, kTime, is_zoned ? "Z" : ""));
    }
    case Type::DURATION: return text_like(R"(-?PT\\d+(\\.\\d+)?S)");
    case Type::STRUCT: return {{"object"}, object_keywords(declared.children, false)};
    case Type::LIST: return list_keywords(declared.children[0]);
    case Type::MAP: {
      const Declared& value = declared.children[0].children[1];
      return {{"object"}, R"(,"additionalProperties":)" + schema_of(value, !value.is_required())};
    }
    default: return {{"string"}};
  }
}

std::string schema_of(const Declared& declared, bool is_nullable) {
  if (is_json(*declared.text_type) && !declared.is_union()) return "{}";
  if (declared.symbols) return R"({"enum":)" + quoted_list(*declared.symbols, is_nullable) + "}";
  // Without Avro's word for it, a field that is not nullable may yet hold nulls in its encoding.
  const Type::type id = declared.type()->storage_id();
  if (declared.avro == nullptr) {
    is_nullable |= arrow::is_union(id) || id == Type::DICTIONARY || id == Type::RUN_END_ENCODED;
  }
  Keywords own;
  if (declared.type()->id() == Type::DATE64) {  // One with a time of day is written with it.
    own = text_like(fmt::format("{}(T{})?", kDate, kTime));
  } else if (declared.is_union() || declared.type()->id() == declared.text_type->id()) {
    own = keywords_of(declared);
  } else if (declared.text_type->id() == Type::LIST && declared.children.size() == 1) {
    own = list_keywords(declared.children[0]);
  } else {
    return schema_of(declare(arrow::field("", declared.text_type)), is_nullable);
  }
  if (is_nullable || own.types.empty()) own.types.emplace_back("null");
  const std::string types =
      own.types.size() == 1 ? json_string(own.types[0]) : quoted_list(own.types);
  return R"({"type":)" + types + own.rest + "}";
}

}  // namespace

std::string json_schema(const arrow::Schema& schema) {
  const DeclaredSchema declared(schema, DeclaredSchema::Role::kInput);
  return R"({"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object")" +
         object_keywords(declared.columns(), false) + "}";
}

}  // namespace decant
