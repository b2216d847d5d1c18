#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

namespace decant {

/// Memory on huge pages. What is freed goes back to the system about a second later, from a thread
/// that lives only that long. Until then a block that is wholly free serves the next taker, which
/// spares a loop over files most of its page faults. Safe for several threads.
class PageBlock {
 public:
  static constexpr size_t kHugePage = size_t{2} << 20;

  /// Of at least this size, and not initialised.
  static std::shared_ptr<PageBlock> take(size_t size);

  explicit PageBlock(size_t size);
  PageBlock(const PageBlock&) = delete;
  PageBlock& operator=(const PageBlock&) = delete;
  ~PageBlock();

  [[nodiscard]] uint8_t* begin() const { return begin_; }
  [[nodiscard]] size_t size() const { return size_; }
  /// These bytes will not be used again.
  void free(size_t first, size_t end);

 private:
  class Stock;

  void advise(int advice) const;
  void discard_freed();

  size_t size_;
  void* mapping_;
  uint8_t* begin_;
  // Under the stock's mutex.
  std::map<size_t, size_t> freed_;  // From first to end.
  std::chrono::steady_clock::time_point due_;
};

}  // namespace decant
