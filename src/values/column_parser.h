#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "decant/error.h"
#include "values/cells.h"
#include "values/rules.h"

namespace decant {

class Evidence;
struct Declared;

/// How to read one column.
struct ColumnPlan {
  std::shared_ptr<arrow::DataType> type;
  TextRules rules;
  Fit fit = Fit::kExact;
  Spelling spelling;
  /// Where the type was inferred: what it was inferred from. The values that fit are added to it.
  Evidence* evidence = nullptr;
  const Declared* declared = nullptr;  ///< Where a schema says more than the type.
};

/// Turns the cells of one column into an Arrow array, a run at a time.
class ColumnParser {
 public:
  virtual ~ColumnParser() = default;

  /// A cell that does not fit the type becomes a null, and its index is added to `misfits`.
  virtual void append(const Cells& cells, std::vector<size_t>& misfits) = 0;
  virtual std::shared_ptr<arrow::ArrayData> finish() = 0;
};

/// For the types that text formats hold: see `holds_as_text` in schema/carry.h. Nested types and
/// JSON are read from JSON text.
std::unique_ptr<ColumnParser> make_parser(ColumnPlan plan);

/// The plan for a type that the user declared, with `--schema` or `--cast`.
ColumnPlan declared_plan(std::shared_ptr<arrow::DataType> type, const TextRules& rules, Fit fit);

/// Why a cell was a misfit, and what helps.
Problem misfit_problem(const arrow::DataType& type, Fit fit, std::string_view text);
/// The same, in the words of `declared`, which may be null.
Problem misfit_problem(const Declared* declared, const arrow::DataType& type, Fit fit,
                       std::string_view text);

/// For a null where the schema allows none.
Problem missing_problem(std::string column);

/// Parses an array of strings. Throws at the first that does not fit.
std::shared_ptr<arrow::Array> parse_strings(const arrow::StringArray& strings,
                                            const ColumnPlan& plan);

}  // namespace decant
