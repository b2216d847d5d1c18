#pragma once

#include "formats/format.h"

namespace decant {

Format parquet_format();

bool parquet_holds(const arrow::DataType& type);
std::unique_ptr<Reader> open_parquet(const ReadRequest& request);
std::unique_ptr<Writer> create_parquet(const WriteRequest& request);

}  // namespace decant
