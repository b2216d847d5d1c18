#include "core/buffer.h"

#include "core/check.h"

namespace decant {

void reallocate(std::shared_ptr<arrow::Buffer>& memory, size_t used, size_t capacity) {
  std::shared_ptr<arrow::Buffer> larger =
      unwrap(arrow::AllocateBuffer(static_cast<int64_t>(capacity + kSlack)));
  if (used > 0) std::memcpy(larger->mutable_data(), memory->data(), used);
  memory = std::move(larger);
}

std::shared_ptr<arrow::Buffer> first_bytes(const std::shared_ptr<arrow::Buffer>& memory,
                                           int64_t size) {
  struct Start final : arrow::Buffer {
    Start(const std::shared_ptr<arrow::Buffer>& whole, int64_t used)
        : arrow::Buffer(whole, 0, used) {
      capacity_ = whole->size();
    }
  };
  return std::make_shared<Start>(memory, size);
}

}  // namespace decant
