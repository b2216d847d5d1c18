#pragma once

// Schemas as trees of Declared fields, for both sides of a resolution.

#include <memory>
#include <optional>

#include "schema/avro_schema.h"
#include "values/declared.h"

namespace decant {

/// A field that Avro says nothing of. Where the input lacks it, it is null.
Declared declare(const std::shared_ptr<arrow::Field>& field);

/// A schema's columns, with what the Avro schema in its metadata says of each.
class DeclaredSchema {
 public:
  enum class Role : uint8_t {
    kInput,   ///< Its aliases and defaults play no part.
    kReader,  ///< `--schema`: an enum's default stands in for unknown symbols.
    kOutput,  ///< `--avro-schema` and `--append`: no value may be replaced.
  };

  DeclaredSchema(const arrow::Schema& schema, Role role);
  DeclaredSchema(const DeclaredSchema&) = delete;
  DeclaredSchema& operator=(const DeclaredSchema&) = delete;

  /// Copies of these point into this object.
  [[nodiscard]] const std::vector<Declared>& columns() const { return columns_; }
  [[nodiscard]] const std::optional<AvroSchema>& avro() const { return avro_; }

 private:
  std::optional<AvroSchema> avro_;
  Declared root_;
  std::vector<Declared> columns_;
};

/// The default as one value of `type`, which is the field's own or its text type.
ArrayPtr default_value(const Declared& declared, const TypePtr& type);

/// `column` under a type that `--cast` chose, with its names and its default.
Declared cast_column(const Declared& column, const TypePtr& type);

}  // namespace decant
