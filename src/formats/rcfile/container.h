#pragma once

// After its header, an RCFile is row groups, each perhaps after a sync marker:
//
//   three ints   the key's and the columns' sizes together, the key's, and the key's as stored
//   the key      the row count; for each column its size as stored, its own, and its cells' sizes
//   the columns  one after the other
//
// The key and each column are compressed apart.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/hadoop/header.h"
#include "formats/rcfile/cells.h"

namespace decant::rcfile {

constexpr const char* kColumnCountKey = "hive.io.rcfile.column.number";
/// Presto and Trino sign their files with this.
constexpr const char* kPrestoKey = "presto.writer.version";
constexpr int kMostColumns = 100'000;

struct File {
  explicit File(std::shared_ptr<Source> bytes);

  std::shared_ptr<Source> source;
  hadoop::Header header;
  int column_count = 0;
};

struct GroupPlace {
  int64_t offset;
  int32_t key_size;
  int32_t stored_key_size;
  int32_t columns_size;

  [[nodiscard]] int64_t key_offset() const { return offset + 12; }
  [[nodiscard]] int64_t columns_offset() const { return key_offset() + stored_key_size; }
  [[nodiscard]] int64_t end() const { return columns_offset() + columns_size; }
};

/// Finds the row groups by their sizes, without reading their keys.
class GroupWalk {
 public:
  explicit GroupWalk(const File& file);
  std::optional<GroupPlace> next();

 private:
  const File* file_;
  hadoop::Window window_;
  int64_t offset_;
};

/// One row group at a time, in the same memory. A column is read when it is first asked for.
class RowGroup {
 public:
  struct Column {
    int64_t offset;
    int32_t stored_size;
    int32_t size;
    std::string_view cell_sizes;
    const char* bytes = nullptr;
  };

  explicit RowGroup(const File& file) : file_(&file) {}

  /// Reads the key.
  void open(const GroupPlace& place);
  [[nodiscard]] int64_t offset() const { return offset_; }
  [[nodiscard]] int64_t rows() const { return rows_; }
  /// Of all its columns.
  [[nodiscard]] int64_t stored_size() const { return stored_size_; }
  [[nodiscard]] std::span<const Column> columns() const { return columns_; }
  [[nodiscard]] CellReader cells_of(int column) const;

  /// Reads these columns, which ascend, with one request for each run of neighbours.
  void load(std::span<const int> columns);
  /// Decompressed, with a Buffer's slack on both sides.
  const char* bytes_of(int column);
  /// For a row count that no column was read to confirm.
  void check_rows() const;

 private:
  void parse_key(std::string_view key, const GroupPlace& place);
  void load_run(int first, int end);
  std::string_view read(int64_t offset, int64_t size, Bytes& into) const;
  const char* expand(std::string_view stored, int32_t size, Bytes& into) const;

  const File* file_;
  int64_t offset_ = 0;
  int64_t rows_ = 0;
  int64_t stored_size_ = 0;
  size_t loaded_size_ = 0;
  std::vector<Column> columns_;
  Bytes stored_;
  Bytes key_;
  std::vector<Bytes> memory_;  // For each column.
};

struct WrittenColumn {
  Bytes bytes;
  SizeWriter cell_sizes;
};

/// With a sync marker before it, so that other readers can start at any row group. Returns the size
/// of its columns as stored.
size_t append_group(const hadoop::Header& header, int64_t rows, std::span<WrittenColumn> columns,
                    Bytes& out);

}  // namespace decant::rcfile
