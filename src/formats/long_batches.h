#pragma once

#include <cstdint>
#include <utility>

namespace decant {

/// While this lives, the readers of columns make long batches on this thread. A writer wants a
/// batch to stay in cache; but for rows that are handed out, it pays to stay with each column
/// longer.
class LongBatches {
 public:
  static constexpr int64_t kRows = int64_t{32} << 10;

  /// With 0 they stay short.
  explicit LongBatches(int64_t most_bytes) : outer_(std::exchange(wanted, most_bytes)) {}
  LongBatches(const LongBatches&) = delete;
  LongBatches& operator=(const LongBatches&) = delete;
  ~LongBatches() { wanted = outer_; }

  static int64_t most_bytes() { return wanted; }

 private:
  static inline thread_local int64_t wanted = 0;
  int64_t outer_;
};

}  // namespace decant
