#pragma once

#include <cstdint>
#include <utility>

namespace decant {

/// While this lives, the readers of columns make long batches on this thread. A writer wants a
/// batch to stay in cache; but for rows that are kept, it pays to stay with each column for longer.
class LongBatches {
 public:
  static constexpr int64_t kRows = int64_t{32} << 10;
  static constexpr int64_t kBytes = int64_t{256} << 20;

  explicit LongBatches(bool are_wanted) : were_wanted_(std::exchange(are_wanted_, are_wanted)) {}
  LongBatches(const LongBatches&) = delete;
  LongBatches& operator=(const LongBatches&) = delete;
  ~LongBatches() { are_wanted_ = were_wanted_; }

  static bool are_wanted() { return are_wanted_; }

 private:
  static inline thread_local bool are_wanted_ = false;
  bool were_wanted_;
};

}  // namespace decant
