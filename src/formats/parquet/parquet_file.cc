#include "formats/parquet/parquet_file.h"

#include <arrow/extension_type.h>

#include <algorithm>

#include "core/check.h"
#include "formats/narrowing.h"
#include "formats/parquet/assembler.h"
#include "formats/parquet/parquet.h"
#include "formats/parquet/repairs.h"
#include "io/held_source.h"
#include "schema/stored_types.h"

namespace decant {
namespace {

using arrow::TimeUnit;
using parquet::arrow::SchemaField;

void add_leaves(const SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) add_leaves(child, leaves);
}

int first_leaf(const SchemaField& field) {
  return field.children.empty() ? field.column_index : first_leaf(field.children[0]);
}

/// The position of the field that has this leaf.
int holder_of(const std::vector<SchemaField>& fields, int leaf) {
  return static_cast<int>(std::ranges::upper_bound(fields, leaf, {}, first_leaf) - fields.begin()) -
         1;
}

/// Calls `change` for each leaf in order. An extension type stays as it is.
TypePtr with_leaves(const TypePtr& type, const std::function<TypePtr(const TypePtr&)>& change) {
  if (type->id() == arrow::Type::EXTENSION) {
    with_leaves(storage_type(type), change);
    return type;
  }
  if (type->num_fields() == 0) return change(type);
  return with_children(type, [&](const TypePtr& child) { return with_leaves(child, change); });
}

/// `field` is of the type `whole`, and keeps what `part` has.
SchemaField narrowed_field(const SchemaField& field, const TypePtr& whole, const TypePtr& part) {
  if (whole == part || std::ssize(field.children) != whole->num_fields()) return field;
  SchemaField kept{
      .field = field.field, .column_index = field.column_index, .level_info = field.level_info};
  for (int own = 0; const int i : kept_children(*whole, *part)) {
    kept.children.push_back(
        narrowed_field(field.children[i], whole->field(i)->type(), part->field(own++)->type()));
  }
  return kept;
}

Codec codec_of(int32_t number) {
  switch (number) {
    case 0: return Codec::kNone;
    case 1: return Codec::kSnappy;
    case 2: return Codec::kGzip;
    case 3: throw Error("the column is compressed with LZO, which decant does not read in Parquet");
    case 4: return Codec::kBrotli;
    case 6: return Codec::kZstd;
    case 5:
    case 7: return Codec::kLz4;
    default: throw Error("the file is damaged: the column has no known codec");
  }
}

}  // namespace

ParquetFile::ParquetFile(std::shared_ptr<Source> source)
    : source_(with_held_tail(std::move(source))),
      metadata_(*source_),
      layout_(ParquetSchema::of(metadata_.without_rows)),
      stored_(layout_->stored),
      schema_(layout_->restored) {
  if (group_count() > 0 && std::ssize(group(0).chunks) != layout_->library->num_columns()) {
    throw Error("the file is damaged: its row groups do not have the columns of its schema");
  }
}

ParquetFile::ParquetFile(std::shared_ptr<Source> source,
                         const std::function<View(const ParquetSchema&)>& view_of)
    : ParquetFile(std::move(source)) {
  View view = view_of(*layout_);
  stored_ = schema_ = std::move(view.schema);
  batch_schema_ = std::move(view.batch_schema);
  columns_.reserve(batch_schema_->num_fields());
  for (const auto& field : batch_schema_->fields()) {
    columns_.push_back(plan_column(schema_->GetFieldIndex(field->name()), field->type()));
  }
}

ParquetFile::ParquetFile(std::shared_ptr<Source> source, const ColumnChoice& choice)
    : ParquetFile(std::move(source)) {
  arrow::FieldVector fields = stored_->fields();
  std::vector<int> wanted;
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (!choice.wants(fields[i]->name())) continue;
    wanted.push_back(i);
    const TypePtr type = choice.wants_bytes(*fields[i])
                             ? arrow::binary()
                             : in_column(fields[i]->name(), [&] { return with_int96_times(i); });
    if (type != fields[i]->type()) fields[i] = fields[i]->WithType(type);
  }
  if (fields != stored_->fields()) {
    stored_ = arrow::schema(std::move(fields), stored_->metadata());
    schema_ = with_restored_types(*stored_, parquet_holds);
  }

  fields.clear();
  columns_.reserve(wanted.size());
  for (const int i : wanted) {
    fields.push_back(pruned_field(schema_->field(i), choice));
    columns_.push_back(plan_column(i, fields.back()->type()));
  }
  // Building a schema costs a small file much of its time, and so does comparing two.
  thread_local SchemaPtr latest;
  if (!latest || latest->fields() != fields) latest = arrow::schema(std::move(fields));
  batch_schema_ = latest;
}

ParquetFile::Column ParquetFile::plan_column(int index, const TypePtr& type) const {
  const arrow::Field& stored = *stored_->field(index);
  const TypePtr whole =
      in_column(stored.name(), [&] { return carried_type(stored.type(), parquet_holds); });
  const TypePtr plain = type == schema_->field(index)->type() ? whole : narrowed(whole, *type);
  Column column{.index = index,
                .field = narrowed_field(layout_->manifest.schema_fields[index], whole, plain),
                .plain_type = plain};
  add_leaves(column.field, column.leaves);
  if (!layout_->calendar.any()) return column;
  column.rebasing = Rebasing(*plain, [&, next = size_t{0}](const auto& leaf) mutable {
    return next < column.leaves.size() ? clock_of(column.leaves[next++], leaf) : nullptr;
  });
  return column;
}

int64_t ParquetFile::rows() const {
  int64_t rows = 0;
  for (const GroupMetadata& group : metadata_.groups) {
    if (__builtin_add_overflow(rows, group.rows, &rows)) {
      throw Error("the file is damaged: its row groups have more rows than can be counted");
    }
  }
  return rows;
}

int64_t ParquetFile::stored_bytes(int group) const {
  const int64_t most = source_->size().value_or(0);
  int64_t bytes = 0;
  for (const ChunkMetadata& chunk : metadata_.groups[group].chunks) {
    bytes = std::min(bytes + chunk.stored.size, most);
  }
  return bytes;
}

LeafTypes ParquetFile::types_of(int leaf) const {
  const int index = holder_of(layout_->manifest.schema_fields, leaf);
  const SchemaField* field = &layout_->manifest.schema_fields[index];
  TypePtr stored = stored_->field(index)->type();
  TypePtr restored = schema_->field(index)->type();
  while (!field->children.empty()) {
    const int child = holder_of(field->children, leaf);
    stored = storage_type(stored);
    restored = restored_child(restored, child, stored->num_fields());
    stored = stored->fields().at(child)->type();
    field = &field->children[child];
  }
  stored = carried_type(stored, parquet_holds);
  LeafTypes types{.stored = storage_type(stored), .type = restored ? restored : stored};
  if (types.stored->id() == arrow::Type::DICTIONARY) {
    types.stored = static_cast<const arrow::DictionaryType&>(*types.stored).value_type();
  }
  types.is_rebased = clock_of(leaf, *types.stored) != nullptr;
  return types;
}

ChunkPlace ParquetFile::place_of(int group, int leaf, Source& source) const {
  constexpr int32_t kBareLz4 = 7;
  const ChunkMetadata& chunk = metadata_.groups[group].chunks[leaf];
  if (chunk.is_elsewhere) throw Error("the column lies in another file");
  return {.source = &source,
          .offset = chunk.stored.offset,
          .values = chunk.values,
          .codec = codec_of(chunk.codec),
          .framing = chunk.codec == kBareLz4 ? Framing::kBare : Framing::kBlock,
          .ignores_compressed_flag = layout_->writer.VersionLt(
              parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION())};
}

bool ParquetFile::is_int96(int leaf) const {
  return layout_->leaf(leaf).physical_type() == parquet::Type::INT96;
}

ClockPtr ParquetFile::clock_of(int leaf, const arrow::DataType& type) const {
  return is_int96(leaf) ? layout_->calendar.int96 : layout_->calendar.clock_for(type);
}

/// Leaf by leaf, since one struct may hold both kinds of time.
TypePtr ParquetFile::with_int96_times(int index) const {
  const TypePtr& type = stored_->field(index)->type();
  std::vector<int> leaves;
  add_leaves(layout_->manifest.schema_fields[index], leaves);
  if (std::ranges::none_of(leaves, [&](int leaf) { return is_int96(leaf); })) return type;
  return with_leaves(type, [&, next = leaves.begin()](const TypePtr& own) mutable {
    const int leaf = *next++;
    if (!is_int96(leaf) || own->id() != arrow::Type::TIMESTAMP) return own;
    Int96Units units;
    for (int i = 0; i < group_count(); ++i) {
      Allowance allowance(stored_bytes(i), "a batch of rows");
      units.scan(place_of(i, leaf, *source_), layout_->leaf(leaf), group(i).rows, allowance);
    }
    if (!units.nanos && !units.micros) {
      throw Error(
          "its INT96 times need nanoseconds and reach outside 1677 to 2262, which no timestamp "
          "holds");
    }
    return arrow::timestamp(
        units.nanos ? TimeUnit::NANO : TimeUnit::MICRO,
        layout_->has_instants ? "UTC" : static_cast<const arrow::TimestampType&>(*own).timezone());
  });
}

}  // namespace decant
