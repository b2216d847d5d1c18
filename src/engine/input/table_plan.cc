#include "engine/input/table_plan.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <ranges>

#include "core/check.h"
#include "values/take.h"

namespace decant {
namespace {

/// Comparisons of integers and of times are exact, so they hold before a widening as after it.
bool compares_alike(const arrow::DataType& own, const arrow::DataType& table) {
  const auto zone = [](const arrow::DataType& type) {
    return static_cast<const arrow::TimestampType&>(type).timezone();
  };
  if (own.id() == arrow::Type::TIMESTAMP && table.id() == own.id()) return zone(own) == zone(table);
  return own.Equals(table) || (arrow::is_integer(own.id()) && arrow::is_integer(table.id()));
}

bool keeps_nulls(const Expression& term, const arrow::Schema& table) {
  const Filter filter(term, table);
  arrow::ArrayDataVector nulls;
  for (const FieldPath& path : filter.fields()) {
    nulls.push_back(unwrap(arrow::MakeArrayOfNull(path.field->type(), 1))->data());
  }
  return !filter.kept_rows(nulls, 1).empty();
}

}  // namespace

TablePlan::TablePlan(const Request& request) {
  const ColumnChoice& choice = request.choice;
  ColumnUnion columns(choice, request.far_times);
  const std::vector<const Member*> kinds = request.members.kinds();
  for (const Member* member : kinds) {
    const SchemaPtr own = kinds.size() > 1 || request.takes_empty_as_null
                              ? request.members.proven_schema(*member)
                              : member->schema;
    in_file(member->name, [&] { columns.add(own); });
  }
  mixed_units_ = columns.mixed_units();

  const std::span<const Member> members = request.members.all();
  const std::string name = members.size() == 1 && !members[0].file->table ? members[0].name : "";
  in_file(name, [&] {
    if (!choice.rows_only) left_out_ = request.path_columns.add_to(columns);
    for (const Expression& term : request.terms) {
      term.require_paths([&](const std::string& path) { columns.require(path, term.option()); });
    }
    wanted_ = columns.wanted_schema(request.is_whole);
    if (!request.terms.empty()) filter_.emplace(Expression::all_of(request.terms), *wanted_);
    selected_ = std::make_unique<SelectedColumns>(wanted_, choice);
  });
  unwanted_count_ = static_cast<int>(columns.fields().size()) - wanted_->num_fields();

  for (const Member* member : kinds) {
    ForFile& file = files_[member->schema.get()];
    file = {.schema = member->schema, .batch_schema = member->batch_schema};
    in_file(member->name, [&] {
      file.projection = std::make_unique<Projection>(*file.schema, *file.batch_schema, wanted_,
                                                     choice, /*is_resolved=*/member->is_text());
    });
    if (!member->is_text()) push_down(file, request);
  }
  first_ = &of(*kinds[0]);
  if (choice.demanded) in_file(name, [&] { to_demanded_.emplace(*selected_->schema(), choice); });
}

void TablePlan::push_down(ForFile& file, const Request& request) const {
  // Aliases and defaults may make a column of the table another than the file's of that name.
  if (request.choice.is_avro()) return;
  const auto is_missing = [&](const std::string& path) {
    return !request.path_columns.covers(path) && !request.choice.declared &&
           std::ranges::none_of(file.schema->fields(),
                                [&](const auto& field) { return is_within(path, field->name()); });
  };
  const auto is_own = [&](const std::string& path) {
    const std::optional<FieldPath> own = find_field(*file.batch_schema, path);
    const std::optional<FieldPath> table = find_field(*wanted_, path);
    if (!own || !table || request.path_columns.covers(path)) return false;
    const std::string& column = wanted_->field(table->steps[0])->name();
    return column == file.batch_schema->field(own->steps[0])->name() &&
           !request.choice.casts.contains(column) &&
           compares_alike(*own->field->type(), *table->field->type());
  };
  std::vector<Expression> terms;
  for (const Expression& term : request.terms) {
    if (term.can_fail()) continue;
    if (std::ranges::all_of(term.paths(), is_missing)) {
      file.keeps_nothing |= !keeps_nulls(term, *wanted_);
    } else if (std::ranges::all_of(term.paths(), is_own)) {
      terms.push_back(term);
    }
  }
  if (terms.empty()) return;
  try {
    file.hint = std::make_shared<Filter>(Expression::all_of(terms), *file.batch_schema);
  } catch (const Error&) {
    file.hint = nullptr;  // A literal fits only the wider type.
  }
}

const SchemaPtr& TablePlan::schema() const {
  return to_demanded_ ? to_demanded_->schema() : selected_->schema();
}

Names TablePlan::dropped() const {
  Names names = left_out_;
  for (const ForFile& file : std::views::values(files_)) names.merge(file.projection->dropped());
  return names;
}

const TablePlan::ForFile& TablePlan::of(const Member& member) const {
  return member.is_known() ? files_.at(member.schema.get()) : *first_;
}

void TablePlan::pass_on(const arrow::RecordBatch& batch, const ForFile& file,
                        const PathColumns::Constants& constants, Buffer<int32_t>& kept,
                        const BatchSink& sink) const {
  const BatchPtr wanted = constants.fill(file.projection->apply(batch));
  const auto send = [&](const BatchPtr& rows) {
    sink(to_demanded_ ? to_demanded_->apply(*rows) : rows);
  };
  if (!filter_) return send(selected_->apply(wanted));

  kept = filter_->kept_rows(*wanted);
  if (kept.empty()) return;
  if (std::ssize(kept) == batch.num_rows()) return send(selected_->apply(wanted));
  try {
    send(take(*selected_->apply(wanted), kept));
  } catch (Error& error) {
    std::optional<int64_t>& row = error.problem().row;
    if (row && *row >= 1 && *row <= std::ssize(kept)) row = kept[*row - 1] + 1;
    throw;
  }
}

}  // namespace decant
