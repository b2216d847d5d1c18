#include "schema/projection.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/check.h"
#include "core/strings.h"
#include "schema/avro_types.h"
#include "schema/carry.h"
#include "schema/cast.h"
#include "values/coded.h"
#include "values/type_text.h"

namespace decant {
namespace {

/// For each field of `of`, the position in `in` of the same occurrence of its name, or -1.
std::vector<int> match_names(const arrow::FieldVector& of, const arrow::FieldVector& in) {
  const auto bare = [](const arrow::FieldVector& fields) {
    std::vector<Declared> names;
    for (const auto& field : fields) names.push_back({.field = field});
    return names;
  };
  return match_fields(bare(in), bare(of));
}

void merge_fields(arrow::FieldVector& fields, const arrow::Schema& input,
                  const ColumnChoice& choice) {
  const std::vector<int> sources = match_names(fields, input.fields());
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto other = sources[i] < 0 ? nullptr : input.field(sources[i]);
    if (!other || other->nullable()) fields[i] = fields[i]->WithNullable(true);
    const std::string& name = fields[i]->name();
    if (!other || other->type()->Equals(fields[i]->type()) || choice.casts.contains(name) ||
        !choice.selects(name)) {
      continue;
    }
    // Only between forms of one type, such as string and large_string, or from all nulls.
    arrow::Field::MergeOptions alike;
    alike.promote_binary = alike.promote_list = true;
    if (auto merged = fields[i]->MergeWith(other, alike); merged.ok()) {
      fields[i] = *merged;
      continue;
    }
    throw Error(
        Problem{.reason = fmt::format("it is {} in one input and {} in another",
                                      type_text(*fields[i]->type()), type_text(*other->type())),
                .hint = "--cast gives it one type",
                .column = name});
  }
  const std::vector<int> known = match_names(input.fields(), fields);
  for (int i = 0; i < input.num_fields(); ++i) {
    if (known[i] < 0) fields.push_back(input.field(i)->WithNullable(true));
  }
}

void require_column(const arrow::Schema& schema, const std::string& name, std::string_view option) {
  if (!schema.GetAllFieldIndices(name).empty()) return;
  throw Error(fmt::format("{} names {}, which is not a column", option, in_quotes(name)),
              "the columns are " + listed(schema.field_names()));
}

/// Without the entries that describe columns or rows, and so may no longer be true.
std::shared_ptr<const arrow::KeyValueMetadata> without_descriptions(const arrow::Schema& schema) {
  if (!schema.metadata()) return nullptr;
  auto metadata = schema.metadata()->Copy();
  for (const char* key :
       {"pandas", "geo", "r", "org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema",
        "avro.schema", "iceberg.schema", "huggingface", kAvroSchemaKey}) {
    std::ignore = metadata->Delete(key);
  }
  return metadata;
}

SchemaPtr with_avro_text(const SchemaPtr& schema, const std::optional<std::string>& text) {
  if (!text || avro_text_of(*schema) == text) return schema;
  const auto entry = arrow::key_value_metadata({kAvroSchemaKey}, {*text});
  return schema->WithMetadata(schema->metadata() ? schema->metadata()->Merge(*entry) : entry);
}

bool has_enum(const arrow::Schema& schema) {
  return contains_type(*arrow::struct_(schema.fields()), [](const arrow::DataType& type) {
    return type.id() == arrow::Type::DICTIONARY;
  });
}

arrow::FieldVector all_fields(std::span<const SchemaPtr> inputs, const ColumnChoice& choice) {
  arrow::FieldVector fields = (choice.declared ? choice.declared : inputs[0])->fields();
  if (choice.declared) {
    for (auto& field : fields) field = choice.with_spellings ? field : field->RemoveMetadata();
  } else {
    for (const SchemaPtr& input : inputs.subspan(1)) merge_fields(fields, *input, choice);
  }
  return fields;
}

}  // namespace

SchemaPtr table_schema(std::span<const SchemaPtr> inputs, const ColumnChoice& choice,
                       bool is_whole) {
  if (choice.rows_only) return arrow::schema(arrow::FieldVector());
  const arrow::Schema all(all_fields(inputs, choice));
  for (const auto& [name, type] : choice.casts) require_column(all, name, "--cast");
  arrow::FieldVector fields = choice.select.empty() ? all.fields() : arrow::FieldVector();
  for (const std::string& name : choice.select) {
    require_column(all, name, "--select");
    fields.append_range(all.GetAllFieldsByName(name));
  }
  for (auto& field : fields) {
    const auto cast = choice.casts.find(field->name());
    if (cast != choice.casts.end()) field = arrow::field(field->name(), cast->second);
  }
  const arrow::Schema chosen(fields);
  const bool is_unchanged = is_whole && inputs.size() == 1 && inputs[0]->Equals(chosen);
  const SchemaPtr table = arrow::schema(
      std::move(fields), is_unchanged ? inputs[0]->metadata() : without_descriptions(*inputs[0]));

  // An Avro schema says nothing of the rows, so it stays true of fewer, or of more like them.
  const std::optional<std::string> avro =
      avro_text_of(choice.declared ? *choice.declared : *inputs[0]);
  const bool is_shared = choice.declared || std::ranges::all_of(inputs, [&](const auto& input) {
                           return avro_text_of(*input) == avro;
                         });
  return is_shared && all.Equals(chosen) ? with_avro_text(table, avro) : table;
}

Projection::Projection(const arrow::Schema& input, const arrow::Schema& decoded, SchemaPtr table,
                       const ColumnChoice& choice, bool is_resolved)
    : schema_(std::move(table)), resolver_(choice.is_reading(), choice.rules) {
  if (choice.rows_only) return;
  // With the same Avro schema on both sides, only an enum can hold what the schema forbids.
  const bool is_same = choice.is_avro() && input.Equals(*choice.declared) &&
                       avro_text_of(input) == avro_text_of(*choice.declared);
  if (is_same) resolver_.keep_repeats();
  if (!choice.declared || is_resolved || (is_same && !has_enum(input))) {
    plan_undeclared(decoded, choice);
    return;
  }
  // A reader may decode a column as the type that it is wanted in.
  arrow::FieldVector fields = input.fields();
  const std::vector<int> places = match_names(fields, decoded.fields());
  for (size_t i = 0; i < fields.size(); ++i) {
    if (places[i] >= 0) fields[i] = decoded.field(places[i]);
  }
  const DeclaredSchema& from =
      from_.emplace(arrow::Schema(fields, input.metadata()), DeclaredSchema::Role::kInput);
  plan_declared(from.columns(), places, choice);
}

Projection::Projection(const arrow::Schema& table, const ColumnChoice& choice)
    : schema_(with_avro_text(choice.demanded->WithMetadata(table.Equals(*choice.demanded)
                                                               ? table.metadata()
                                                               : without_descriptions(table)),
                             avro_text_of(*choice.demanded))),
      resolver_(/*is_reading=*/false, choice.rules) {
  const bool is_same = table.Equals(*schema_) && avro_text_of(table) == avro_text_of(*schema_);
  const auto& from = from_.emplace(table, DeclaredSchema::Role::kInput).columns();
  const auto& to = to_.emplace(*schema_, DeclaredSchema::Role::kOutput).columns();
  const std::vector<int> sources = match_fields(from, to);
  for (const int other : unmatched(from.size(), sources)) resolver_.drop(from[other].name());
  for (size_t i = 0; i < to.size(); ++i) {
    const Declared* const source = sources[i] < 0 ? nullptr : &from[sources[i]];
    columns_.push_back(is_same ? FieldStep() : resolver_.plan_field(source, to[i], to[i].name()));
    columns_.back().source = sources[i];
  }
}

void Projection::plan_declared(std::span<const Declared> from, std::span<const int> places,
                               const ColumnChoice& choice) {
  const std::vector<int> sources = match_fields(from, choice.columns);
  std::vector<std::string> names;
  for (const Declared& column : from) names.push_back(column.name());
  choice.require_match(names, sources);
  if (choice.selects_all()) {
    for (const int other : unmatched(from.size(), sources)) resolver_.drop(from[other].name());
  }
  for (const int column : match_names(schema_->fields(), choice.declared->fields())) {
    const int place = sources[column] < 0 ? -1 : places[sources[column]];
    add_column(place < 0 ? nullptr : &from[sources[column]], place, choice.columns[column], choice);
  }
}

void Projection::plan_undeclared(const arrow::Schema& decoded, const ColumnChoice& choice) {
  const std::vector<int> places = match_names(schema_->fields(), decoded.fields());
  for (size_t i = 0; i < places.size(); ++i) {
    const auto& field = schema_->field(static_cast<int>(i));
    if (places[i] >= 0 && decoded.field(places[i])->Equals(field)) {
      columns_.push_back({.source = places[i]});
      continue;
    }
    const std::optional<Declared> from =
        places[i] < 0 ? std::nullopt : std::optional(declare(decoded.field(places[i])));
    add_column(from ? &*from : nullptr, places[i], declare(field), choice);
  }
}

void Projection::add_column(const Declared* from, int place, const Declared& to,
                            const ColumnChoice& choice) {
  if (from == nullptr || !choice.casts.contains(to.name()) || from->type()->Equals(to.type())) {
    columns_.push_back(resolver_.plan_field(from, to, to.name()));
  } else {
    columns_.push_back({.step = [type = to.type(), &rules = choice.rules](const ArrayPtr& array) {
      return cast_values(array, type, Fit::kRounded, rules);
    }});
  }
  columns_.back().source = place;
}

BatchPtr Projection::apply(const arrow::RecordBatch& batch) const {
  arrow::ArrayDataVector arrays;
  for (const FieldStep& column : columns_) {
    const std::string& name = schema_->field(static_cast<int>(arrays.size()))->name();
    DataPtr array = column.source < 0 ? nullptr : batch.column_data(column.source);
    if (!array || column.step || (column.if_null && array->ComputeLogicalNullCount() > 0)) {
      array = in_column(name, [&] {
        if (array && is_coded(*array)) array = decoded(*array);
        // It may have come in a plain form.
        const ArrayPtr source =
            array ? recast(arrow::MakeArray(array), batch.schema()->field(column.source)->type())
                  : nullptr;
        return apply_field(column, source, batch.num_rows())->data();
      });
    }
    arrays.push_back(std::move(array));
  }
  return arrow::RecordBatch::Make(schema_, batch.num_rows(), std::move(arrays));
}

}  // namespace decant
