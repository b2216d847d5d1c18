#pragma once

// Lets the command put off Ctrl-C while an output is committed. In another program no handler calls
// `put_off`, and none of this has any effect.

namespace decant {

/// Work of several steps that must be finished or taken back. A signal that was put off meanwhile
/// is raised again at its end.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

/// Throws if a signal waits. For such work as is long, and can still be taken back.
void check_interruption();

/// For a signal handler. False if the signal is to act now, as a second Ctrl-C is.
bool put_off(int signal);

}  // namespace decant
