#pragma once

#include <cstdint>
#include <utility>

#include "core/arena.h"

namespace decant {

/// While this lives, the readers of columns make long batches on this thread. A writer wants a
/// batch to stay in cache; but for rows that are handed out, it pays to stay with each column
/// longer.
class LongBatches {
 public:
  /// Fewer rows will be joined to others anyway.
  static constexpr int64_t kFewestPlaced = int64_t{16} << 10;

  struct Wish {
    int64_t rows = 0;  ///< With 0, batches stay short.
    int64_t bytes = 0;
    /// Where all rows are kept: the place for each flat column, while it is still in cache.
    Arena* arena = nullptr;
  };

  explicit LongBatches(const Wish& wish) : outer_(std::exchange(current(), wish)) {}
  LongBatches(const LongBatches&) = delete;
  LongBatches& operator=(const LongBatches&) = delete;
  ~LongBatches() { current() = outer_; }

  static const Wish& wish() { return current(); }

 private:
  static Wish& current() {
    thread_local Wish wish;
    return wish;
  }

  Wish outer_;
};

}  // namespace decant
