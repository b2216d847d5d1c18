#pragma once

#include "formats/format.h"

namespace decant {

Format avro_format();

namespace avro {

std::unique_ptr<Reader> open(const ReadRequest& request);
std::unique_ptr<Writer> create(const WriteRequest& request);
SchemaPtr demanded_schema(const WriteOptions& options, const Target& target);

}  // namespace avro
}  // namespace decant
