#include "formats/hive/table.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>
#include <utility>

#include "core/strings.h"
#include "schema/carry.h"
#include "schema/hive_schema.h"
#include "schema/hive_tokens.h"
#include "schema/stored_types.h"

namespace decant {
namespace {

using arrow::Type;

constexpr const char* kSchemaKey = "decant:schema";
constexpr const char* kNullKey = "serialization.null.format";

/// A table has eight delimiters unless it asks for more, and one of them parts its columns.
constexpr int kUsualLevels = 7;

int levels_of(const arrow::DataType& type) {
  int levels = 0;
  for (const auto& field : type.fields()) levels = std::max(levels, 1 + levels_of(*field->type()));
  return levels;
}

bool holds_at_any_depth(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::BOOL:
    case Type::FLOAT:
    case Type::DOUBLE:
    case Type::DATE32:
    case Type::STRING:
    case Type::BINARY:
    case Type::LIST: return true;
    case Type::DECIMAL128: return is_plain_decimal(type);
    case Type::TIMESTAMP: {
      const std::string& zone = static_cast<const arrow::TimestampType&>(type).timezone();
      return zone.empty() || zone == "UTC";
    }
    case Type::MAP: return static_cast<const arrow::MapType&>(type).key_type()->num_fields() == 0;
    case Type::STRUCT: return type.num_fields() > 0;
    case Type::SPARSE_UNION:
      return type.num_fields() > 0 && std::ranges::all_of(type.fields(), &arrow::Field::nullable);
    default: return arrow::is_signed_integer(type.id());
  }
}

/// Hive takes a number for the byte itself, and anything else for its first character's low byte.
std::optional<char> byte_of(const std::string& text) {
  if (text.empty()) return std::nullopt;
  int8_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size()) return static_cast<char>(number);
  const auto size = static_cast<size_t>(std::countl_one(static_cast<uint8_t>(text[0])));
  if (size < 2 || size > text.size()) return text[0];
  return static_cast<char>(text[size - 2] << 6 | (text[size - 1] & 0x3F));
}

std::string number_of(char byte) { return std::to_string(static_cast<int8_t>(byte)); }

std::optional<HiveSerde> serde_of(const HiveMetadata& properties) {
  const std::string name = hive_property(properties, kSerdeKey);
  if (name.ends_with(".LazyBinaryColumnarSerDe")) return HiveSerde::kBinary;
  const bool is_text = name.ends_with(".ColumnarSerDe") || name.ends_with(".LazySimpleSerDe") ||
                       name.ends_with(".MetadataTypedColumnsetSerDe");
  return is_text ? std::optional(HiveSerde::kText) : std::nullopt;
}

/// Null unless every type is one that a writer could have stored.
SchemaPtr schema_in(const HiveMetadata& metadata) {
  SchemaPtr schema = decode_entry(hive_property(metadata, kSchemaKey));
  const auto is_foreign = [](const auto& field) {
    return contains_type(*field->type(), std::not_fn(hive_holds));
  };
  return schema && std::ranges::none_of(schema->fields(), is_foreign) ? schema : nullptr;
}

/// Hive's timestamps have nine digits, and the type that holds all their years has six.
bool wants_nanoseconds(const arrow::Field& declared, const ColumnChoice& choice) {
  const TypePtr wanted = choice.type_of(declared.name());
  return declared.type()->Equals(arrow::timestamp(arrow::TimeUnit::MICRO)) && wanted &&
         wanted->id() == Type::TIMESTAMP &&
         static_cast<const arrow::TimestampType&>(*wanted).unit() == arrow::TimeUnit::NANO;
}

void declare_columns(const ColumnChoice& choice, HiveTable& table) {
  arrow::FieldVector stored;
  arrow::FieldVector original;
  for (const int place : columns_in_files(choice)) {
    const auto& declared = choice.declared->field(place);
    stored.push_back(stored_field(*declared, choice));
    const bool is_cast = choice.wants_bytes(*declared) || wants_nanoseconds(*declared, choice);
    original.push_back(is_cast ? declared->WithType(stored.back()->type()) : declared);
  }
  table.stored = arrow::schema(std::move(stored));
  table.original = arrow::schema(std::move(original));
}

void require_usable(const HiveDialect& dialect) {
  const std::string_view used = std::string_view(dialect.delimiters).substr(0, kUsualLevels + 1);
  if (used.substr(1).contains(used[0])) {
    throw Error("--out-delimiter is one of the delimiters that Hive uses inside nested values");
  }
  const std::string& null = dialect.nulls[0];
  if (null.find_first_of(std::string(used) + "\r\n") != std::string::npos) {
    throw Error("--out-null cannot hold a delimiter or a line end");
  }
  if (!dialect.escape) return;
  if (used.contains(*dialect.escape) || null.ends_with(*dialect.escape)) {
    throw Error("--out-escape cannot be a delimiter, or the last character of --out-null");
  }
  if (used[0] == 'n' || used[0] == 'r' || dialect.escape == 'n' || dialect.escape == 'r') {
    throw Error("n and r cannot be escaped, since Hive would read a line end");
  }
}

}  // namespace

bool hive_holds(const arrow::DataType& type) {
  return holds_at_any_depth(type) && levels_of(type) <= kUsualLevels;
}

std::string hive_property(const HiveMetadata& properties, const std::string& name) {
  const auto found = properties.find(name);
  return found == properties.end() ? "" : found->second;
}

HiveMetadata statement_properties(const arrow::Schema* declared) {
  if (declared == nullptr) return {};
  HiveMetadata properties = hive_properties(*declared);
  if (properties.contains(kSerdeKey) && !serde_of(properties)) properties.clear();
  return properties;
}

HiveDialect hive_dialect(const HiveMetadata& properties, const ReadOptions& options) {
  HiveDialect dialect;
  // A later name overrides an earlier one. Hive wrote "colelction" until its third version.
  for (const auto& [name, level] : {std::pair("serialization.format", 0),
                                    {"field.delim", 0},
                                    {"colelction.delim", 1},
                                    {"collection.delim", 1},
                                    {"mapkey.delim", 2}}) {
    char& delimiter = dialect.delimiters[level];
    delimiter = byte_of(hive_property(properties, name)).value_or(delimiter);
  }
  if (properties.contains("escape.delim")) {
    dialect.escape = byte_of(properties.at("escape.delim")).value_or('\\');
  }
  if (properties.contains(kNullKey)) dialect.nulls = {properties.at(kNullKey)};
  dialect.last_takes_rest = equals_ignoring_case(
      hive_property(properties, "serialization.last.column.takes.rest"), "true");

  if (options.delimiter) dialect.delimiters[0] = *options.delimiter;
  const std::string nested = hive_unescaped(options.nested_delimiters);
  if (std::ranges::any_of(nested, [](char c) { return (c & 0x80) != 0 || is_newline(c); })) {
    throw Error("--nested-delimiters takes ASCII characters other than line ends");
  }
  dialect.delimiters.replace(1, nested.size(), nested);
  if (options.escape) dialect.escape = options.escape;
  if (!options.nulls.empty()) dialect.nulls = options.nulls;
  if (dialect.escape == dialect.delimiters[0]) throw Error("the escape is also the delimiter");
  return dialect;
}

HiveDialect hive_dialect(const WriteOptions& options, bool has_lines) {
  if (options.escape_formulas) throw Error("--escape-formulas does not apply to Hive's text");
  HiveDialect dialect{.escape = options.escape, .has_lines = has_lines};
  if (options.delimiter) dialect.delimiters[0] = *options.delimiter;
  if (!options.null.empty()) dialect.nulls = {options.null};
  require_usable(dialect);
  return dialect;
}

HiveDialect container_dialect(const WriteOptions& options) {
  WriteOptions escaping = options;
  escaping.escape = options.escape.value_or('\x7F');
  return hive_dialect(escaping, /*has_lines=*/false);
}

std::vector<int> columns_in_files(const ColumnChoice& choice) {
  std::vector<int> places;
  const arrow::Schema& declared = *choice.declared;
  const int count = declared.num_fields() - count_hive_partitions(declared);
  for (int i = 0; i < count; ++i) {
    if (!choice.is_optional(declared.field(i)->name())) places.push_back(i);
  }
  return places;
}

std::shared_ptr<arrow::Field> stored_field(const arrow::Field& declared,
                                           const ColumnChoice& choice) {
  if (choice.wants_bytes(declared)) {
    return arrow::field(declared.name(), arrow::binary(), declared.nullable(),
                        arrow::key_value_metadata({kRawBytesKey}, {""}));
  }
  if (wants_nanoseconds(declared, choice)) {
    return declared.WithType(arrow::timestamp(arrow::TimeUnit::NANO));
  }
  // What we write is JSON past the usual depth, but Hive's own tables may go deeper.
  const Holds holds = is_hive_schema(*choice.declared) ? holds_at_any_depth : hive_holds;
  return with_type(declared, carried_type(declared.type(), holds));
}

HiveTable hive_table(const HiveMetadata& metadata) {
  HiveTable table{.stored = schema_in(metadata),
                  .dialect = hive_dialect(metadata, {}),
                  .serde = serde_of(metadata)};
  if (table.stored) table.original = with_restored_types(*table.stored, hive_holds);
  return table;
}

HiveTable hive_table(const ReadRequest& request, const HiveMetadata& metadata) {
  const ColumnChoice& choice = request.columns;
  HiveTable table = hive_table(metadata);
  HiveMetadata properties = metadata;
  if (!metadata.contains(kSchemaKey)) properties.merge(statement_properties(choice.declared.get()));
  table.dialect = hive_dialect(properties, request.options);
  table.serde = serde_of(properties);
  if (!table.stored && choice.declared) declare_columns(choice, table);

  const std::string serde = lower(request.options.serde);
  if (serde.empty()) return table;
  if (serde != "text" && serde != "binary") {
    throw Error("--serde takes text or binary, not " + in_quotes(request.options.serde));
  }
  table.serde = serde == "text" ? HiveSerde::kText : HiveSerde::kBinary;
  return table;
}

HiveMetadata hive_metadata(const WriteRequest& request, HiveSerde serde,
                           const HiveDialect& dialect) {
  const SchemaPtr& schema = request.stored;  // Its metadata has the original types.
  HiveMetadata metadata{
      {kSchemaKey, encode_entry(schema->fields(), schema->metadata())},
      {kSerdeKey, serde == HiveSerde::kText ? kHiveTextSerde : kColumnarBinarySerde}};
  if (serde == HiveSerde::kBinary) return metadata;
  metadata["field.delim"] = number_of(dialect.delimiters[0]);
  metadata[kNullKey] = dialect.nulls[0];
  if (dialect.escape) metadata["escape.delim"] = number_of(*dialect.escape);
  return metadata;
}

}  // namespace decant
