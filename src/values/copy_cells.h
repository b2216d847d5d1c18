#pragma once

#include <cstdint>

#include "values/cells.h"

namespace decant {

/// Appends the text of up to `ParsedCells::kMost` cells to `bytes`, and writes where each ends to
/// `ends`, which needs a Buffer's slack. The cells that are not null count as parsed.
ParsedCells copy_cells(const Cells& cells, Bytes& bytes, int32_t* ends);

}  // namespace decant
