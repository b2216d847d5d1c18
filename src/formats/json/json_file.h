#pragma once

#include <memory>

#include "formats/reader.h"

namespace decant {

/// Reads the elements of an array, or a sequence of values, whichever the file holds.
/// `expect_lines` decides where the first line is an array and nothing shows what follows it.
std::unique_ptr<Reader> open_json(const ReadRequest& request, bool expect_lines);

}  // namespace decant
