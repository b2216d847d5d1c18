#pragma once

// Starting a thread takes longer than reading or writing a small table.

#include <cstdint>

#include "decant/decant.h"

#pragma GCC visibility push(default)
namespace decant {

constexpr int64_t kSmallJobBytes = int64_t{64} << 10;
/// No worker would ever wait for room in so much memory.
constexpr int64_t kBoundlessMemory = int64_t{1} << 60;

/// One thread and no bound on memory, which OrderedWork leaves to the caller's own thread. A bound
/// that the user has set stays.
RunOptions for_small_job(RunOptions run);

/// Whether they are all files on disk, and make a small job together.
bool are_small(const Inputs& inputs);

}  // namespace decant
#pragma GCC visibility pop
