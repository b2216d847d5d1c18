#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "engine/input/table_plan.h"
#include "engine/input/thinning.h"
#include "engine/ordered_work.h"
#include "formats/portion.h"

namespace decant {

/// What the parts of one pass over a table need. All of it outlives them.
struct TablePass {
  Members& members;
  const PathColumns& path_columns;
  const TablePlan* plan;  ///< Null if the pass only types text.
  const RunOptions& run;
  /// Set when a file is unlike those that the plan was made for; the pass then ends early.
  std::atomic<bool>& has_met_other_schema;
  TextInputs& rejects;
  Thinning* thinning;
  Portion* portion;  ///< Of the only file; null for all of it.
};

/// What `parts_of` gives.
class TablePart : public Part {
 public:
  /// For the sink of `decode`: sends a row of its batch to `--rejects`, once the part is committed.
  virtual void set_aside(Reject reject) = 0;
};

/// The parts of these files, in order. Small files are opened by the workers, many to a part.
OrderedWork::NextPart parts_of(const TablePass& pass, std::vector<const Member*> files,
                               const PartSize& size);

}  // namespace decant
