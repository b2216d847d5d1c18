#include "formats/feather/growing_dictionaries.h"

#include <arrow/array/util.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <algorithm>
#include <span>

#include "core/check.h"
#include "values/type_text.h"

namespace decant {

template <class Change>
BatchPtr GrowingDictionaries::change_each(const arrow::RecordBatch& batch, Change change) {
  size_t next = 0;
  const std::function<DataPtr(const DataPtr&)> visit = [&](const DataPtr& data) {
    if (data->dictionary) {
      if (next == fields_.size()) fields_.emplace_back();
      return change(data, fields_[next++]);
    }
    DataPtr copy = data->Copy();
    for (DataPtr& child : copy->child_data) child = visit(child);
    return copy;
  };
  arrow::ArrayDataVector columns;
  for (int i = 0; i < batch.num_columns(); ++i) {
    columns.push_back(in_column(batch.column_name(i), [&] { return visit(batch.column_data(i)); }));
  }
  return arrow::RecordBatch::Make(batch.schema(), batch.num_rows(), std::move(columns));
}

DataPtr GrowingDictionaries::renumber(const DataPtr& data, Field& field) {
  const ArrayPtr dictionary = arrow::MakeArray(data->dictionary);
  if (!field.first) field.first = dictionary;
  const auto identical = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  if (field.first->data() == data->dictionary || field.first->Equals(dictionary, identical))
    return data;

  if (!field.unifier) {
    field.unifier = unwrap(arrow::DictionaryUnifier::Make(dictionary->type()));
    std::shared_ptr<arrow::Buffer> numbers;
    check(field.unifier->Unify(*field.first, &numbers));
    if (!numbers->span_as<int32_t>().empty() &&
        numbers->span_as<int32_t>().back() != field.first->length() - 1) {
      throw Error("its dictionary repeats a value, and changes between batches",
                  "--cast it to its values' type");
    }
  }
  std::shared_ptr<arrow::Buffer> numbers;
  check(field.unifier->Unify(*dictionary, &numbers));
  const auto encoded =
      std::static_pointer_cast<arrow::DictionaryArray>(storage_of(arrow::MakeArray(data)));
  const arrow::DataType& index_type = *encoded->dict_type()->index_type();
  const int index_bits = value_bits(index_type);
  if (std::ranges::any_of(numbers->span_as<int32_t>(),
                          [&](int32_t n) { return index_bits < 31 && n >> index_bits != 0; })) {
    throw Error("it has more different values than " + type_text(index_type) + " can number",
                "--cast it to its values' type");
  }
  DataPtr result =
      unwrap(encoded->Transpose(encoded->type(), dictionary, numbers->data_as<int32_t>()))
          ->data()
          ->Copy();
  result->type = data->type;
  return result;
}

BatchPtr GrowingDictionaries::renumber(const arrow::RecordBatch& batch) {
  return change_each(batch,
                     [](const DataPtr& data, Field& field) { return renumber(data, field); });
}

BatchPtr GrowingDictionaries::with_final_dictionaries(const arrow::RecordBatch& batch) {
  return change_each(batch, [](const DataPtr& data, Field& field) {
    ArrayPtr dictionary = field.first;
    if (field.unifier) check(field.unifier->GetResultWithIndexType(arrow::int64(), &dictionary));
    DataPtr result = data->Copy();
    result->dictionary = dictionary->data();
    return result;
  });
}

}  // namespace decant
