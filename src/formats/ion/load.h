#pragma once

#include <cstdint>

#include "core/limits.h"
#include "formats/ion/value.h"
#include "values/row_values.h"

namespace decant::ion {

/// Of one symbol table, whose values each take over a hundred bytes while it is read.
constexpr int64_t kMostTableValues = int64_t{1} << 20;

/// Counts what a cursor's values stand for, since a byte or two can name a symbol of any length.
/// It throws once one row has too much.
class Load {
 public:
  struct Size {
    int64_t values = 0;
    size_t spelled_bytes = 0;
  };

  void add_value() {
    if (++row_.values > most_values_) [[unlikely]]
      refuse_values();
  }
  void add_text(size_t size) {
    row_.spelled_bytes += size;
    if (row_.spelled_bytes > kLongestRecord) [[unlikely]]
      refuse("a row is over 256 MB once its symbols are spelled out");
  }
  Symbol spelled(Symbol symbol) {
    add_text(symbol.text.size());
    return symbol;
  }

  void begin_symbol_table() { most_values_ = kMostTableValues + kTableOverhead; }
  void end_row() { *this = {}; }
  [[nodiscard]] Size row() const { return row_; }

 private:
  static constexpr int64_t kTableOverhead = 16;

  [[noreturn]] void refuse_values() const {
    if (most_values_ == kMostRowValues) refuse_row_values();
    refuse("a symbol table has over a million values");
  }

  Size row_;
  int64_t most_values_ = kMostRowValues;
};

}  // namespace decant::ion
