#pragma once

// A few bytes of runs, codes or references can stand for any amount of memory. So a reader says
// what it is about to take, and is stopped before it takes too much.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string_view>

namespace decant {

/// While this lives, it counts for the readers on this thread. Without one, nothing is counted.
class Allowance {
 public:
  /// Far above what readers aim at, so that only uneven rows reach it.
  static constexpr int64_t kBatchBytes = int64_t{128} << 20;

  /// `stored` is the size in the file of what is read. One row may take `most_expanded` of that,
  /// and several may take `batch_bytes`. Messages call the one `what`.
  explicit Allowance(int64_t stored, std::string_view what = "a row",
                     int64_t batch_bytes = kBatchBytes);
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance();

  /// Forgets what was spent.
  void begin_batch(int64_t rows);
  [[nodiscard]] int64_t spent() const { return spent_; }
  /// Whether `spend` has thrown for a batch of several rows.
  [[nodiscard]] bool needs_fewer_rows() const { return is_batch_ && spent_ > batch_bytes_; }
  /// After the readers that held something are gone.
  void release_all() { held_ = 0; }

  [[nodiscard]] static bool is_kept();
  /// For `count` values of the batch, of `weight` bytes each. Throws if that is too much.
  static void spend(uint64_t count, uint64_t weight = 1);
  /// What the batch may still spend.
  [[nodiscard]] static int64_t left();
  /// For memory that does not depend on the batch, which has a row's limit of its own.
  static void hold(int64_t bytes);
  /// For the buffer that a column decompresses into, of which `largest` is the size so far. Those
  /// of a usual size do not count, so that any number of columns can be read.
  static void hold_piece(int64_t size, int64_t& largest);
  /// Arrow's own pool, with each allocation held.
  [[nodiscard]] static arrow::MemoryPool* pool();

 private:
  [[nodiscard]] int64_t most() const { return is_batch_ ? batch_bytes_ : row_bytes_; }

  Allowance* outer_;
  std::string_view what_;
  int64_t stored_;
  int64_t row_bytes_;
  int64_t batch_bytes_;
  bool is_batch_ = false;
  int64_t spent_ = 0;
  int64_t held_ = 0;
};

}  // namespace decant
