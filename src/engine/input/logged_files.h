#pragma once

// The files of tables that have a log. docs/delta.md has the rules.

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "engine/input/listing.h"
#include "io/source.h"

namespace decant {

/// With the files that its log gives in the place of each table's folder. Throws if `--version` or
/// `--from` do not suit the inputs.
std::vector<FoundFile> with_logged_files(std::vector<FoundFile> files, const ReadOptions& options);

/// Those of the table that is open in `folder`.
std::vector<FoundFile> files_of(FoundFile folder);

/// Throws if `--version` or `--from` do not suit the inputs.
void require_suitable_options(std::span<const FoundFile> files, const ReadOptions& options);

/// One of those files.
std::shared_ptr<Source> open_logged_file(const FoundFile& file,
                                         std::atomic<int64_t>* bytes_read = nullptr);

/// The values of its path, and then those that its log gives.
std::vector<PartitionValue> all_partitions(const FoundFile& file);

}  // namespace decant
