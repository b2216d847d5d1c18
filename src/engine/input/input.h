#pragma once

#include <atomic>
#include <memory>
#include <stop_token>
#include <string>

#include "formats/format.h"

namespace decant {

struct Input {
  std::string name;  ///< For messages.
  std::shared_ptr<Source> source;
  bool is_file;
  const Format* format;
  std::shared_ptr<Source> stored;  ///< Before it was decompressed.
  std::string companion;           ///< Its text, for a file that has no name to find it by.
};

/// For messages.
std::string shown_name(const std::string& path);

struct InputDetails {
  std::optional<int64_t> size;  ///< From a listing.
  std::atomic<int64_t>* bytes_read = nullptr;
  std::stop_token stop;  ///< Checked at each read, for readers that work long within one part.
};

/// Opens a path, undoes its compression and finds its format: from `--from`, else its magic bytes,
/// else its extension. Text with no extension is JSON if it starts like it, and else delimited.
/// With `--widths` or `--layout`, text that is not JSON is fixed-width.
Input open_input(const std::string& path, const ReadOptions& options,
                 const InputDetails& details = {});

}  // namespace decant
