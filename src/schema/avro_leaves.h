#pragma once

// The tables behind both ways of mapping types in avro_types.h.

#include <string_view>
#include <vector>

#include "schema/avro_schema.h"
#include "values/types.h"

namespace decant {

struct AvroLeaf {
  AvroType::Kind kind;
  std::string_view name;
  std::string_view logical;
  TypePtr type;
};

/// The types that are the same both ways.
const std::vector<AvroLeaf>& avro_leaves();

/// The types whose values mean something else as the string or the long that carries them.
const std::vector<AvroLeaf>& avro_originals();

const AvroLeaf* find_avro_leaf(const arrow::DataType& type,
                               const std::vector<AvroLeaf>& among = avro_leaves());

}  // namespace decant
