#include "core/arena.h"

#include <arrow/buffer.h>

#include <utility>

#include "core/buffer.h"
#include "core/page_block.h"

namespace decant {

class Arena::Piece final : public arrow::Buffer {
 public:
  Piece(std::shared_ptr<PageBlock> block, size_t first, size_t size, size_t capacity)
      : arrow::Buffer(block->begin() + first, static_cast<int64_t>(size)),
        block_(std::move(block)) {
    is_mutable_ = true;
    capacity_ = static_cast<int64_t>(capacity);
  }
  Piece(const Piece&) = delete;
  Piece& operator=(const Piece&) = delete;
  ~Piece() override {
    const size_t first = data_ - block_->begin();
    block_->free(first, first + capacity_);
  }

 private:
  std::shared_ptr<PageBlock> block_;
};

Arena::~Arena() {
  if (block_) block_->free(used_, block_->size());
}

std::shared_ptr<arrow::Buffer> Arena::allocate(size_t size) {
  constexpr size_t kAlignment = 64;
  const size_t capacity = (size + kSlack + kAlignment - 1) / kAlignment * kAlignment;
  // A small result is not worth a huge page.
  if (!block_ && used_ + capacity < PageBlock::kHugePage / 2) {
    used_ += capacity;
    Bytes bytes;
    bytes.extend(size);
    return bytes.finish();
  }
  if (!block_ || used_ + capacity > block_->size()) {
    const std::shared_ptr<PageBlock> full = std::exchange(block_, PageBlock::take(capacity));
    if (full) full->free(used_, full->size());
    used_ = 0;
  }
  used_ += capacity;
  return std::make_shared<Piece>(block_, used_ - capacity, size, capacity);
}

}  // namespace decant
