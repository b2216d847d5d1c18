#include "engine/pouring.h"

#include <arrow/record_batch.h>

#include <deque>

#include "core/check.h"
#include "engine/output/encoding.h"
#include "engine/output/sound_values.h"
#include "schema/soundness.h"
#include "schema/table_columns.h"

namespace decant {

Summary pour_query(Query& query, Output& output, const ReadOptions& read,
                   const WriteOptions& write) {
  const bool is_fixed = output.demanded() || !read.schema.empty();
  const SchemaPtr storable = is_fixed ? query.schema()
                                      : storable_schema(query.schema(), output.format(),
                                                        [&] { return query.next_batches(); });
  // The fast path: one worker takes a part all the way from the input to a finished chunk.
  const bool parts_suit = query.has_full_parts() || output.format().is_text();
  if (parts_suit && !read.limit && !write.row_group_size && !write.stripe_size) {
    return output.pour(query.schema(), storable, query.parts(output.part_size()));
  }
  BatchStream batches = query.batches(/*for_writer=*/true);
  return output.pour_batches(query.schema(), storable, [&] { return batches.next(); });
}

Summary pour_reader(arrow::RecordBatchReader& batches, Output& output,
                    const std::vector<std::string>& casts) {
  SchemaPtr schema = batches.schema();
  require_sound_schema(*schema);
  std::deque<Projection> steps;
  const ColumnChoice cast_choice({.casts = casts});
  if (!casts.empty()) {
    const Names far_times;
    ColumnUnion columns(cast_choice, far_times);
    columns.add(schema);
    schema = steps
                 .emplace_back(*schema, *schema, columns.wanted_schema(/*is_whole=*/true),
                               cast_choice, /*is_resolved=*/false)
                 .schema();
  }
  const ColumnChoice choice({}, output.extends_demand() ? nullptr : output.demanded());
  if (choice.demanded) schema = steps.emplace_back(*schema, choice).schema();
  int64_t rows = 0;
  const NextBatch next = sliced([&] {
    BatchPtr batch = unwrap(batches.Next());
    if (!batch) return batch;
    try {
      for (const Projection& step : steps) batch = step.apply(*batch);
    } catch (Error& error) {
      if (error.problem().row) *error.problem().row += rows;
      throw;
    }
    rows += batch->num_rows();
    return batch;
  });

  return output.pour(schema, schema, with_text_required(regroup(next, output.part_size())));
}

}  // namespace decant
