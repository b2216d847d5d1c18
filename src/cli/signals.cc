// A handler cannot remove a tree of files while other threads add to it, nor trust the heap after a
// crash. So it executes the program anew, which stops those threads and drops their locks, and the
// new program clears up as it would after any killed run.

#include "cli/signals.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <span>
#include <string_view>
#include <tuple>

#include "cli/stall_watch.h"
#include "cli/terminal.h"
#include "core/input_note.h"
#include "core/interruption.h"
#include "io/temporary.h"

namespace decant::cli {
namespace {

/// In place of the program's name. The outcome and the folders follow it.
constexpr const char* kClearingUp = "decant: clearing up";

const volatile std::sig_atomic_t* answer_so_far = nullptr;

void unblock(int signal) {
  sigset_t one{};
  sigemptyset(&one);
  sigaddset(&one, signal);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
}

/// `outcome` is an exit status, or a signal's number with a minus. A shell stops a loop only if the
/// program dies of its Ctrl-C.
[[noreturn]] void end_with(int outcome) {
  if (outcome >= 0) std::_Exit(outcome);
  std::ignore = std::signal(-outcome, SIG_DFL);
  unblock(-outcome);
  std::ignore = std::raise(-outcome);
  std::_Exit(128 - outcome);  // The first process of a container is immune.
}

void wait_unless_first() {
  static std::atomic_flag is_ending;
  while (is_ending.test_and_set()) ::pause();
}

[[noreturn]] void clear_up_and_end(int outcome) {
  const std::span<const char* const> folders = folders_with_temporaries();
  if (!folders.empty()) {
    std::array<char, 8> digits{};
    std::to_chars(digits.begin(), digits.end(), outcome);
    std::array<const char*, kMostFoldersWithTemporaries + 3> words{kClearingUp, digits.data()};
    std::ranges::copy(folders, &words[2]);
    ::execv("/proc/self/exe", const_cast<char**>(words.data()));
  }
  end_with(outcome);
}

void on_interruption(int signal) {
  if (put_off(signal)) return;
  wait_unless_first();
  clear_progress();
  clear_up_and_end(-signal);
}

void on_closed_pipe(int /*signal*/) {
  wait_unless_first();
  clear_up_and_end(*answer_so_far);
}

[[noreturn]] void give_up(std::string_view what) {
  wait_unless_first();
  clear_progress();
  const std::string_view input = noted_input();
  write_error("decant: error: ");
  write_error(input);
  write_error(input.empty() ? "" : ": ");
  write_error(what);
  write_error(input.empty() ? "\n" : " while reading this file; it is probably damaged\n");
  clear_up_and_end(kFailed);
}

void on_crash(int signal) {
  give_up(signal == SIGABRT  ? "decant crashed (aborted)"
          : signal == SIGFPE ? "decant crashed (arithmetic fault)"
          : signal == SIGILL ? "decant crashed (illegal instruction)"
                             : "decant crashed (memory fault)");
}

void install(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  ::sigaction(signal, &action, nullptr);
}

/// What `nohup` ignores and what a sanitizer handles stay so.
void install_if_free(int signal, void (*handler)(int)) {
  struct sigaction present{};
  ::sigaction(signal, nullptr, &present);
  if (present.sa_handler == SIG_DFL) install(signal, handler);
}

}  // namespace

void handle_signals(const volatile std::sig_atomic_t& answer) {
  answer_so_far = &answer;
  start_input_notes();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) install_if_free(signal, on_interruption);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    install_if_free(signal, on_crash);
  }
  watch_for_stalls([] { give_up("the HDF library got no further for 30 s"); });
  // A reader that has had enough is no failure.
  install(SIGPIPE, on_closed_pipe);
  // Some of Python's database modules block it, and their children inherit that.
  unblock(SIGPIPE);
  // A file size limit is a failure, and gets its message.
  install(SIGXFSZ, SIG_IGN);
}

void fail_on_closed_pipe() { install(SIGPIPE, SIG_IGN); }

void clear_up_if_asked(int argc, char** argv) {
  if (argc < 2 || std::string_view(argv[0]) != kClearingUp) return;
  for (const char* folder : std::span(argv, argc).subspan(2)) clear_abandoned(folder);
  const std::string_view digits = argv[1];
  int outcome = kFailed;
  std::from_chars(digits.begin(), digits.end(), outcome);
  end_with(outcome);
}

}  // namespace decant::cli
