#include "formats/pieces.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "core/limits.h"
#include "decant/error.h"
#include "formats/weight.h"
#include "schema/carry.h"

namespace decant {
namespace {

TypePtr without_dictionaries(const TypePtr& type) {
  if (type->id() != arrow::Type::DICTIONARY) return with_children(type, without_dictionaries);
  return static_cast<const arrow::DictionaryType&>(*type).value_type();
}

BatchPtr rows_of(const BatchPtr& batch, int64_t first, int64_t count) {
  return count == batch->num_rows() ? batch : batch->Slice(first, count);
}

}  // namespace

bool has_narrow_dictionary(const arrow::Schema& schema) {
  return contains_type(*arrow::struct_(schema.fields()), [](const arrow::DataType& type) {
    return type.id() == arrow::Type::DICTIONARY && type.bit_width() < 32;
  });
}

void hand_on_pieces(int64_t rows, const arrow::Schema& schema, Allowance* allowance,
                    const ReadRows& read, const BatchSink& sink) {
  for (int64_t first = 0, most = rows; first < rows;) {
    const int64_t count = std::min(most, rows - first);
    BatchPtr batch;
    try {
      if (allowance != nullptr) allowance->begin_batch(count);
      batch = read(first, count);
    } catch (const Error&) {
      // Any other error comes again, until one row is left.
      const bool is_too_large = allowance != nullptr && allowance->needs_fewer_rows();
      if (count == 1 || !(is_too_large || has_narrow_dictionary(schema))) throw;
      most = fewer_rows(count);
      continue;
    }
    first += count;
    sink(std::move(batch));
  }
}

void hand_on_recast(const BatchPtr& batch, const SchemaPtr& schema, Codes kept,
                    const BatchSink& sink) {
  const auto read = [&](int64_t first, int64_t count) {
    return recast(*rows_of(batch, first, count), schema, kept);
  };
  hand_on_pieces(batch->num_rows(), *schema, nullptr, read, sink);
}

BatchPtr recast_or_spell_out(const arrow::RecordBatch& batch, const SchemaPtr& schema, Codes kept) {
  try {
    return recast(batch, schema, kept);
  } catch (const Error&) {
    if (!has_narrow_dictionary(*schema)) throw;
  }
  return recast(
      batch, arrow::schema(without_dictionaries(arrow::struct_(schema->fields()))->fields()), kept);
}

void hand_on_weighed(const BatchPtr& batch, int64_t stored, const BatchSink& sink) {
  constexpr double kMostWeight = 64 << 20;
  // No buffer vouches for the number of rows that have no columns, or only null ones.
  check_expansion("a batch of rows", stored, batch->num_rows());
  const auto hand_on = [&](const auto& self, int64_t first, int64_t count) -> void {
    const double most = count > 1 ? kMostWeight : static_cast<double>(most_expanded(stored));
    if (weight_of_rows(*batch, first, count, most) <= most)
      return sink(rows_of(batch, first, count));
    if (count == 1) refuse_expansion("a row", stored);
    self(self, first, count / 2);
    self(self, first + count / 2, count - count / 2);
  };
  hand_on(hand_on, 0, batch->num_rows());
}

}  // namespace decant
