#pragma once

// How the program ends when it does not return. Only it installs handlers, never the library.

#include <csignal>

namespace decant::cli {

constexpr int kDone = 0;
constexpr int kNo = 1;
constexpr int kFailed = 2;

/// Handles Ctrl-C and the like, a crash, a hang and a closed pipe, which ends the program with
/// `answer`. Each of them removes the temporary files first.
void handle_signals(const volatile std::sig_atomic_t& answer);

/// From here on a closed pipe is a failure of the write to it.
void fail_on_closed_pipe();

/// Does not return if this process was started to clear up after such an end.
void clear_up_if_asked(int argc, char** argv);

}  // namespace decant::cli
