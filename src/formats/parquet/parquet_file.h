#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "formats/parquet/leaf_reader.h"
#include "formats/parquet/metadata.h"
#include "formats/parquet/parquet_schema.h"
#include "formats/stored_facts.h"
#include "schema/column_choice.h"

namespace decant {

/// A file's footer, and how to decode the columns that are wanted of it.
class ParquetFile {
 public:
  /// A top-level column, perhaps without some of its nested fields.
  struct Column {
    int index;  ///< In `schema`.
    parquet::arrow::SchemaField field;
    TypePtr plain_type;  ///< As it is decoded: one that Parquet holds.
    std::vector<int> leaves;
    Rebasing rebasing;
  };

  /// The file as a table sees it, whose own schema rules.
  struct View {
    SchemaPtr schema;        ///< Of the file's shape, in types that its leaves can be decoded as.
    SchemaPtr batch_schema;  ///< The wanted columns of that, in any order, and perhaps pruned.
  };

  /// It reads only the footer, unless a wanted column has INT96 times.
  ParquetFile(std::shared_ptr<Source> source, const ColumnChoice& choice);
  ParquetFile(std::shared_ptr<Source> source,
              const std::function<View(const ParquetSchema&)>& view_of);

  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }
  /// Of the columns and nested fields that are wanted.
  [[nodiscard]] const SchemaPtr& batch_schema() const { return batch_schema_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  /// `type` is the column's in `schema`, less any nested fields.
  [[nodiscard]] Column plan_column(int index, const TypePtr& type) const;

  [[nodiscard]] const std::shared_ptr<Source>& source() const { return source_; }
  [[nodiscard]] const FileMetadata& metadata() const { return metadata_; }
  [[nodiscard]] const ParquetSchema& layout() const { return *layout_; }
  [[nodiscard]] int64_t rows() const;
  [[nodiscard]] int group_count() const { return static_cast<int>(metadata_.groups.size()); }
  [[nodiscard]] const GroupMetadata& group(int index) const { return metadata_.groups[index]; }
  /// Of all the row group's columns.
  [[nodiscard]] int64_t stored_bytes(int group) const;
  [[nodiscard]] LeafTypes types_of(int leaf) const;

  /// `source` has the file's bytes.
  [[nodiscard]] ChunkPlace place_of(int group, int leaf, Source& source) const;

 private:
  explicit ParquetFile(std::shared_ptr<Source> source);

  [[nodiscard]] bool is_int96(int leaf) const;
  [[nodiscard]] ClockPtr clock_of(int leaf, const arrow::DataType& type) const;
  [[nodiscard]] TypePtr with_int96_times(int index) const;

  std::shared_ptr<Source> source_;
  FileMetadata metadata_;
  std::shared_ptr<const ParquetSchema> layout_;
  SchemaPtr stored_;
  SchemaPtr schema_;
  SchemaPtr batch_schema_;
  std::vector<Column> columns_;
};

}  // namespace decant
