#include "schema/avro_schema.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "core/check.h"
#include "core/strings.h"
#include "io/source.h"

namespace decant {
namespace {

using Json = simdjson::dom::element;
using Kind = AvroType::Kind;

// In the order of Kind.
constexpr std::array<std::string_view, 14> kKindNames{
    "null",   "boolean", "int",  "long",   "float", "double", "bytes",
    "string", "fixed",   "enum", "record", "array", "map",    "union"};

[[noreturn]] void refuse(std::string_view detail) {
  throw Error(fmt::format("the Avro schema is not valid: {}", detail));
}

std::string without_comments(std::string_view json) {
  std::string kept;
  for (size_t at = 0; at < json.size();) {
    const std::string_view rest = json.substr(at);
    size_t size = 1;
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      const std::string_view end = rest[1] == '/' ? "\n" : "*/";
      at += std::min(rest.find(end, 2), rest.size()) + end.size();
      kept += ' ';
      continue;
    }
    if (rest[0] == '"') {
      while (size < rest.size() && rest[size] != '"') size += rest[size] == '\\' ? 2 : 1;
      ++size;
    }
    kept += rest.substr(0, size);
    at += size;
  }
  return kept;
}

std::optional<std::string> text_at(Json object, std::string_view key) {
  std::string_view text;
  if (object[key].get(text) != simdjson::SUCCESS) return std::nullopt;
  return std::string(text);
}

std::string required_text(Json object, std::string_view key, std::string_view owner) {
  std::optional<std::string> text = text_at(object, key);
  if (!text) refuse(fmt::format("{} has no \"{}\"", owner, key));
  return *text;
}

Json required(Json object, std::string_view key, std::string_view owner) {
  Json value;
  if (object[key].get(value) != simdjson::SUCCESS) {
    refuse(fmt::format("{} has no \"{}\"", in_quotes(owner), key));
  }
  return value;
}

/// -1 for anything but a count.
int count_at(Json object, std::string_view key, int absent) {
  int64_t count = 0;
  const simdjson::error_code error = object[key].get(count);
  if (error == simdjson::NO_SUCH_FIELD) return absent;
  return error == simdjson::SUCCESS && count >= 0 && count <= INT32_MAX ? static_cast<int>(count)
                                                                        : -1;
}

std::vector<std::string> texts_at(Json object, std::string_view key) {
  std::vector<std::string> texts;
  Json list;
  if (object[key].get(list) != simdjson::SUCCESS) return texts;
  if (!list.is_array()) refuse(fmt::format("\"{}\" must be a list of strings", key));
  for (const Json item : simdjson::dom::array(list)) {
    if (!item.is_string()) refuse(fmt::format("\"{}\" must be a list of strings", key));
    texts.emplace_back(std::string_view(item));
  }
  return texts;
}

std::string qualified(std::string_view name, std::string_view space) {
  if (name.starts_with('.')) return std::string(name.substr(1));
  return name.contains('.') || space.empty() ? std::string(name)
                                             : fmt::format("{}.{}", space, name);
}

void require_distinct(const auto& items, auto name_of, std::string_view owner) {
  std::unordered_set<std::string_view> seen;
  for (const auto& item : items) {
    const std::string& name = std::invoke(name_of, item);
    if (!seen.insert(name).second) refuse(fmt::format("{} has {} twice", owner, in_quotes(name)));
  }
}

/// Java takes letters beyond ASCII too.
bool is_legal(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, [](char c) {
    return c == '_' || (c & 0x80) != 0 || std::isalnum(c) != 0;
  });
}

class Parser {
 public:
  explicit Parser(std::deque<AvroType>& types) : types_(types) {}

  const AvroType* parse(Json json, const std::string& space) {
    if (json.is_array()) return parse_union(json, space);
    if (json.is_string()) return refer(json, space);
    if (!json.is_object()) refuse("a type must be a name, an object or a list");
    const Json inner = required(json, "type", "an object");
    if (!inner.is_string()) return parse(inner, space);

    const std::string_view kind_name =
        std::string_view(inner) == "error" ? "record" : std::string_view(inner);
    const std::optional<Kind> kind = kind_named(kind_name, Kind::kMap);
    if (!kind) return refer(kind_name, space);
    AvroType& type = add(*kind);
    type.label = text_at(json, kAvroLabel);
    type.original = text_at(json, kAvroOriginal).value_or("");
    type.logical = text_at(json, "logicalType").value_or("");
    type.precision = count_at(json, "precision", 0);
    type.scale = count_at(json, "scale", 0);
    if (kind == Kind::kArray) type.items = parse(required(json, "items", "array"), space);
    if (kind == Kind::kMap) type.items = parse(required(json, "values", "map"), space);
    if (type.is_named()) define(type, json, space);
    return &type;
  }

 private:
  static std::optional<Kind> kind_named(std::string_view name, Kind last) {
    const auto index = std::ranges::find(kKindNames, name) - kKindNames.begin();
    return index <= static_cast<int>(last) ? std::optional(static_cast<Kind>(index)) : std::nullopt;
  }

  AvroType& add(Kind kind) {
    return types_.emplace_back(kind, std::string(kKindNames[static_cast<size_t>(kind)]));
  }

  const AvroType* refer(std::string_view name, const std::string& space) {
    if (const std::optional<Kind> kind = kind_named(name, Kind::kString)) return &add(*kind);
    auto found = named_.find(qualified(name, space));
    if (found == named_.end()) found = named_.find(std::string(name));
    if (found == named_.end()) refuse("no type is named " + in_quotes(name));
    return found->second;
  }

  const AvroType* parse_union(Json json, const std::string& space) {
    AvroType& type = add(Kind::kUnion);
    for (const Json branch : simdjson::dom::array(json)) {
      type.branches.push_back(parse(branch, space));
      if (type.branches.back()->kind == Kind::kUnion) refuse("a union holds a union");
    }
    require_distinct(type.branches, &AvroType::name, "a union");
    return &type;
  }

  void define(AvroType& type, Json json, const std::string& outer_space) {
    type.name = qualified(required_text(json, "name", "a named type"),
                          text_at(json, "namespace").value_or(outer_space));
    if (!named_.emplace(type.name, &type).second)
      refuse(in_quotes(type.name) + " is defined twice");
    const std::string space =
        type.name.substr(0, type.name.contains('.') ? type.name.rfind('.') : 0);
    for (const std::string& alias : texts_at(json, "aliases")) {
      type.aliases.push_back(qualified(alias, space));
    }

    if (type.kind == Kind::kFixed) {
      type.size = count_at(json, "size", -1);
      if (type.size < 0) refuse(in_quotes(type.name) + " has no valid \"size\"");
    } else if (type.kind == Kind::kEnum) {
      required(json, "symbols", type.name);
      type.symbols = texts_at(json, "symbols");
      type.default_symbol = text_at(json, "default");
      require_distinct(type.symbols, std::identity(), in_quotes(type.name));
    } else {
      const Json fields = required(json, "fields", type.name);
      if (!fields.is_array()) refuse("\"fields\" must be a list");
      for (const Json field : simdjson::dom::array(fields)) {
        type.fields.push_back(parse_field(field, space));
      }
      require_distinct(type.fields, &AvroType::Field::name, in_quotes(type.name));
    }
  }

  AvroType::Field parse_field(Json json, const std::string& space) {
    AvroType::Field field{.name = required_text(json, "name", "a field")};
    field.label = text_at(json, kAvroLabel).value_or(field.name);
    field.type = parse(required(json, "type", field.name), space);
    field.aliases = texts_at(json, "aliases");
    if (Json value; json["default"].get(value) == simdjson::SUCCESS) {
      field.default_json = simdjson::minify(value);
    }
    return field;
  }

  std::deque<AvroType>& types_;
  std::unordered_map<std::string, const AvroType*> named_;
};

}  // namespace

AvroSchema::AvroSchema(std::string_view json) {
  simdjson::dom::parser parser;
  Json document;
  if (const auto error = parser.parse(without_comments(json)).get(document)) {
    refuse(fmt::format("it is not JSON ({})", simdjson::error_message(error)));
  }
  root_ = Parser(*types_).parse(document, "");
  json_ = simdjson::minify(document);
}

std::optional<std::string> AvroSchema::illegal_name() const {
  for (const AvroType& type : *types_) {
    if (!std::ranges::all_of(std::views::split(type.name, '.'),
                             [](auto part) { return is_legal(std::string_view(part)); }) ||
        type.name.empty()) {
      return type.name;
    }
    for (const AvroType::Field& field : type.fields) {
      if (!is_legal(field.name)) return field.name;
    }
    const auto symbol = std::ranges::find_if_not(type.symbols, is_legal);
    if (symbol != type.symbols.end()) return *symbol;
  }
  return std::nullopt;
}

AvroSchema read_avro_schema(const std::string& path) {
  return in_file(path, [&] { return AvroSchema(read_small_file(path)); });
}

}  // namespace decant
