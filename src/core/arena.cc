#include "core/arena.h"

#include <arrow/buffer.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <new>

#include "core/buffer.h"

namespace decant {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kBlockBytes = size_t{64} << 20;
constexpr size_t kAlignment = 64;

size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

}  // namespace

class Arena::Block {
 public:
  explicit Block(size_t size)
      : size_(round_up(size, kHugePage)),
        mapping_(::mmap(nullptr, size_ + kHugePage, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (mapping_ == MAP_FAILED) throw std::bad_alloc();
    const auto address = reinterpret_cast<uintptr_t>(mapping_);
    begin_ = static_cast<uint8_t*>(mapping_) + (round_up(address, kHugePage) - address);
    ::madvise(mapping_, size_ + kHugePage, MADV_HUGEPAGE);
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { ::munmap(mapping_, size_ + kHugePage); }

  [[nodiscard]] uint8_t* begin() const { return begin_; }
  [[nodiscard]] size_t size() const { return size_; }

  /// Nothing from `used` on will be handed out. The pages stay huge, but the kernel no longer fills
  /// the gaps that `free` leaves, to make them huge again.
  void seal(size_t used) {
    ::madvise(mapping_, size_ + kHugePage, MADV_NOHUGEPAGE);
    discard(used, size_);
  }

  /// Neighbours are mostly freed together, so a few calls to the system serve many buffers.
  void free(size_t first, size_t end) {
    const std::scoped_lock lock(mutex_);
    freed_[first] = end;
    freed_bytes_ += end - first;
    if (freed_bytes_ < kHugePage) return;
    for (auto run = freed_.begin(); run != freed_.end();) {
      auto [from, to] = *run;
      for (++run; run != freed_.end() && run->first == to; ++run) to = run->second;
      discard(from, to);
    }
    freed_.clear();
    freed_bytes_ = 0;
  }

 private:
  /// Only the pages that lie wholly between the two.
  void discard(size_t first, size_t end) {
    static const auto page = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
    first = round_up(first, page);
    end -= end % page;
    if (first < end) ::madvise(begin_ + first, end - first, MADV_DONTNEED);
  }

  size_t size_;
  void* mapping_;
  uint8_t* begin_;
  std::mutex mutex_;
  std::map<size_t, size_t> freed_;  // From first to end.
  size_t freed_bytes_ = 0;
};

class Arena::Piece final : public arrow::Buffer {
 public:
  Piece(std::shared_ptr<Block> block, size_t first, size_t size, size_t capacity)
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
  std::shared_ptr<Block> block_;
};

Arena::~Arena() {
  if (block_) block_->seal(used_);
}

std::shared_ptr<arrow::Buffer> Arena::allocate(size_t size) {
  const size_t capacity = round_up(size + kSlack, kAlignment);
  // A small result is not worth a huge page.
  if (!block_ && used_ + capacity < kHugePage / 2) {
    used_ += capacity;
    Bytes bytes;
    bytes.extend(size);
    return bytes.finish();
  }
  if (!block_ || used_ + capacity > block_->size()) {
    if (block_) block_->seal(used_);
    block_ = std::make_shared<Block>(std::max(capacity, kBlockBytes));
    used_ = 0;
  }
  used_ += capacity;
  return std::make_shared<Piece>(block_, used_ - capacity, size, capacity);
}

}  // namespace decant
