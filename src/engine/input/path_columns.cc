#include "engine/input/path_columns.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/util.h>
#include <arrow/compare.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>

#include "core/check.h"
#include "core/strings.h"
#include "formats/stored_facts.h"
#include "schema/carry.h"
#include "schema/cast.h"
#include "schema/hive_schema.h"
#include "schema/matching.h"
#include "schema/widen.h"
#include "values/coded.h"
#include "values/repeated.h"
#include "values/take.h"
#include "values/type_text.h"

namespace decant {
namespace {

/// As the type of the files' own column, whose number a folder may pad: "month=01".
ArrayPtr as_held(const ArrayPtr& texts, const TypePtr& type) {
  const auto is_number = [](std::optional<std::string_view> text) {
    return !text || (!text->empty() && std::ranges::all_of(*text, is_digit));
  };
  const auto& strings = static_cast<const arrow::StringArray&>(*texts);
  return arrow::is_integer(type->id()) && std::all_of(strings.begin(), strings.end(), is_number)
             ? cast_values(texts, type, Fit::kRounded, {})
             : partition_values(texts, type);
}

TypePtr type_for_both(const arrow::Field& held, const TypePtr& in_path) {
  try {
    return widened(held.type(), in_path, held.name(), Units::kFiner);
  } catch (Error& error) {
    error.problem().reason = fmt::format("it is {} in the files and {} in the folders' names",
                                         type_text(*held.type()), type_text(*in_path));
    throw;
  }
}

/// A null in the file counts as the column's absence.
void require_agreement(const DataPtr& held, const DataPtr& value) {
  const auto plain = [&](const DataPtr& data) {
    const ArrayPtr array = arrow::MakeArray(is_coded(*data) ? decoded(*data) : data);
    return recast(array, carried_type(value->type, holds_as_text));
  };
  if (held->ComputeLogicalNullCount() == held->length) return;
  const ArrayPtr own = plain(held);
  const ArrayPtr given = plain(repeated_value(value, held->length));
  const auto options = arrow::EqualOptions().nans_equal(true);
  if (own->Equals(given, options)) return;
  for (int64_t i = 0; i < own->length(); ++i) {
    if (own->IsNull(i) || own->RangeEquals(*given, i, i + 1, i, options)) continue;
    const ArrayPtr text = partition_texts(own->Slice(i, 1));
    throw Error(Problem{.reason = "the file holds another value than its folder's name gives",
                        .hint = "a file that is read alone has only its own columns",
                        .row = i + 1,
                        .text = static_cast<const arrow::StringArray&>(*text).GetString(0)});
  }
}

/// Hive names the folders in lower case, however the statement spells the column.
std::string declared_name(const std::string& name, const ColumnChoice& choice) {
  if (!choice.declared || !is_hive_schema(*choice.declared) || choice.find(name) != nullptr) {
    return name;
  }
  for (const auto& field : choice.declared->fields()) {
    if (lower(field->name()) == lower(name)) return field->name();
  }
  return name;
}

/// For work on one row for each file: an error names the file instead of the row.
template <class Work>
auto row_for_file(std::span<const FoundFile> files, Work work) {
  try {
    return work();
  } catch (Error& error) {
    const std::optional<int64_t> row = std::exchange(error.problem().row, std::nullopt);
    if (row) error.problem().file = files[*row - 1].path;
    throw;
  }
}

}  // namespace

PathColumns::PathColumns(std::span<const FoundFile> files, const ReadOptions& options,
                         const ColumnChoice& choice)
    : files_(files), options_(options), choice_(choice) {
  Names seen;
  for (const FoundFile& file : files) {
    for (const PartitionValue& value : file.partitions) {
      if (seen.insert(value.name).second) add_column(value.name, /*is_filename=*/false);
    }
  }
  if (seen.contains(options.filename_column)) {
    throw Error("--filename-column names a partition column", "choose another name");
  }
  if (!options.filename_column.empty()) add_column(options.filename_column, /*is_filename=*/true);
}

void PathColumns::add_column(const std::string& name, bool is_filename) {
  const std::string own = is_filename ? name : declared_name(name, choice_);
  Column column{.field = arrow::field(own, arrow::utf8()), .is_filename = is_filename};
  arrow::StringBuilder texts;
  for (const FoundFile& file : files_) {
    const auto value = std::ranges::find(file.partitions, name, &PartitionValue::name);
    const bool is_given = is_filename || value != file.partitions.end();
    std::optional<std::string> text = is_filename ? file.path
                                      : is_given  ? value->text
                                                  : std::nullopt;
    if (text && !is_filename && std::ranges::contains(options_.nulls, *text)) text.reset();
    if (!simdutf::validate_utf8(name + text.value_or(""))) {
      throw Error(Problem{.reason = "the path is not UTF-8, so it cannot be a column's value",
                          .file = file.path});
    }
    column.is_given.push_back(is_given);
    column.is_always_given &= is_given;
    check(text ? texts.Append(*text) : texts.AppendNull());
  }
  column.values = column.texts = unwrap(texts.Finish());
  column.is_always_null = column.texts->null_count() == column.texts->length();
  columns_.push_back(std::move(column));
}

std::vector<std::string> PathColumns::names() const {
  std::vector<std::string> names;
  for (const Column& column : columns_) names.push_back(column.field->name());
  return names;
}

const PathColumns::Column* PathColumns::find(const std::string& path) const {
  const auto found =
      std::ranges::find(columns_, path, [](const Column& c) { return c.field->name(); });
  return found == columns_.end() ? nullptr : &*found;
}

bool PathColumns::covers(const std::string& path) const {
  return std::ranges::any_of(columns_,
                             [&](const Column& c) { return is_within(path, c.field->name()); });
}

bool PathColumns::decides(const Expression& term) const {
  return std::ranges::all_of(term.paths(), [&](const std::string& path) {
    const Column* const column = find(path);
    return column != nullptr && column->is_always_given;
  });
}

void PathColumns::set_values(Column& column, const std::function<ArrayPtr()>& parse) const {
  column.values = row_for_file(files_, [&] { return in_column(column.field->name(), parse); });
  column.field = column.field->WithType(column.values->type());
}

void PathColumns::choose_types(const arrow::Schema* a_file, bool keep_offsets) {
  const std::vector<PartitionColumn> recorded =
      a_file != nullptr ? partition_entry(*a_file) : std::vector<PartitionColumn>();
  for (Column& column : columns_) {
    const std::string name = column.field->name();
    auto known = a_file != nullptr ? a_file->GetFieldByName(name) : nullptr;
    for (const PartitionColumn& entry : recorded) {
      if (entry.field->name() != name) continue;
      known = entry.field;
      column.position = entry.position;
      column.field =
          column.field->WithNullable(known->nullable() || column.texts->null_count() > 0);
    }
    set_values(column, [&] {
      if (const TypePtr type = choice_.type_of(name)) {
        if (known && !choice_.casts.contains(name)) return as_held(column.texts, type);
        const Fit fit = choice_.casts.contains(name) ? Fit::kRounded : Fit::kExact;
        return cast_values(column.texts, type, fit, choice_.rules);
      }
      if (column.is_filename) return column.texts;
      if (const Declared* const foreseen = known ? nullptr : choice_.foreseen(name)) {
        return cast_values(column.texts, foreseen->text_type, Fit::kExact, choice_.rules);
      }
      try {
        if (known) return as_held(column.texts, restorable_type(known->type()));
      } catch (const Error&) {
        known = nullptr;  // Someone has added folders that the type does not fit.
      }
      return by_text_rules(column.texts, choice_.rules, keep_offsets && !choice_.computes_on(name));
    });
  }
  chosen_ = columns_;
}

std::vector<PathColumns::Column> PathColumns::excerpt(std::span<const int32_t> places) const {
  std::vector<Column> columns;
  for (const Column& whole : chosen_) {
    Column& column = columns.emplace_back(
        Column{.field = whole.field,
               .is_always_given = whole.is_always_given,
               .is_always_null = whole.is_always_null,
               .is_filename = whole.is_filename,
               .position = whole.position,
               .texts = arrow::MakeArray(take(whole.texts->data(), places)),
               .values = arrow::MakeArray(take(whole.values->data(), places))});
    for (const int32_t place : places) column.is_given.push_back(whole.is_given[place]);
  }
  return columns;
}

Buffer<int32_t> PathColumns::kept_files(const Expression& condition) const {
  arrow::FieldVector fields;
  arrow::ArrayVector values;
  for (const Column& column : columns_) {
    fields.push_back(column.field);
    values.push_back(column.values);
  }
  const BatchPtr batch =
      arrow::RecordBatch::Make(arrow::schema(fields), std::ssize(files_), values);
  return row_for_file(files_,
                      [&] { return Filter(condition, *batch->schema()).kept_rows(*batch); });
}

std::vector<bool> PathColumns::may_keep(const Filter& filter) const {
  std::vector<Facts> facts;
  for (const FieldPath& path : filter.fields()) {
    const Column* const column = find(path.field->name());
    const bool is_known = column != nullptr && column->is_always_given;
    facts.push_back(is_known ? constant_facts(column->values) : Facts());
  }
  return filter.may_keep(facts, std::ssize(files_));
}

Names PathColumns::add_to(ColumnUnion& table) {
  Names left_out;
  std::vector<Column*> in_order;
  for (Column& column : columns_) in_order.push_back(&column);
  std::ranges::stable_sort(in_order, {}, &Column::position);
  for (Column* const column : in_order) {
    const std::string name = column->field->name();
    const auto held = arrow::Schema(table.fields()).GetFieldByName(name);
    if (choice_.declared && (held || !column->is_filename)) {
      if (!held && choice_.refuses_others()) throw Error(not_in_schema(name));
      if (!held && choice_.selects_all()) left_out.insert(name);
      continue;
    }
    if (held && column->is_filename) {
      throw Error("--filename-column names " + in_quotes(name) + ", which is a column already",
                  "choose another name");
    }
    if (held) column->field = column->field->WithNullable(true);
    if (held && !held->type()->Equals(column->field->type())) {
      set_values(*column, [&] {
        const bool is_text = with_plain_forms(held->type())->id() == arrow::Type::STRING;
        return partition_values(column->texts, is_text || column->is_always_null
                                                   ? held->type()
                                                   : type_for_both(*held, column->field->type()));
      });
    }
    table.insert(column->field, column->position);
  }
  return left_out;
}

PathColumns::Constants PathColumns::constants(int32_t place, const arrow::Schema& table) const {
  Constants result;
  for (const Column& column : columns_) {
    const int index = table.GetFieldIndex(column.field->name());
    if (index < 0) continue;
    result.constants_.push_back(
        {.column = index,
         .value = column.is_given[place] ? take(column.values->data(), {&place, 1}) : nullptr});
  }
  return result;
}

BatchPtr PathColumns::Constants::fill(BatchPtr batch) const {
  if (constants_.empty()) return batch;
  arrow::ArrayDataVector columns = batch->column_data();
  for (const Constant& constant : constants_) {
    const arrow::Field& field = *batch->schema()->field(constant.column);
    DataPtr& column = columns[constant.column];
    if (constant.value) {
      in_column(field.name(), [&] { require_agreement(column, constant.value); });
      column = repeated_value(constant.value, batch->num_rows());
    }
    if (!field.nullable() && column->GetNullCount() > 0)
      throw Error(null_problem(nullptr, field.name()));
  }
  return arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(columns));
}

}  // namespace decant
