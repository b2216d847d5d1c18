#include "engine/output/file_demands.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <utility>

#include "core/strings.h"
#include "engine/part_around.h"

namespace decant {
namespace {

/// Reads all the parts.
bool drains_empty(OrderedWork::NextPart& parts, const RunOptions& run) {
  OrderedWork work(
      std::exchange(parts, [] { return nullptr; }),
      [](Part& part, const OrderedWork::Emit& emit) {
        part.decode([&](const BatchPtr& batch) { emit({.rows = batch->num_rows()}); });
      },
      Budget(run));
  while (const std::optional<Product> product = work.next()) {
    if (product->rows > 0) return false;
  }
  return true;
}

/// The columns that the files must have, and then the table's that name their folders.
SchemaPtr with_keys(const arrow::Schema& demanded, const arrow::Schema& table,
                    const std::vector<std::string>& keys) {
  arrow::FieldVector fields = demanded.fields();
  for (const std::string& key : keys) {
    if (!demanded.GetAllFieldIndices(key).empty()) {
      throw Error(fmt::format("the schema has the field {}, and a partition column is not in the "
                              "files",
                              in_quotes(key)),
                  "--derive makes a copy to partition by");
    }
    fields.append_range(table.GetAllFieldsByName(key));
  }
  return arrow::schema(std::move(fields), demanded.metadata());
}

}  // namespace

SchemaPtr demanded_of_table(const FileKind& kind) {
  return kind.options.partition_by.empty() ? kind.demanded(Target("")) : nullptr;
}

Summary pour_as_demanded(const FileKind& kind, const SchemaPtr& schema, const SchemaPtr& storable,
                         OrderedWork::NextPart parts, const Pour& pour) {
  const std::vector<std::string>& keys = kind.options.partition_by;
  const SchemaPtr of_files = keys.empty() ? nullptr : kind.demanded(Target(""));
  if (!of_files) return pour(schema, storable, std::move(parts));
  const ColumnChoice choice({}, with_keys(*of_files, *schema, keys));
  const Projection demand(*schema, choice);
  return pour(demand.schema(), demand.schema(),
              with_batches_changed(std::move(parts),
                                   [&](const BatchPtr& batch) { return demand.apply(*batch); }));
}

bool needs_no_partition(const FileKind& kind, const arrow::Schema& schema,
                        OrderedWork::NextPart& parts, const RunOptions& run) {
  return schema.num_fields() == 0 && !kind.options.partition_by.empty() && drains_empty(parts, run);
}

}  // namespace decant
