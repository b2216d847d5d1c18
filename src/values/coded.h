#pragma once

// A file's own dictionary is worth keeping on the way to the output: a writer can then print,
// encode or hash each entry once, and not once for each row.
//
// A reader may hand on a top-level column *coded*: as dictionary<int32, T> where the schema says T,
// which is string, binary or of a fixed width in bytes. The dictionary is not empty, and has no
// nulls and no offset. Successive batches share it by pointer. The code of a null is in range too,
// and every buffer has a Buffer's slack. The engine decodes such a column unless the writer takes
// codes.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>

#include "values/types.h"

namespace decant {

/// Which coded columns stay so.
enum class Codes : uint8_t { kNone, kOfStrings, kAll };

/// False for a dictionary that the schema itself has.
bool is_coded(const arrow::ArrayData& column);

/// Puts the int32 `codes` and their dictionary together.
DataPtr as_coded(const arrow::ArrayData& codes, DataPtr dictionary);

/// The values that a coded array stands for.
DataPtr decoded(const arrow::ArrayData& coded);

/// The size of any array's buffers; of a coded one, roughly as if it were decoded.
int64_t buffer_bytes(const arrow::ArrayData& array);

}  // namespace decant
