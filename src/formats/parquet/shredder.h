#pragma once

#include <arrow/type_fwd.h>

#include <deque>
#include <vector>

#include "formats/parquet/column_writer.h"

namespace parquet {
class SchemaDescriptor;
}

namespace decant {

/// Takes nested Arrow columns apart into Parquet's leaf columns and their levels. A struct's or a
/// list's levels are worked out once, for all the leaves below it.
class Shredder {
 public:
  Shredder(const arrow::Schema& schema, const parquet::SchemaDescriptor& layout,
           const Compression& compression);

  void add(const arrow::RecordBatch& batch);
  std::vector<ColumnWriter>& leaves() { return leaves_; }

 private:
  /// One entry for each level that the leaves below will write.
  struct Entries {
    Levels levels;
    const int32_t* positions = nullptr;  // In the array, for those that are defined this far.
    uint8_t defined = 0;                 // The definition level of those.
    uint8_t depth = 0;                   // How many lists are open.
  };

  struct Scratch {
    Buffer<uint8_t> raised;
    Buffer<uint8_t> definitions;
    Buffer<uint8_t> repetitions;
    Buffer<int32_t> positions;
  };

  void add_leaves(const arrow::DataType& type, const parquet::SchemaDescriptor& layout,
                  const Compression& compression);
  void shred(const arrow::Field& field, const arrow::ArrayData& array, int64_t parent_offset,
             Entries entries, size_t nesting);
  const uint8_t* validity_of(const arrow::ArrayData& array, int64_t offset, const Entries& entries);
  static Entries open_lists(const int32_t* offsets, const Entries& entries, Scratch& scratch);
  void write_leaf(const arrow::ArrayData& array, int64_t offset, const Entries& entries);

  const arrow::Schema& schema_;
  std::vector<ColumnWriter> leaves_;
  size_t next_leaf_ = 0;
  int64_t rows_ = 0;
  std::deque<Scratch> scratch_;  // One for each level of nesting.
  Buffer<uint8_t> validity_;
  Buffer<int32_t> selected_;
};

}  // namespace decant
