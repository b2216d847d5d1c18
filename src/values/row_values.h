#pragma once

// A null or an empty item takes a bit or a byte in a file, and a slot for each of its fields in
// memory. So formats that are read a whole row at a time limit a row's values, and not only its
// bytes.

#include <arrow/type_fwd.h>

#include <cstdint>

namespace decant {

/// At every depth, nulls included.
constexpr int64_t kMostRowValues = int64_t{1} << 24;

[[noreturn]] void refuse_row_values();

/// For a writer. The nested types are lists, maps, structs and sparse unions.
void require_few_row_values(const arrow::RecordBatch& batch);

}  // namespace decant
