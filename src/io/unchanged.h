#pragma once

// An input that changes while it is read would give a table of two versions. A file is looked at
// again after each read. An object, and a file that a library reads by itself, are looked at when
// the reading ends.

#include <sys/stat.h>

#include <cstdint>
#include <string>

#include "io/descriptor.h"
#include "io/source.h"

namespace decant {

using FileStatus = struct stat;

FileStatus status_of(const Descriptor& file);
/// Call it after a read, since a write changes the file's time before its bytes.
void require_as_opened(const Descriptor& file, const FileStatus& opened);

/// Releasing all up to here tells a source that the reading has ended.
constexpr int64_t kAllRead = INT64_MAX;
/// Throws if what was read from a file or an object may be of two versions of it.
void require_unchanged(Source& stored);

/// Says how it changed, by its size when the reading began and now.
[[noreturn]] void refuse_changed_input(const std::string& name, int64_t was, int64_t is);
[[noreturn]] void refuse_replaced_input(const std::string& name);

}  // namespace decant
