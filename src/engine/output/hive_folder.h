#pragma once

// Adding files to a folder that is a table of Hive's.

#include <string>

#include "engine/output/data_set.h"
#include "engine/output/encoding.h"
#include "engine/output/file_columns.h"

namespace decant {

/// Hive reads all of a table's files with one SerDe, and their columns by position.
void follow_hive_files(const std::string& folder, const DataSet& earlier, FileKind& kind,
                       EarlierColumns& earlier_columns);

/// Hive's text with a delimiter of its own shows no format, and so is not among the data files.
void refuse_unknown_text(const std::string& folder, const DataSet& earlier, const FileKind& kind);

}  // namespace decant
