#include "formats/delta/delta_schema.h"

#include <arrow/type.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "core/check.h"
#include "formats/delta/log_json.h"

namespace decant::delta {
namespace {

constexpr int kDeepest = 100;

[[noreturn]] void refuse_type(std::string_view name) {
  throw Error(fmt::format("its Delta type is {}, which decant does not read", in_quotes(name)));
}

TypePtr decimal_named(std::string_view name) {
  constexpr int kMostDigits = 38;
  std::string_view rest = name.substr(name.find('(') + 1);
  const auto take_number = [&](char before) {
    const std::string_view digits = trim(rest.substr(0, rest.find(before)));
    int number = -1;
    if (!rest.contains(before) ||
        std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end()) {
      refuse_type(name);
    }
    rest.remove_prefix(rest.find(before) + 1);
    return number;
  };
  const int precision = take_number(',');
  const int scale = take_number(')');
  if (precision < 1 || precision > kMostDigits || scale < 0 || scale > precision) refuse_type(name);
  return arrow::decimal128(precision, scale);
}

TypePtr primitive_named(std::string_view name) {
  static const std::map<std::string_view, TypePtr> kTypes{
      {"string", arrow::utf8()},
      {"long", arrow::int64()},
      {"integer", arrow::int32()},
      {"short", arrow::int16()},
      {"byte", arrow::int8()},
      {"float", arrow::float32()},
      {"double", arrow::float64()},
      {"decimal", arrow::decimal128(10, 0)},
      {"boolean", arrow::boolean()},
      {"binary", arrow::binary()},
      {"date", arrow::date32()},
      {"timestamp", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")},
      {"timestamp_ntz", arrow::timestamp(arrow::TimeUnit::MICRO)},
      {"void", arrow::null()},
  };
  if (const auto known = kTypes.find(name); known != kTypes.end()) return known->second;
  if (name.starts_with("decimal(")) return decimal_named(name);
  if (name.starts_with("varchar(") || name.starts_with("char(")) return arrow::utf8();
  refuse_type(name);
}

arrow::FieldVector fields_of(const std::vector<Column>& columns) {
  arrow::FieldVector fields;
  for (const Column& column : columns) fields.push_back(column.field);
  return fields;
}

class SchemaParser {
 public:
  explicit SchemaParser(ColumnMapping mapping) : mapping_(mapping) {}

  std::vector<Column> members_of(Json type, int depth) {
    std::vector<Column> columns;
    std::set<std::string> names;
    std::set<std::string> physical_names;
    for (const Json field : required_member<simdjson::dom::array>(type, "fields")) {
      const auto name = required_member<std::string>(field, "name");
      columns.push_back(in_column(name, [&] { return field_of(name, field, depth); }));
      if (!names.insert(name).second ||
          !physical_names.insert(columns.back().physical_name).second) {
        refuse_log("the schema has two fields for " + in_quotes(name));
      }
    }
    return columns;
  }

 private:
  Column field_of(const std::string& name, Json field, int depth) {
    Column column = column_of(name, required_member<Json>(field, "type"),
                              optional_member<bool>(field, "nullable").value_or(true), depth);
    if (const auto metadata = optional_member<simdjson::dom::object>(field, "metadata")) {
      for (const auto& [key, value] : *metadata) {
        column.metadata[std::string(key)] = simdjson::minify(value);
      }
    }
    if (mapping_ == ColumnMapping::kNone) return column;
    const auto metadata = required_member<Json>(field, "metadata");
    column.physical_name =
        required_member<std::string>(metadata, "delta.columnMapping.physicalName");
    column.id = mapping_ == ColumnMapping::kId
                    ? required_member<int64_t>(metadata, "delta.columnMapping.id")
                    : optional_member<int64_t>(metadata, "delta.columnMapping.id");
    return column;
  }

  Column column_of(const std::string& name, Json type, bool nullable, int depth) {
    if (depth > kDeepest)
      throw Error(fmt::format("the schema nests over {} levels deep", kDeepest));
    Column column{.physical_name = name};
    const TypePtr own = type.is_string() ? primitive_named(value_as<std::string_view>(type, "type"))
                                         : nested_type(type, depth + 1, column.children);
    column.field = arrow::field(name, own, nullable || own->id() == arrow::Type::NA);
    return column;
  }

  TypePtr nested_type(Json type, int depth, std::vector<Column>& children) {
    const auto inner = [&](const std::string& name, std::string_view key, bool nullable) {
      return column_of(name, required_member<Json>(type, key), nullable, depth);
    };
    const auto flag = [&](std::string_view key) {
      return optional_member<bool>(type, key).value_or(true);
    };
    const auto kind = required_member<std::string_view>(type, "type");
    if (kind == "struct") {
      children = members_of(type, depth);
      return arrow::struct_(fields_of(children));
    }
    if (kind == "array") {
      children.push_back(inner("element", "elementType", flag("containsNull")));
      return arrow::list(children[0].field);
    }
    // Spark's own classes, such as its vectors, name the type that they are stored as.
    if (kind == "udt" && member(type, "sqlType")) {
      Column stored = inner("", "sqlType", true);
      children = std::move(stored.children);
      return stored.field->type();
    }
    if (kind != "map") refuse_type(kind);
    Column entries{.physical_name = "entries"};
    entries.children.push_back(inner("key", "keyType", false));
    entries.children.push_back(inner("value", "valueType", flag("valueContainsNull")));
    entries.field = arrow::field("entries", arrow::struct_(fields_of(entries.children)), false);
    children.push_back(std::move(entries));
    return unwrap(arrow::MapType::Make(children[0].field));
  }

  ColumnMapping mapping_;
};

ColumnMapping mapping_of(const Metadata& metadata, const Protocol& protocol) {
  const auto property = metadata.configuration.find("delta.columnMapping.mode");
  const bool is_supported = protocol.min_reader_version == 2 ||
                            std::ranges::contains(protocol.reader_features, "columnMapping");
  const std::string mode = property == metadata.configuration.end() ? "" : lower(property->second);
  if (mode.empty() || mode == "none") return ColumnMapping::kNone;
  // Either way of reading it could give nulls for whole columns.
  if (!is_supported && metadata.schema_string.contains("delta.columnMapping.physicalName")) {
    refuse_log("the table maps its columns, and its protocol does not allow that");
  }
  if (!is_supported) return ColumnMapping::kNone;
  if (mode == "name") return ColumnMapping::kName;
  if (mode == "id") return ColumnMapping::kId;
  throw Error(
      fmt::format("the table maps its columns by {}, which decant does not read", in_quotes(mode)));
}

const Column* column_named(const std::vector<Column>& columns, const std::string& name) {
  const auto found = std::ranges::find_if(
      columns, [&](const Column& column) { return column.field->name() == name; });
  return found == columns.end() ? nullptr : &*found;
}

/// Spark takes names in any letter case.
int partition_named(const std::vector<Column>& columns, const std::string& name) {
  const Column* found = column_named(columns, name);
  for (const Column& column : columns) {
    if (found == nullptr && lower(column.field->name()) == lower(name)) found = &column;
  }
  if (found == nullptr || !found->children.empty()) {
    refuse_log(fmt::format("the partition column {} is no plain column", in_quotes(name)));
  }
  return static_cast<int>(found - columns.data());
}

}  // namespace

TableSchema::TableSchema(const Metadata& metadata, const Protocol& protocol)
    : mapping(mapping_of(metadata, protocol)) {
  simdjson::dom::parser parser;
  Json root;
  if (parser.parse(metadata.schema_string).get(root) != simdjson::SUCCESS) {
    refuse_log("the table's schema is no JSON, or is nested too deeply");
  }
  columns = SchemaParser(mapping).members_of(root, 0);
  for (const std::string& name : metadata.partition_columns) {
    partitions.push_back(partition_named(columns, name));
  }
  stored = arrow::schema(fields_of(columns));
}

}  // namespace decant::delta
