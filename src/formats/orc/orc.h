#pragma once

#include "formats/format.h"

namespace decant {

Format orc_format();

namespace orc {

bool holds(const arrow::DataType& type);
/// Throws for a type that lies inside too many others.
void require_depth(size_t depth);
std::unique_ptr<Reader> open_reader(const ReadRequest& request);
std::unique_ptr<Writer> create_writer(const WriteRequest& request);

}  // namespace orc
}  // namespace decant
