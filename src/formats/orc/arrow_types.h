#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

#include "formats/orc/metadata.h"

namespace decant::orc {

/// Chooses the Arrow type of a column and of those inside it, and sets it in `file.columns`. Where
/// the values decide it, they are read only if the column `is_wanted`.
std::shared_ptr<arrow::Field> field_of(File& file, size_t id, const std::string& name,
                                       bool is_wanted);

/// Hive's transactional tables wrap each row in a struct that says how it was changed.
bool is_hive_acid(const File& file);

}  // namespace decant::orc
