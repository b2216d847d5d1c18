#pragma once

#include <memory>
#include <vector>

#include "formats/parquet/leaf_reader.h"
#include "schema/projection.h"
#include "values/julian.h"

namespace parquet {
class FileMetaData;
class RowGroupMetaData;
namespace arrow {
class FileReader;
struct SchemaField;
}  // namespace arrow
}  // namespace parquet

namespace decant {

/// What a file's footer says. libparquet parses it and maps the types.
class ParquetFile {
 public:
  struct Column {
    const parquet::arrow::SchemaField* field;
    TypePtr plain_type;  ///< As it is decoded: one that Parquet holds.
    std::vector<int> leaves;
    Rebasing rebasing;
  };

  ParquetFile(std::shared_ptr<Source> source, const ColumnChoice& choice);
  ParquetFile(const ParquetFile&) = delete;
  ParquetFile& operator=(const ParquetFile&) = delete;
  ~ParquetFile();

  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }
  /// Of the columns that are wanted.
  [[nodiscard]] const SchemaPtr& batch_schema() const { return batch_schema_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

  [[nodiscard]] int group_count() const;
  [[nodiscard]] std::unique_ptr<parquet::RowGroupMetaData> group(int index) const;
  [[nodiscard]] std::unique_ptr<LeafReader> open_leaf(const parquet::RowGroupMetaData& group,
                                                      int leaf, const TypePtr& type) const;

 private:
  [[nodiscard]] bool is_int96(int leaf) const;
  [[nodiscard]] TypePtr with_int96_times(const TypePtr& type, const std::vector<int>& leaves,
                                         bool are_instants) const;
  [[nodiscard]] std::shared_ptr<arrow::KeyValueMetadata> key_values(
      const arrow::Schema& stored) const;

  std::shared_ptr<Source> source_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::unique_ptr<parquet::arrow::FileReader> library_;
  SchemaPtr schema_;
  SchemaPtr batch_schema_;
  std::vector<Column> columns_;
};

}  // namespace decant
