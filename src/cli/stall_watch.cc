#include "cli/stall_watch.h"

#include <link.h>
#include <sys/time.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/input_note.h"

namespace decant::cli {
namespace {

constexpr timeval kTick{.tv_usec = 250'000};
constexpr int kMostTicks = 120;

/// Where the libraries' code begins and ends.
std::vector<std::pair<uintptr_t, uintptr_t>> watched_code;
void (*stall_handler)() = nullptr;

int add_if_watched(dl_phdr_info* library, size_t /*size*/, void* /*unused*/) {
  std::string_view name = library->dlpi_name;
  name.remove_prefix(name.rfind('/') + 1);
  if (!name.contains("hdf") && !name.contains("libdf")) return 0;
  for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    const uintptr_t begin = library->dlpi_addr + segment.p_vaddr;
    if ((segment.p_flags & PF_X) != 0) watched_code.emplace_back(begin, begin + segment.p_memsz);
  }
  return 0;
}

uintptr_t interrupted_at(const ucontext_t& context) {
#ifdef __aarch64__
  return context.uc_mcontext.pc;
#else
  return context.uc_mcontext.gregs[REG_RIP];
#endif
}

void on_tick(int /*signal*/, siginfo_t* /*details*/, void* context) {
  const uintptr_t at = interrupted_at(*static_cast<ucontext_t*>(context));
  const auto holds = [at](const auto& code) { return at >= code.first && at < code.second; };
  if (std::ranges::any_of(watched_code, holds) && count_idle_tick() > kMostTicks) stall_handler();
}

}  // namespace

void watch_for_stalls(void (*on_stall)()) {
  stall_handler = on_stall;
  ::dl_iterate_phdr(add_if_watched, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_tick;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  ::sigaction(SIGVTALRM, &action, nullptr);
  const itimerval timer{.it_interval = kTick, .it_value = kTick};
  ::setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

}  // namespace decant::cli
