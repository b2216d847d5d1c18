#include "formats/rcfile/cell_decoder.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "formats/allowance.h"
#include "formats/hive/table.h"
#include "formats/rcfile/binary_reading.h"
#include "formats/validate.h"
#include "values/column_parser.h"

namespace decant::rcfile {

DataPtr CellDecoder::decode_text(const ColumnCells& cells) {
  if (!text_) text_.emplace(column_->field, *dialect_);
  Marks* marks = marks_.reset(cells.size());
  for (const Cell& cell : cells.cells) {
    const auto at = static_cast<int32_t>(cell.at);
    *marks++ = {.before = at - 1, .end = at + static_cast<int32_t>(cell.size)};
  }
  text_->append({.text = cells.bytes, .marks = &marks_.data()->before, .count = cells.size()});
  return text_->finish();
}

DataPtr CellDecoder::decode(HiveSerde serde, const ColumnCells& cells) {
  if (serde == HiveSerde::kText) return decode_text(cells);
  const arrow::Field& field = *column_->field;
  const bool is_raw = field.metadata() && field.metadata()->Contains(kRawBytesKey);
  DataPtr array = read_binary(cells, is_raw ? arrow::utf8() : field.type(), column_->fit);
  array->type = field.type();
  require_utf8(*array);
  if (!field.nullable() && array->GetNullCount() > 0) throw Error(missing_problem(field.name()));
  return array;
}

DataPtr CellDecoder::attempt(HiveSerde serde, const ColumnCells& cells) {
  try {
    return decode(serde, cells);
  } catch (const Error&) {
    if (Allowance::left() < 0) throw;              // That says nothing about the SerDe.
    if (serde == HiveSerde::kText) text_.reset();  // It holds the values before the bad one.
    return nullptr;
  }
}

}  // namespace decant::rcfile
