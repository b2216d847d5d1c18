#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "formats/reader.h"
#include "formats/writer.h"

namespace decant {

/// What a worker makes of a part: batches, or chunks.
struct Product {
  BatchPtr batch;
  std::unique_ptr<Chunk> chunk;
  int64_t rows = 0;
  int64_t bytes = 0;
};

struct Budget {
  explicit Budget(const RunOptions& run);

  /// What the whole job aims for.
  [[nodiscard]] int64_t memory() const { return waiting_bytes * kWaitingShare; }

  static constexpr int kWaitingShare = 8;
  int threads;
  int64_t waiting_bytes;  ///< Of products that are made and not yet taken.
  size_t room_to_expand;  ///< What the user has allowed one page, block or row.
  std::stop_token stop;
};

/// Processes parts on worker threads, and hands their products out in the parts' order.
///
///   workers --- take turns at `next_part`, then process side by side ---> one slot for each part
///   the consumer, in `next`, empties the first slot, then confirms and commits its part
///
/// A worker waits to start a part while there are too many slots or waiting bytes, and waits to add
/// a product while there are too many waiting bytes. The consumer waits only for the first slot,
/// whose worker is never held up once that slot is empty. A part that guessed its start is taken
/// only when done, so its worker is never held up at all; such parts are of bounded size.
class OrderedWork {
 public:
  using NextPart = std::function<std::unique_ptr<Part>()>;
  using Emit = std::function<void(Product)>;
  using Process = std::function<void(Part&, const Emit&)>;

  OrderedWork(NextPart next_part, Process process, const Budget& budget);
  OrderedWork(const OrderedWork&) = delete;
  OrderedWork& operator=(const OrderedWork&) = delete;
  /// Stops the workers.
  ~OrderedWork();

  /// Nothing at the end. Throws the first error in the parts' order. One thread at a time.
  std::optional<Product> next();

 private:
  struct Slot {
    std::unique_ptr<Part> part;
    std::deque<Product> products;
    std::optional<Problem> problem;
    bool is_guess = false;
    bool is_done = false;
    bool is_committed = false;
  };
  using Lock = std::unique_lock<std::mutex>;

  void work();
  Slot* take_part();
  void process(Slot& slot);
  void commit(Slot& slot, Lock& lock);

  NextPart next_part_;
  Process process_;
  Budget budget_;

  std::mutex source_mutex_;  // Taken before `mutex_`.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Slot> slots_;
  int64_t waiting_bytes_ = 0;
  bool source_ended_ = false;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace decant
