#pragma once

// The parts of a JSON document around its array of records.

#include <cstdint>
#include <string>
#include <vector>

#include "io/source.h"

namespace decant {

struct RecordsPlace {
  int64_t offset = 0;             ///< After the array's opening bracket.
  std::vector<std::string> path;  ///< The key of each object that is open around the array.
};

/// Follows keys joined by dots from the document at `start`. The path "." is the document itself.
RecordsPlace find_records(Source& source, int64_t start, const std::string& path);

/// Checks that the document is whole after the array's closing bracket, and that nothing follows.
void check_document_end(Source& source, int64_t offset, const std::vector<std::string>& path);

}  // namespace decant
