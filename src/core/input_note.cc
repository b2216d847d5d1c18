#include "core/input_note.h"

#include <atomic>
#include <csignal>
#include <memory>
#include <string>
#include <utility>

#include "core/strings.h"

namespace decant {
namespace {

bool keeps_notes = false;
// Apart from the Note, whose first use runs code that a handler must not.
constinit thread_local std::string_view shown_name;
constinit thread_local std::atomic<int> idle_ticks = 0;

class Note {
 public:
  Note() {
    const stack_t own{.ss_sp = stack_.get(), .ss_size = kStackSize};
    ::sigaltstack(&own, &earlier_stack_);
  }
  Note(const Note&) = delete;
  Note& operator=(const Note&) = delete;
  ~Note() {
    shown_name = {};
    ::sigaltstack(&earlier_stack_, nullptr);
  }

  void take(std::string_view name) {
    if (name == name_) return;
    name_ = name;
    shown_name = shown_ = printable(name);
  }

 private:
  static constexpr size_t kStackSize = size_t{64} << 10;

  std::unique_ptr<char[]> stack_ = std::make_unique_for_overwrite<char[]>(kStackSize);
  stack_t earlier_stack_{};
  std::string name_;
  std::string shown_;
};

}  // namespace

void start_input_notes() {
  keeps_notes = true;
  note_input({});
}

void note_input(std::string_view name) {
  if (!keeps_notes) return;
  note_progress();
  thread_local Note note;
  note.take(name);
}

std::string_view noted_input() { return shown_name; }

void note_progress() { idle_ticks.store(0, std::memory_order_relaxed); }

int count_idle_tick() { return ++idle_ticks; }

}  // namespace decant
