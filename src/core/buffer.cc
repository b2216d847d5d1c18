#include "core/buffer.h"

#include <arrow/device.h>
#include <arrow/memory_pool.h>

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

}  // namespace

void deallocate(void* memory, size_t /*capacity*/) { std::free(memory); }

void* reallocate(void* memory, size_t /*old_capacity*/, size_t capacity) {
  void* const larger = std::realloc(memory, capacity + kSlack);
  if (larger == nullptr) throw std::bad_alloc();
  return larger;
}

std::shared_ptr<arrow::Buffer> as_arrow_buffer(void* memory, size_t size, size_t capacity) {
  return std::make_shared<OwnedBuffer>(memory, size, capacity);
}

}  // namespace decant
