#pragma once

// Avro's types as Arrow's, and back. docs/avro.md has the table.

#include <optional>
#include <string>
#include <vector>

#include "schema/avro_schema.h"
#include "values/types.h"

namespace decant {

/// The metadata entry in which a table that came from Avro keeps its schema, with the names, docs,
/// defaults and symbols that Arrow has no place for.
constexpr const char* kAvroSchemaKey = "decant:avro.schema";

std::optional<std::string> avro_text_of(const arrow::Schema& schema);

/// The fields of the root record; any other root is one field named `value`.
std::vector<AvroType::Field> avro_columns(const AvroSchema& schema);

/// The columns, with the schema itself under `kAvroSchemaKey`. A record inside itself is `json`,
/// and a union of several types besides null is a sparse union of those.
SchemaPtr arrow_schema_of(const AvroSchema& schema);

/// The same, with the types that its strings and longs say they stand for.
SchemaPtr original_schema_of(const AvroSchema& schema);

/// A record as a struct, as if it were the root.
TypePtr arrow_record_type(const AvroType& record);

/// For a type that is not a record, an array, a map or a union.
TypePtr arrow_leaf_type(const AvroType& type);

/// The same, or the type that it says it stands for.
TypePtr original_leaf_type(const AvroType& type);

/// A union's branches apart from null, in order; for any other type, that type.
struct AvroChoices {
  explicit AvroChoices(const AvroType& type);

  /// What one of `values` is called as a member of an Arrow union.
  [[nodiscard]] std::string name_of(const AvroType& member) const;

  std::vector<const AvroType*> values;
  std::vector<int> tags;  ///< For each of `values`, its place in the union.
  std::optional<int> null_tag;
  bool is_union;
};

/// `name`, with an underscore for what Avro forbids.
std::string avro_name(std::string_view name);

bool avro_holds(const arrow::DataType& type);
/// The same, with the types that a string or a long can say it stands for.
bool avro_names(const arrow::DataType& type);

/// The schema to write a table with: the one that it came with, while that is still true of it, or
/// else one made of the types that carry its columns.
AvroSchema avro_schema_of(const arrow::Schema& schema);

}  // namespace decant
