#include "formats/har/column.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include "core/offsets.h"
#include "decant/error.h"

namespace decant::har {

Column::Column(TypePtr type) : type_(std::move(type)) {
  offsets_.push(0);
  for (const auto& field : type_->fields()) children_.emplace_back(field->type());
}

void Column::add(std::optional<std::string_view> text) {
  valid_.append(text ? 1 : 0, 1);
  if (text) values_.append_text(*text);
  check_offset(values_.size());
  offsets_.push(static_cast<int32_t>(values_.size()));
}

void Column::end_nested(bool is_valid) {
  valid_.append(is_valid ? 1 : 0, 1);
  offsets_.push(static_cast<int32_t>(children_[0].valid_.size()));
}

DataPtr Column::finish() {
  const int64_t length = valid_.size();
  const int64_t nulls = valid_.clear_bits();
  const auto validity = valid_.finish();
  arrow::BufferVector buffers{nulls > 0 ? validity : nullptr};
  const auto offsets = offsets_.finish();
  offsets_.push(0);
  switch (storage_type(type_)->id()) {
    case arrow::Type::STRUCT: break;
    case arrow::Type::LIST: buffers.push_back(offsets); break;
    case arrow::Type::BOOL: buffers.push_back(bools_.finish()); break;
    case arrow::Type::STRING:
    case arrow::Type::BINARY: buffers.push_back(offsets); [[fallthrough]];
    default: buffers.push_back(values_.finish());
  }
  arrow::ArrayDataVector children;
  for (Column& child : children_) children.push_back(child.finish());
  return arrow::ArrayData::Make(type_, length, std::move(buffers), std::move(children), nulls);
}

}  // namespace decant::har
