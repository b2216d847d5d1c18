#pragma once

#include <memory>
#include <string>

#include "formats/format.h"

namespace decant {

struct Input {
  std::string name;  ///< For messages.
  std::shared_ptr<Source> source;
  bool is_file;
  const Format* format;
};

/// Opens a path, undoes its compression and finds its format: from `--from`, else its magic bytes,
/// else its extension. Text with no extension is JSON if it starts like it, and else delimited.
Input open_input(const std::string& path, const ReadOptions& options);

}  // namespace decant
