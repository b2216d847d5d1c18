#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

#pragma GCC visibility push(default)
namespace decant {

/// Lets the thread that called a job look up from it now and then, for as long as this lives.
/// Python runs signal handlers only on that thread, and only when it is asked to.
class Lookout {
 public:
  /// `look` must not throw; it may ask the job to stop.
  explicit Lookout(std::function<void()> look);
  Lookout(const Lookout&) = delete;
  Lookout& operator=(const Lookout&) = delete;
  ~Lookout();

  /// Calls this thread's, if it has one and the time has come.
  static void look();

  /// As `changed.wait`, but looks meanwhile, without the lock.
  template <class Predicate>
  static void wait(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                   const Predicate& is_ready) {
    while (!changed.wait_for(lock, kInterval, is_ready)) {
      lock.unlock();
      look();
      lock.lock();
    }
  }

  static constexpr std::chrono::milliseconds kInterval{50};

 private:
  std::function<void()> look_;
  std::chrono::steady_clock::time_point due_;
  Lookout* outer_;
};

}  // namespace decant
#pragma GCC visibility pop
