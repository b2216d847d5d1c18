#include "engine/ordered_work.h"

#include <sched.h>

#include <algorithm>

#include "core/check.h"
#include "core/limits.h"
#include "core/lookout.h"
#include "engine/small_job.h"

namespace decant {
namespace {

/// A worker holds a part's input, a chunk in the making, and its share of the waiting products.
constexpr int64_t kBytesPerThread = int64_t{128} << 20;

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

Budget::Budget(const RunOptions& run)
    : threads(run.threads > 0 ? run.threads : usable_cores()),
      room_to_expand(run.memory > 0 && run.memory < kBoundlessMemory ? run.memory / 4 : 0),
      stop(run.stop) {
  const int64_t memory = run.memory > 0 ? run.memory : threads * kBytesPerThread;
  threads = static_cast<int>(std::clamp<int64_t>(memory / kBytesPerThread, 1, threads));
  waiting_bytes = memory / kWaitingShare;
}

OrderedWork::OrderedWork(NextPart next_part, Process process, const Budget& budget)
    : next_part_(std::move(next_part)), process_(std::move(process)), budget_(budget) {
  // With one thread and no bound on what waits, the consumer may as well do the work itself.
  if (budget.threads == 1 && budget.memory() >= kBoundlessMemory) return;
  const Lock lock(mutex_);
  workers_.emplace_back([this] { work(); });
}

OrderedWork::~OrderedWork() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void OrderedWork::work() {
  const RoomToExpand room(budget_.room_to_expand);
  while (Slot* slot = take_part()) process(*slot);
}

OrderedWork::Slot* OrderedWork::take_part() {
  const Lock source_lock(source_mutex_);
  Lock lock(mutex_);
  changed_.wait(lock, [this] {
    const bool has_room =
        std::ssize(slots_) <= budget_.threads && waiting_bytes_ <= budget_.waiting_bytes;
    return has_room || stopping_ || source_ended_;
  });
  if (stopping_ || source_ended_) return nullptr;

  lock.unlock();
  Slot slot;
  try {
    check_stop(budget_.stop);
    slot.part = next_part_();
  } catch (const std::exception&) {
    slot.problem = current_error().problem();
    slot.is_done = true;
  }
  lock.lock();

  source_ended_ = slot.part == nullptr;
  slot.is_guess = slot.part && slot.part->is_guess();
  if (slot.part || slot.problem) slots_.push_back(std::move(slot));
  if (source_ended_) {
    changed_.notify_all();
    return nullptr;
  }
  // Threads start as parts appear, so a small job pays for few.
  if (!stopping_ && !workers_.empty() && std::ssize(workers_) < budget_.threads) {
    try {
      workers_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      budget_.threads = static_cast<int>(workers_.size());
    }
  }
  return &slots_.back();
}

void OrderedWork::process(Slot& slot) {
  std::optional<Problem> problem;
  try {
    process_(*slot.part, [&](Product product) {
      check_stop(budget_.stop);
      Lock lock(mutex_);
      changed_.wait(lock, [&] {
        return slot.is_guess || slot.products.empty() || waiting_bytes_ <= budget_.waiting_bytes ||
               stopping_;
      });
      if (stopping_) throw Error("stopped");
      waiting_bytes_ += product.bytes;
      slot.products.push_back(std::move(product));
      if (!slot.is_guess) changed_.notify_all();
    });
  } catch (const std::exception&) {
    problem = current_error().problem();
  }
  const Lock lock(mutex_);
  slot.problem = std::move(problem);
  slot.is_done = true;
  changed_.notify_all();
}

void OrderedWork::commit(Slot& slot, Lock& lock) {
  lock.unlock();
  check_stop(budget_.stop);
  if (slot.part && !slot.part->confirm()) {
    lock.lock();
    for (const Product& product : std::exchange(slot.products, {})) waiting_bytes_ -= product.bytes;
    lock.unlock();
    process(slot);
  }
  if (slot.problem) {
    if (slot.part) slot.part->locate(*slot.problem);
    throw Error(*slot.problem);
  }
  slot.part->commit();
  lock.lock();
  slot.is_committed = true;
}

std::optional<Product> OrderedWork::next() {
  const RoomToExpand room(budget_.room_to_expand);
  Lock lock(mutex_);
  for (;;) {
    if (workers_.empty() && slots_.empty()) {
      lock.unlock();
      if (Slot* slot = take_part()) process(*slot);
      lock.lock();
    }
    Lookout::wait(changed_, lock, [this] {
      if (slots_.empty()) return source_ended_;
      return slots_[0].is_done || (!slots_[0].is_guess && !slots_[0].products.empty());
    });
    if (slots_.empty()) return std::nullopt;

    Slot& slot = slots_[0];
    if (!slot.is_committed && (slot.is_guess || slot.products.empty())) commit(slot, lock);
    std::optional<Product> product;
    if (!slot.products.empty()) {
      product = std::move(slot.products.front());
      slot.products.pop_front();
      waiting_bytes_ -= product->bytes;
    }
    if (slot.is_committed && slot.products.empty()) slots_.pop_front();
    changed_.notify_all();
    if (product) return product;
  }
}

}  // namespace decant
