#include "core/interruption.h"

#include <atomic>
#include <csignal>
#include <tuple>

#include "decant/error.h"

namespace decant {
namespace {

std::atomic<int> depth = 0;
std::atomic<int> waiting = 0;

void come_out() {
  if (--depth == 0 && waiting != 0) std::ignore = std::raise(waiting);
}

}  // namespace

Uninterrupted::Uninterrupted() {
  // Another thread's handler may have just begun to end the process.
  while (++depth == 1 && waiting != 0) come_out();
}

Uninterrupted::~Uninterrupted() { come_out(); }

void check_interruption() {
  if (waiting != 0) throw Error("the job was interrupted");
}

bool put_off(int signal) {
  const bool is_insisted = waiting.exchange(signal) == SIGINT && signal == SIGINT;
  return depth > 0 && !is_insisted;
}

}  // namespace decant
