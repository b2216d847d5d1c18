#include "schema/projection.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/check.h"
#include "core/strings.h"
#include "schema/avro_types.h"
#include "schema/carry.h"
#include "schema/cast.h"
#include "schema/schema_file.h"
#include "values/coded.h"
#include "values/column_parser.h"
#include "values/type_text.h"

namespace decant {
namespace {

/// For each field of `of`, the position in `in` of the same occurrence of its name, or -1.
std::vector<int> match_names(const arrow::FieldVector& of, const arrow::FieldVector& in) {
  std::unordered_map<std::string_view, std::vector<int>> unused;
  for (int i = static_cast<int>(in.size()) - 1; i >= 0; --i) unused[in[i]->name()].push_back(i);
  std::vector<int> positions;
  for (const auto& field : of) {
    std::vector<int>& candidates = unused[field->name()];
    positions.push_back(candidates.empty() ? -1 : candidates.back());
    if (!candidates.empty()) candidates.pop_back();
  }
  return positions;
}

void merge_fields(arrow::FieldVector& fields, const arrow::Schema& input,
                  const ColumnChoice& choice) {
  const std::vector<int> sources = match_names(fields, input.fields());
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto other = sources[i] < 0 ? nullptr : input.field(sources[i]);
    if (!other || other->nullable()) fields[i] = fields[i]->WithNullable(true);
    const std::string& name = fields[i]->name();
    if (!other || other->type()->Equals(fields[i]->type()) || choice.type_of(name) ||
        !choice.wants(name)) {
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
  constexpr size_t kMostListed = 20;
  std::vector<std::string> names = schema.field_names();
  if (names.size() > kMostListed) {
    names.resize(kMostListed);
    names.emplace_back("...");
  }
  throw Error(fmt::format("{} names {}, which is not a column", option, in_quotes(name)),
              "the columns are " + join(names, ", "));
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

}  // namespace

ColumnChoice::ColumnChoice(const ReadOptions& options)
    : declared(options.schema.empty() ? nullptr : read_schema_file(options.schema)),
      select(options.select),
      rules{.decimal = options.decimal, .date_format = options.date_format} {
  if (options.date_format.contains("%Z")) {
    throw Error("--date-format cannot read a zone's name (%Z), which may stand for several offsets",
                "%z reads an offset");
  }
  for (const std::string& cast : options.casts) {
    // A name may hold '=', and so may a type: "tz=UTC".
    size_t equals = cast.rfind('=');
    if (equals != std::string::npos && cast.ends_with(']') && equals > cast.rfind('[')) {
      equals = cast.rfind('=', cast.rfind('['));
    }
    if (equals == std::string::npos)
      throw Error("--cast takes COLUMN=TYPE, not " + in_quotes(cast));
    casts[cast.substr(0, equals)] = restorable_type(parse_type(cast.substr(equals + 1)));
  }
  for (const std::string& name : select) {
    if (std::ranges::count(select, name) > 1) throw Error("--select repeats " + in_quotes(name));
  }
}

void ColumnChoice::demand(const SchemaPtr& schema) {
  demanded = schema;
  if (!declared) declared = schema;
}

bool ColumnChoice::wants(const std::string& name) const {
  return !rows_only && (select.empty() || std::ranges::contains(select, name));
}

TypePtr ColumnChoice::type_of(const std::string& name) const {
  if (const auto cast = casts.find(name); cast != casts.end()) return cast->second;
  const arrow::FieldVector fields =
      declared ? declared->GetAllFieldsByName(name) : arrow::FieldVector();
  return fields.empty() ? nullptr : fields[0]->type();
}

Fit ColumnChoice::fit_of(const std::string& name) const {
  return casts.contains(name) ? Fit::kRounded : Fit::kExact;
}

SchemaPtr table_schema(std::span<const SchemaPtr> inputs, const ColumnChoice& choice,
                       bool is_whole) {
  arrow::FieldVector fields = inputs[0]->fields();
  for (const SchemaPtr& input : inputs.subspan(1)) merge_fields(fields, *input, choice);
  if (choice.rows_only) return arrow::schema(arrow::FieldVector());

  if (choice.declared) {
    const std::vector<int> known = match_names(fields, choice.declared->fields());
    for (size_t i = 0; i < fields.size(); ++i) {
      if (known[i] < 0 && choice.wants(fields[i]->name()))
        throw Error(not_in_schema(fields[i]->name()));
    }
    fields = choice.declared->fields();
    for (auto& field : fields) field = choice.with_spellings ? field : field->RemoveMetadata();
  }
  const arrow::Schema all(fields);
  for (const auto& [name, type] : choice.casts) require_column(all, name, "--cast");
  if (!choice.select.empty()) fields.clear();
  for (const std::string& name : choice.select) {
    require_column(all, name, "--select");
    fields.append_range(all.GetAllFieldsByName(name));
  }
  for (auto& field : fields) {
    const auto cast = choice.casts.find(field->name());
    if (cast != choice.casts.end()) field = arrow::field(field->name(), cast->second);
  }
  if (choice.demanded) return choice.demanded;
  const bool is_unchanged =
      is_whole && inputs.size() == 1 && inputs[0]->Equals(arrow::Schema(fields));
  return arrow::schema(std::move(fields),
                       is_unchanged ? inputs[0]->metadata() : without_descriptions(*inputs[0]));
}

Problem not_in_schema(const std::string& column) {
  return {.reason = "the schema has no such column",
          .hint =
              "add it to the schema or leave it out with --select; a file without a header "
              "needs --no-header",
          .column = column};
}

Projection::Projection(const arrow::Schema& input, SchemaPtr table, const ColumnChoice& choice)
    : table_(std::move(table)),
      choice_(choice),
      sources_(match_names(table_->fields(), input.fields())) {}

BatchPtr Projection::apply(const arrow::RecordBatch& batch) const {
  arrow::ArrayDataVector columns;
  for (const auto& field : table_->fields()) {
    const int source = sources_[columns.size()];
    auto column = source < 0
                      ? unwrap(arrow::MakeArrayOfNull(field->type(), batch.num_rows()))->data()
                      : batch.column_data(source);
    if (is_coded(*column) && !column->dictionary->type->Equals(field->type()))
      column = decoded(*column);
    if (!is_coded(*column) && !column->type->Equals(field->type())) {
      column = in_column(field->name(), [&] {
        return cast_values(arrow::MakeArray(column), field->type(), choice_.fit_of(field->name()),
                           choice_.rules)
            ->data();
      });
    }
    if (choice_.declared && !field->nullable() && column->GetNullCount() > 0) {
      throw Error(missing_problem(field->name()));
    }
    columns.push_back(std::move(column));
  }
  return arrow::RecordBatch::Make(table_, batch.num_rows(), std::move(columns));
}

}  // namespace decant
