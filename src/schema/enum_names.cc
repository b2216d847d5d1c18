#include "schema/enum_names.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>

#include <unordered_map>

#include "core/check.h"
#include "schema/numbered.h"
#include "values/coded.h"

namespace decant {
namespace {

DataPtr renamed(const DataPtr& strings, const std::vector<Numbered::Symbol>& symbols) {
  std::unordered_map<std::string, std::string_view> names;
  for (const auto& [number, name] : symbols) {
    names.emplace(name, names.emplace(std::to_string(number), name).first->second);
  }
  arrow::StringBuilder builder;
  for (const std::optional<std::string_view> text : arrow::StringArray(strings)) {
    const auto found = text ? names.find(std::string(*text)) : names.end();
    check(builder.AppendOrNull(found == names.end() ? text : found->second));
  }
  return unwrap(builder.Finish())->data();
}

DataPtr with_names(const DataPtr& values, const arrow::Field& field) {
  if (field.type()->id() == arrow::Type::STRING) {
    const std::vector<Numbered::Symbol> symbols = numbered_of(field).symbols;
    return symbols.empty() ? values
                           : renamed(is_coded(*values) ? decoded(*values) : values, symbols);
  }
  DataPtr copy = values->Copy();
  for (int i = 0; i < field.type()->num_fields(); ++i) {
    copy->child_data[i] = with_names(values->child_data[i], *field.type()->field(i));
  }
  return copy;
}

}  // namespace

BatchPtr with_enum_names(const arrow::RecordBatch& batch, const arrow::Schema& schema) {
  arrow::ArrayDataVector columns = batch.column_data();
  for (int i = 0; i < std::ssize(columns); ++i)
    columns[i] = with_names(columns[i], *schema.field(i));
  return arrow::RecordBatch::Make(batch.schema(), batch.num_rows(), std::move(columns));
}

}  // namespace decant
