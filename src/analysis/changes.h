#pragma once

#include <string>
#include <vector>

#include "decant/decant.h"
#include "schema/avro_schema.h"

namespace decant {

struct Version {
  std::string name;
  AvroSchema schema;
  bool has_own_names;
};

/// What breaks, or changes its meaning, in one direction. A type that is used in several places is
/// reported at the first.
std::vector<SchemaChange> find_changes(const Version& earlier, const Version& newest,
                                       bool is_backward);

}  // namespace decant
