#pragma once

// What TEXTFILE and `decant schema` need of a table, besides what serde.h offers to containers.

#include <arrow/type_fwd.h>

#include <string>
#include <vector>

#include "formats/hive/serde.h"

namespace decant {

constexpr const char* kSerdeKey = "serialization.lib";
constexpr const char* kColumnarTextSerde = "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe";
constexpr const char* kColumnarBinarySerde =
    "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe";

/// The value of a property, or else an empty text.
std::string hive_property(const HiveMetadata& properties, const std::string& name);

/// The properties of the statement that gave `declared`, if its rows are in Hive's own SerDes.
HiveMetadata statement_properties(const arrow::Schema* declared);

HiveDialect hive_dialect(const HiveMetadata& properties, const ReadOptions& options);
/// Without a default for the escape.
HiveDialect hive_dialect(const WriteOptions& options, bool has_lines);

/// The places in `--schema` of the columns that lie in the files, rather than in their paths.
std::vector<int> columns_in_files(const ColumnChoice& choice);

/// What a declared column is decoded as.
std::shared_ptr<arrow::Field> stored_field(const arrow::Field& declared,
                                           const ColumnChoice& choice);

/// Marks a binary column whose cells are a string's own bytes, not base64.
constexpr const char* kRawBytesKey = "decant:hive.raw";

}  // namespace decant
