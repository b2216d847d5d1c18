#include "cli/row_cells.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>

#include "core/check.h"
#include "schema/carry.h"
#include "values/print.h"
#include "values/type_text.h"

namespace decant::cli {

RowCells::RowCells(const Arguments& arguments)
    : batches_(scan(arguments.paths, arguments.read, arguments.run)),
      printable_(carried_schema(*batches_->schema(), holds_as_text)) {}

std::vector<Columns::Row> RowCells::heading() const {
  std::vector<Columns::Row> rows{batches_->schema()->field_names(), {}};
  for (const auto& field : batches_->schema()->fields())
    rows[1].push_back(type_text(*field->type()));
  return rows;
}

std::vector<bool> RowCells::are_numbers() const {
  std::vector<bool> answers;
  for (const auto& field : batches_->schema()->fields()) {
    const arrow::Type::type id = field->type()->id();
    answers.push_back(arrow::is_numeric(id) || arrow::is_decimal(id));
  }
  return answers;
}

bool RowCells::add_next(std::vector<Columns::Row>& rows) {
  const BatchPtr next = unwrap(batches_->Next());
  if (!next) return false;
  const BatchPtr batch = recast(*next, printable_);
  const size_t first = rows.size();
  rows.resize(first + batch->num_rows());
  for (const ArrayPtr& column : batch->columns()) {
    const Printed values = print_values(column, Style::kPlain);
    for (int64_t i = 0; i < batch->num_rows(); ++i) {
      rows[first + i].emplace_back(column->IsNull(i) ? "∅" : values[i]);
    }
  }
  return true;
}

}  // namespace decant::cli
