#include "schema/schema_file.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <simdjson.h>

#include "core/check.h"
#include "core/strings.h"
#include "io/source.h"
#include "schema/carry.h"
#include "values/print.h"
#include "values/type_text.h"

namespace decant {
namespace {

constexpr int64_t kVersion = 1;

[[noreturn]] void refuse(std::string_view detail) {
  throw Error(fmt::format("this is not a schema file: {}", detail),
              "--schema takes what `decant schema INPUT --json` prints");
}

std::shared_ptr<arrow::Field> parse_field(simdjson::dom::element entry) {
  std::string_view name;
  std::string_view type;
  if (entry["name"].get(name) != simdjson::SUCCESS ||
      entry["type"].get(type) != simdjson::SUCCESS) {
    refuse("each field needs a name and a type");
  }
  bool nullable = true;
  if (entry["nullable"].get(nullable) == simdjson::INCORRECT_TYPE) {
    refuse("\"nullable\" must be true or false");
  }
  const TypePtr parsed = in_column(std::string(name), [&] { return parse_type(type); });
  return arrow::field(std::string(name), restorable_type(parsed),
                      nullable || parsed->id() == arrow::Type::NA);
}

SchemaPtr parse_schema(const std::string& text) {
  simdjson::dom::parser parser;
  simdjson::dom::element document;
  if (const auto error = parser.parse(text).get(document)) refuse(simdjson::error_message(error));
  int64_t version = kVersion;
  if (document["version"].get(version) == simdjson::SUCCESS && version > kVersion) {
    throw Error("a later decant wrote this schema file");
  }
  simdjson::dom::array entries;
  if (document["fields"].get(entries) != simdjson::SUCCESS) refuse("it has no list of fields");
  arrow::FieldVector fields;
  for (const simdjson::dom::element entry : entries) fields.push_back(parse_field(entry));
  return arrow::schema(std::move(fields));
}

}  // namespace

std::string schema_json(const arrow::Schema& schema) {
  std::vector<std::string> fields;
  for (const auto& field : schema.fields()) {
    fields.push_back(fmt::format("\n    {{\"name\": {}, \"type\": {}, \"nullable\": {}}}",
                                 json_string(field->name()), json_string(type_text(*field->type())),
                                 field->nullable()));
  }
  return fmt::format("{{\n  \"version\": {},\n  \"fields\": [{}\n  ]\n}}\n", kVersion,
                     join(fields, ","));
}

SchemaPtr read_schema_file(const std::string& path) {
  return in_file(path, [&] {
    constexpr size_t kLargest = size_t{64} << 20;
    return parse_schema(make_seekable(open_source(path, true))->read_text(0, kLargest));
  });
}

}  // namespace decant
