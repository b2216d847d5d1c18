#pragma once

// Between a table and the files of a data set, whose format or options may dictate their columns.

#include <functional>

#include "decant/decant.h"
#include "engine/output/encoding.h"

namespace decant {

/// The columns that the table must have, or null. With partitions, only the files must have them.
SchemaPtr demanded_of_table(const FileKind& kind);

/// As `Output::pour`.
using Pour = std::function<Summary(const SchemaPtr&, const SchemaPtr&, OrderedWork::NextPart)>;

/// Calls `pour` with the rows under what `demanded_of_table` has left open.
Summary pour_as_demanded(const FileKind& kind, const SchemaPtr& schema, const SchemaPtr& storable,
                         OrderedWork::NextPart parts, const Pour& pour);

/// An empty text file has no columns, and no row that would need a partition. May read the parts.
bool needs_no_partition(const FileKind& kind, const arrow::Schema& schema,
                        OrderedWork::NextPart& parts, const RunOptions& run);

}  // namespace decant
