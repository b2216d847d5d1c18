#include "analysis/leaf_scan.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "engine/query/pass.h"
#include "schema/leaves.h"
#include "values/coded.h"
#include "values/gather.h"
#include "values/scatter.h"
#include "values/valid_slots.h"

namespace decant {
namespace {

using arrow::Type;

ArrayPtr without_nulls(const ArrayPtr& array) {
  if (array->null_count() == 0) return array;
  Buffer<int32_t> slots;
  for_each_valid(*array->data(), [&](int64_t i) { slots.push(static_cast<int32_t>(i)); });
  return pick(array, slots);
}

/// The dictionary of a coded array, in which the entries that no row has are null.
ArrayPtr used_entries(const arrow::ArrayData& coded) {
  Buffer<uint64_t> used;
  used.fill(coded.dictionary->length / 64 + 1, 0);
  for_each_valid(coded, [words = used.data(), codes = coded.GetValues<uint32_t>(1)](int64_t i) {
    words[codes[i] / 64] |= uint64_t{1} << codes[i] % 64;
  });
  const DataPtr entries = coded.dictionary->Copy();
  entries->buffers[0] = used.finish();
  entries->null_count = arrow::kUnknownNullCount;
  return arrow::MakeArray(entries);
}

int64_t value_bytes(const ArrayPtr& values) {
  const ArrayPtr array = storage_of(values);
  if (array->length() == array->null_count()) return 0;
  if (is_coded(*array->data())) return decoded_bytes(*array->data());
  if (!arrow::is_binary_like(array->type_id())) {
    return (array->length() - array->null_count()) * std::max(array->type()->byte_width(), 1);
  }
  return static_cast<const arrow::BinaryArray&>(*array).total_values_length();
}

/// `outer_nulls` are those of the structs around the array, which it has no slots for.
void add_leaves(const ArrayPtr& array, int64_t outer_nulls, std::vector<LeafLayout>& leaves) {
  const int64_t nulls = outer_nulls + array->null_count();
  if (array->num_fields() == 0) {
    LeafLayout& leaf = leaves.emplace_back(value_bytes(array));
    leaf.nulls = nulls;
    leaf.range.add_values(is_coded(*array->data()) ? used_entries(*array->data()) : array);
    return;
  }
  const ArrayPtr valid = without_nulls(array);
  if (array->type_id() == Type::STRUCT) {
    for (const ArrayPtr& field : static_cast<const arrow::StructArray&>(*valid).fields()) {
      add_leaves(field, nulls, leaves);
    }
    return;
  }
  const auto& lists = static_cast<const arrow::ListArray&>(*valid);
  const int32_t first = lists.length() == 0 ? 0 : lists.value_offset(0);
  const int32_t end = lists.length() == 0 ? 0 : lists.value_offset(lists.length());
  add_leaves(lists.values()->Slice(first, end - first), 0, leaves);
}

FileLayout scan_pass(Query& query, const ReadOptions& read, const RunOptions& run) {
  arrow::FieldVector fields;
  for (const auto& field : query.schema()->fields()) {
    fields.push_back(field->WithType(walkable_type(field->type())));
  }
  const SchemaPtr walkable = arrow::schema(std::move(fields));
  Pass<FileLayout> pass(query, read.limit, run, [&](const BatchPtr& batch) {
    FileLayout own{.rows = batch->num_rows()};
    for (const ArrayPtr& column : recast(*batch, walkable, Codes::kOfStrings)->columns()) {
      add_leaves(column, 0, own.leaves);
    }
    return own;
  });
  FileLayout all{.schema = query.schema(), .rows = 0};
  all.leaves.assign(leaves_of(*all.schema).size(), {.bytes = 0, .nulls = 0});
  while (const std::optional<FileLayout> next = pass.next()) {
    all.rows = sum_of(all.rows, next->rows);
    for (size_t i = 0; i < all.leaves.size(); ++i) all.leaves[i].add(next->leaves[i]);
  }
  return all;
}

}  // namespace

FileLayout scan_leaves(const Inputs& inputs, const ReadOptions& read, const RunOptions& run,
                       const Input* opened) {
  Query query(inputs, read, run, {.can_restart = true}, opened);
  FileLayout layout = scan_pass(query, read, run);
  if (query.revise_types()) layout = scan_pass(query, read, run);
  query.finish();
  return layout;
}

}  // namespace decant
