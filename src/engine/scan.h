#pragma once

// For a table that is read again and again, as Python's is.

#include <memory>
#include <optional>
#include <string>

#include "decant/decant.h"

#pragma GCC visibility push(default)
namespace decant {

/// As `scan`, but text that is no larger than `run.memory` gets no pass for its types. It is
/// converted before this returns, and its batches are held until they are taken.
std::shared_ptr<arrow::RecordBatchReader> scan_in_one_pass(const Inputs& inputs,
                                                           const ReadOptions& read,
                                                           const RunOptions& run);

/// Throws for an input on disk that is not there, or is a pipe.
void require_rereadable(const Inputs& inputs);

/// Changes when a file of the inputs, or one that the options name, does. Nothing where only
/// reading would tell: in an object store, and for a table that has a log.
std::optional<std::string> stamp_of(const Inputs& inputs, const ReadOptions& read);

}  // namespace decant
#pragma GCC visibility pop
