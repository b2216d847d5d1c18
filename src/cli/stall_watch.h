#pragma once

// Damage can send libhdf4 or libhdf5 round a loop for ever, and no call of theirs can be cancelled.
// So a timer of CPU time samples where the running thread is.

namespace decant::cli {

/// `on_stall` is called in a signal handler, on a thread that has spent half a minute in those
/// libraries' own code without reading, writing or beginning a part.
void watch_for_stalls(void (*on_stall)());

}  // namespace decant::cli
