#pragma once

// Which input each thread is at, so that the command can name it if a library crashes or hangs.

#include <string_view>

namespace decant {

/// Notes are kept only from here on. Call it before there are other threads.
void start_input_notes();

/// Holds until this thread's next note, since a damaged file may also crash the call that closes
/// it. The first gives the thread a stack for signal handlers, for when its own has overflowed.
void note_input(std::string_view name);

/// This thread's, fit for a terminal, or else empty. Safe in a signal handler.
std::string_view noted_input();

/// This thread is getting on, as a note of an input shows too.
void note_progress();
/// How often this thread has called it since then. Safe in a signal handler.
int count_idle_tick();

}  // namespace decant
