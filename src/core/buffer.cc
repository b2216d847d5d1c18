#include "core/buffer.h"

#include <arrow/device.h>
#include <arrow/memory_pool.h>

#include <atomic>
#include <new>

namespace decant {
namespace {

class OwnedBuffer final : public arrow::Buffer {
 public:
  OwnedBuffer(void* memory, size_t size, size_t capacity)
      : arrow::Buffer(static_cast<uint8_t*>(memory), static_cast<int64_t>(size), own_manager()) {
    is_mutable_ = true;
    capacity_ = static_cast<int64_t>(capacity + kSlack);
  }
  OwnedBuffer(const OwnedBuffer&) = delete;
  OwnedBuffer& operator=(const OwnedBuffer&) = delete;
  ~OwnedBuffer() override { deallocate(mutable_data(), capacity_ - kSlack); }

 private:
  /// Every buffer counts a reference to its manager, and threads would fight over the default one.
  static const std::shared_ptr<arrow::MemoryManager>& own_manager() {
    thread_local const auto manager =
        arrow::CPUDevice::memory_manager(arrow::default_memory_pool());
    return manager;
  }
};

/// Buffers are freed and taken again for each batch. Unless the program has tuned it, malloc hands
/// them back to the system in between, and takes a page fault for each 4 kB each time; Arrow's pool
/// keeps them, on huge pages. Where that pool is malloc, `realloc` spares a copy. Small buffers
/// would make threads fight over the pool's counters.
arrow::MemoryPool* pool_for(size_t capacity) {
  constexpr size_t kSmall = 2048;
  static arrow::MemoryPool* const pool = arrow::default_memory_pool();
  static const bool is_malloc = pool == arrow::system_memory_pool();
  return is_malloc || capacity < kSmall ? nullptr : pool;
}

/// The pool keeps what is freed until it is next used, which in a library may be never. So it is
/// told to let go whenever most of its memory has come free: after a job, or a table.
void trim(arrow::MemoryPool& pool) {
  constexpr int64_t kMostKept = int64_t{32} << 20;
  static std::atomic<int64_t> peak = 0;
  const int64_t used = pool.bytes_allocated();
  const int64_t before = peak.load(std::memory_order_relaxed);
  const bool has_shrunk = before > 4 * used + kMostKept;
  if (has_shrunk || used > before) peak.store(used, std::memory_order_relaxed);
  if (has_shrunk) pool.ReleaseUnused();
}

}  // namespace

void deallocate(void* memory, size_t capacity) {
  arrow::MemoryPool* const pool = pool_for(capacity);
  if (pool == nullptr) return std::free(memory);
  pool->Free(static_cast<uint8_t*>(memory), static_cast<int64_t>(capacity + kSlack));
  trim(*pool);
}

void* reallocate(void* memory, size_t old_capacity, size_t capacity) {
  arrow::MemoryPool* const pool = pool_for(capacity);
  if (pool == nullptr) {
    void* const larger = std::realloc(memory, capacity + kSlack);
    if (larger == nullptr) throw std::bad_alloc();
    return larger;
  }
  uint8_t* larger = nullptr;
  if (!pool->Allocate(static_cast<int64_t>(capacity + kSlack), &larger).ok())
    throw std::bad_alloc();
  if (memory != nullptr) {
    std::memcpy(larger, memory, old_capacity + kSlack);
    deallocate(memory, old_capacity);
  }
  return larger;
}

std::shared_ptr<arrow::Buffer> as_arrow_buffer(void* memory, size_t size, size_t capacity) {
  return std::make_shared<OwnedBuffer>(memory, size, capacity);
}

}  // namespace decant
