#include "core/page_block.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <set>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace decant {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kUsualSize = size_t{16} << 20;
constexpr std::chrono::milliseconds kDelay{1000};

size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

}  // namespace

class PageBlock::Stock {
 public:
  /// Never destroyed, since tables and the sweeper may outlive `main`.
  static Stock& get() {
    static auto* const stock = new Stock;
    return *stock;
  }

  std::unique_ptr<PageBlock> take_idle() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<PageBlock> block = std::move(idle_.back());
    idle_.pop_back();
    return block;
  }

  void retire(std::unique_ptr<PageBlock> block) {
    const std::scoped_lock lock(mutex_);
    with_gaps_.erase(block.get());
    if (block->size_ != kUsualSize) return;
    block->freed_.clear();
    block->due_ = Clock::now() + kDelay;
    idle_.push_back(std::move(block));
    need_sweeper();
  }

  void add_gap(PageBlock& block, size_t first, size_t end) {
    const std::scoped_lock lock(mutex_);
    block.freed_[first] = end;
    if (!with_gaps_.insert(&block).second) return;
    block.due_ = Clock::now() + kDelay;
    need_sweeper();
  }

 private:
  Stock() {
    const auto in_child = [] {
      get().has_sweeper_ = false;
      get().mutex_.unlock();
    };
    ::pthread_atfork([] { get().mutex_.lock(); }, [] { get().mutex_.unlock(); }, in_child);
  }

  void need_sweeper() {
    if (has_sweeper_) return;
    try {
      std::thread(&Stock::sweep_until_empty, this).detach();
      has_sweeper_ = true;
    } catch (const std::system_error&) {
      sweep(Clock::time_point::max());
    }
  }

  void sweep_until_empty() {
    for (bool has_more = true; has_more;) {
      std::this_thread::sleep_for(kDelay / 4);
      const std::scoped_lock lock(mutex_);
      sweep(Clock::now());
      has_more = has_sweeper_ = !idle_.empty() || !with_gaps_.empty();
    }
  }

  void sweep(Clock::time_point now) {
    std::erase_if(idle_, [now](const auto& block) { return block->due_ <= now; });
    std::erase_if(with_gaps_, [now](PageBlock* block) {
      if (block->due_ <= now) block->discard_freed();
      return block->due_ <= now;
    });
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<PageBlock>> idle_;
  std::set<PageBlock*> with_gaps_;
  bool has_sweeper_ = false;
};

std::shared_ptr<PageBlock> PageBlock::take(size_t size) {
  std::unique_ptr<PageBlock> block = size <= kUsualSize ? Stock::get().take_idle() : nullptr;
  if (!block) block = std::make_unique<PageBlock>(std::max(size, kUsualSize));
  block->advise(MADV_HUGEPAGE);
  return {block.release(),
          [](PageBlock* own) { Stock::get().retire(std::unique_ptr<PageBlock>(own)); }};
}

PageBlock::PageBlock(size_t size)
    : size_(round_up(size, kHugePage)),
      mapping_(::mmap(nullptr, size_ + kHugePage, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<uintptr_t>(mapping_);
  begin_ = static_cast<uint8_t*>(mapping_) + (round_up(address, kHugePage) - address);
}

PageBlock::~PageBlock() { ::munmap(mapping_, size_ + kHugePage); }

void PageBlock::free(size_t first, size_t end) {
  if (first < end) Stock::get().add_gap(*this, first, end);
}

void PageBlock::advise(int advice) const { ::madvise(mapping_, size_ + kHugePage, advice); }

void PageBlock::discard_freed() {
  static const auto page = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  // Or else the kernel would fill the gaps, to make the pages huge again.
  advise(MADV_NOHUGEPAGE);
  // Neighbours are mostly freed together, so a few calls to the system serve many buffers.
  for (auto run = freed_.begin(); run != freed_.end();) {
    auto [first, end] = std::pair<size_t, size_t>(*run);
    for (++run; run != freed_.end() && run->first == end; ++run) end = run->second;
    first = round_up(first, page);
    end -= end % page;
    if (first < end) ::madvise(begin_ + first, end - first, MADV_DONTNEED);
  }
  freed_.clear();
}

}  // namespace decant
