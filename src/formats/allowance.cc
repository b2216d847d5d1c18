#include "formats/allowance.h"

#include <arrow/memory_pool.h>
#include <arrow/status.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/limits.h"
#include "decant/error.h"

namespace decant {
namespace {

/// Sums of two stay in range.
constexpr uint64_t kBoundless = uint64_t{1} << 61;

thread_local Allowance* current = nullptr;

class HeldPool final : public arrow::MemoryPool {
 public:
  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    Allowance::hold(size);
    return pool_.Allocate(size, alignment, out);
  }
  arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                           uint8_t** memory) override {
    Allowance::hold(size - old_size);
    return pool_.Reallocate(old_size, size, alignment, memory);
  }
  void Free(uint8_t* memory, int64_t size, int64_t alignment) override {
    Allowance::hold(-size);
    pool_.Free(memory, size, alignment);
  }
  [[nodiscard]] int64_t bytes_allocated() const override { return pool_.bytes_allocated(); }
  [[nodiscard]] int64_t total_bytes_allocated() const override {
    return pool_.total_bytes_allocated();
  }
  [[nodiscard]] int64_t num_allocations() const override { return pool_.num_allocations(); }
  [[nodiscard]] std::string backend_name() const override { return pool_.backend_name(); }

 private:
  arrow::MemoryPool& pool_ = *arrow::default_memory_pool();
};

}  // namespace

Allowance::Allowance(int64_t stored, std::string_view what, int64_t batch_bytes)
    : outer_(std::exchange(current, this)),
      what_(what),
      stored_(stored),
      row_bytes_(static_cast<int64_t>(std::min(most_expanded(stored), kBoundless - 1))),
      batch_bytes_(batch_bytes) {}

Allowance::~Allowance() { current = outer_; }

void Allowance::begin_batch(int64_t rows) {
  is_batch_ = rows > 1;
  spent_ = 0;
}

bool Allowance::is_kept() { return current != nullptr; }

void Allowance::spend(uint64_t count, uint64_t weight) {
  Allowance* const own = current;
  if (own == nullptr) return;
  uint64_t bytes = 0;
  if (__builtin_mul_overflow(count, weight, &bytes)) bytes = kBoundless;
  own->spent_ += static_cast<int64_t>(std::min(bytes, kBoundless));
  if (own->spent_ <= own->most()) return;
  if (own->is_batch_) throw Error("the rows are too large to be read together");
  refuse_expansion(own->what_, own->stored_);
}

int64_t Allowance::left() {
  return current == nullptr ? INT64_MAX : current->most() - current->spent_;
}

void Allowance::hold(int64_t bytes) {
  Allowance* const own = current;
  if (own == nullptr) return;
  if (bytes > own->row_bytes_ - own->held_) refuse_expansion("the compressed data", own->stored_);
  // What is freed may be from before this began.
  own->held_ = std::max<int64_t>(own->held_ + bytes, 0);
}

void Allowance::hold_piece(int64_t size, int64_t& largest) {
  constexpr int64_t kUsual = int64_t{2} << 20;
  if (size > std::max(largest, kUsual)) hold(size - std::exchange(largest, size));
}

arrow::MemoryPool* Allowance::pool() {
  // Never destroyed, since a table may outlive the library's statics.
  static auto* const pool = new HeldPool();
  return pool;
}

}  // namespace decant
