#include "formats/hdf5/table.h"

#include <arrow/array/util.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include "core/check.h"
#include "formats/allowance.h"
#include "schema/carry.h"

namespace decant::hdf5 {
namespace {

Form as_wished(Form form, const TypePtr& wanted) {
  if (!wanted) return form;
  if (form.has_bytes() && with_plain_forms(wanted)->id() == arrow::Type::BINARY) {
    form.type = arrow::binary();
  }
  if (form.kind != Form::Kind::kEnum || !arrow::is_integer(wanted->id())) return form;
  form.members[0].offset = form.offset;
  return form.members[0];
}

}  // namespace

Column Column::stored(const std::string& name, const DatasetPtr& dataset, Form form,
                      const ColumnChoice& choice) {
  if (!form.refused.empty()) {
    return refused(name, Error("decant has no type that holds " + form.refused,
                               "--select can leave the column out"));
  }
  form = as_wished(std::move(form), choice.type_of(name));
  return {.field = arrow::field(name, form.type),
          .datasets = {dataset},
          .read = [dataset, form](Rows& rows) { return rows.values(dataset, form); },
          .refusal = dataset->refusal()};
}

Column Column::refused(const std::string& name, const Error& why) {
  return {.field = arrow::field(name, arrow::null()), .refusal = why};
}

void Column::then(const TypePtr& type, std::function<DataPtr(DataPtr)> change) {
  field = field->WithType(type);
  read = [before = std::move(read), change = std::move(change)](Rows& rows) {
    return change(before(rows));
  };
}

ArrayPtr Column::read_now(int64_t first, int64_t count) const {
  if (refusal) throw Error(*refusal);
  if (count == 0) return unwrap(arrow::MakeEmptyArray(field->type()));
  // These rows are no part of the batch that may be waiting for them.
  const Allowance allowance(datasets.empty() ? 0 : datasets[0]->file_size(), "a data set");
  Rows rows{.first = first, .count = count};
  for (const DatasetPtr& dataset : datasets) {
    std::shared_ptr<Dataset::Band> last;
    rows.cursors.try_emplace(dataset.get(), *dataset, first, count, last)
        .first->second.move_to(first, count);
  }
  return arrow::MakeArray(read(rows));
}

Column dataset_column(const std::string& name, const DatasetPtr& dataset,
                      const ColumnChoice& choice) {
  Column column = Column::stored(name, dataset, dataset->row(), choice);
  const Metadata attributes = attributes_of(dataset->id());
  if (attributes->size() > 0) column.field = column.field->WithMetadata(attributes);
  return column;
}

Table dataset_table(const std::string& name, const DatasetPtr& dataset,
                    const ColumnChoice& choice) {
  Table table{.rows = dataset->rows(), .metadata = attributes_of(dataset->id())};
  if (dataset->row().kind != Form::Kind::kRecord || dataset->row().members.empty()) {
    table.columns.push_back(dataset_column(name, dataset, choice));
    return table;
  }
  for (const Form& member : dataset->row().members)
    table.columns.push_back(Column::stored(member.name, dataset, member, choice));
  return table;
}

}  // namespace decant::hdf5
