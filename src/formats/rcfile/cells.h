#pragma once

// A row group stores a column as its cells' bytes, back to back, and their sizes as VInts. A
// negative number ~N among the sizes repeats the one before it N times.

#include <cstdint>
#include <span>
#include <string_view>

#include "core/buffer.h"

namespace decant::rcfile {

struct Cell {
  uint32_t at : 31;
  /// The binary SerDe has no form for a `binary` of no bytes, since no bytes mean null. decant
  /// writes that size as a VInt of two bytes, which other readers take for zero too.
  uint32_t is_empty_binary : 1;
  uint32_t size;
};

/// Some cells of a column. Its bytes have a Buffer's slack.
struct ColumnCells {
  const char* bytes;
  std::span<const Cell> cells;

  [[nodiscard]] size_t size() const { return cells.size(); }
  std::string_view operator[](size_t i) const { return {bytes + cells[i].at, cells[i].size}; }
};

[[noreturn]] void refuse_damaged(std::string_view cause);

/// Finds a column's cells, from front to back.
class CellReader {
 public:
  /// `sizes` has a Buffer's slack. The cells together take `bytes`.
  CellReader(std::string_view sizes, int64_t rows, int64_t bytes);

  /// The next cells, which last until the next call. With the last of them, it checks that no size
  /// and no byte is left over.
  std::span<const Cell> take(size_t count);
  void skip(int64_t count);
  [[nodiscard]] int64_t rows_left() const { return rows_left_; }
  /// How many cells of no bytes are known to follow one that was taken. A few bytes can say
  /// billions.
  [[nodiscard]] int64_t empty_repeats() const {
    return size_ == 0 ? std::min(static_cast<int64_t>(repeats_), rows_left_) : 0;
  }

 private:
  void read_sizes(size_t count);
  void read_entry(size_t row);

  const char* at_;
  const char* end_;
  int64_t rows_left_;
  uint64_t bytes_;
  uint64_t used_bytes_ = 0;
  uint32_t size_ = 0;
  size_t repeats_ = 0;  // Of `size_`, still to come.
  Buffer<uint32_t> sizes_;
  Buffer<uint32_t> empty_binaries_;
  Buffer<Cell> cells_;
};

/// The other way.
class SizeWriter {
 public:
  void add(uint32_t size) {
    if (size == last_) {
      ++repeats_;
    } else {
      change_to(size);
    }
  }
  void add_empty_binary();
  /// Lasts until `clear`.
  std::string_view finish();
  void clear();

 private:
  static constexpr uint32_t kNoSize = UINT32_MAX;

  void change_to(uint32_t size);
  void end_run();

  Bytes out_;
  uint32_t last_ = kNoSize;
  int64_t repeats_ = 0;
};

}  // namespace decant::rcfile
