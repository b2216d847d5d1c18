#pragma once

#include <memory>
#include <vector>

#include "cli/command.h"
#include "cli/terminal.h"
#include "values/types.h"

namespace decant::cli {

/// The rows of the inputs as text, for people to look at.
class RowCells {
 public:
  static constexpr size_t kWidest = 48;

  explicit RowCells(const Arguments& arguments);

  /// A row of names and a row of types.
  [[nodiscard]] std::vector<Columns::Row> heading() const;
  [[nodiscard]] std::vector<bool> are_numbers() const;
  /// Adds the rows of one batch. False at the end.
  bool add_next(std::vector<Columns::Row>& rows);

 private:
  std::shared_ptr<arrow::RecordBatchReader> batches_;
  SchemaPtr printable_;
};

}  // namespace decant::cli
