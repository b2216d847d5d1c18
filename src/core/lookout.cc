#include "core/lookout.h"

#include <utility>

namespace decant {
namespace {

using Clock = std::chrono::steady_clock;

thread_local Lookout* current = nullptr;

}  // namespace

Lookout::Lookout(std::function<void()> look)
    : look_(std::move(look)),
      due_(Clock::now() + kInterval),
      outer_(std::exchange(current, this)) {}

Lookout::~Lookout() { current = outer_; }

void Lookout::look() {
  if (current == nullptr || Clock::now() < current->due_) return;
  current->look_();
  current->due_ = Clock::now() + kInterval;
}

}  // namespace decant
