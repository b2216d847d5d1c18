#include "formats/text/header.h"

#include <arrow/type.h>

#include <algorithm>
#include <unordered_map>

#include "core/strings.h"
#include "formats/text/field_count.h"
#include "formats/text/text_inputs.h"
#include "schema/hive_schema.h"

namespace decant {
namespace {

bool is_typed(const Evidence& evidence) {
  const arrow::Type::type id = evidence.verdict(false).type->id();
  return id != arrow::Type::STRING && id != arrow::Type::BOOL;
}

/// The names that the columns go by. Under a schema they are the schema's.
std::vector<std::string> column_keys(const Header& head, size_t named, const ReadRequest& request) {
  const ColumnChoice& choice = request.columns;
  if (!choice.declared) return head.has_header ? head.names : unique_names(head.names);
  if (head.names.empty()) return {};
  if (!head.has_header) {
    std::vector<std::string> names = choice.declared->field_names();
    names.resize(names.size() - count_hive_partitions(*choice.declared));
    return names;
  }

  std::vector<std::string> keys = unique_names(head.names);
  std::vector<Declared> header;
  for (size_t i = 0; i < keys.size(); ++i) {
    const bool as_written =
        choice.find(keys[i]) == nullptr && choice.find(head.names[i]) != nullptr;
    header.push_back({.field = arrow::field(as_written ? head.names[i] : keys[i], arrow::utf8())});
  }
  const std::vector<int> sources = match_fields(header, choice.columns);
  // Hive's files have no header, so this is likely a row that would be lost.
  const bool matches_none = std::ranges::none_of(
      header, [&](const Declared& column) { return choice.find(column.name()) != nullptr; });
  if (matches_none && is_hive_schema(*choice.declared) && !choice.refuses_others()) {
    throw Error("the first line names none of the schema's columns",
                "a file without a header needs --no-header, or --from hive if it is Hive's text");
  }
  if (!choice.rows_only) choice.require_match(std::span(keys).first(named), sources);
  for (const int other : unmatched(keys.size(), sources)) {
    if (std::cmp_greater_equal(other, named) || !choice.selects_all()) break;
    if (choice.refuses_others()) throw Error(not_in_schema(keys[other]));
    request.text_inputs.drop({keys[other]});
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    const Declared& column = choice.columns[i];
    if (sources[i] >= 0) {
      keys[sources[i]] = column.name();
    } else if (!column.default_json && choice.selects(column.name())) {
      throw Error(no_default_problem(column.name()));
    }
  }
  return keys;
}

}  // namespace

FirstRow::FirstRow(std::span<const SplitRecord> table, const TextRules& rules,
                   std::span<const std::string> nulls) {
  const auto observe = [&](Evidence& evidence, const SplitField& field) {
    if (!std::ranges::contains(nulls, trim(field.text))) evidence.observe(field.text, rules);
  };
  for (size_t i = 0; i < table[0].fields.size(); ++i) {
    const SplitField& field = table[0].fields[i];
    Evidence alone;
    observe(alone, field);
    names += alone.is_text() ? 1 : 0;
    Evidence evidence;
    for (const SplitRecord& row : table.subspan(1)) {
      if (row.fields.size() == table[0].fields.size()) observe(evidence, row.fields[i]);
    }
    if (!is_typed(evidence)) continue;
    over_typed += alone.is_text() ? 1 : 0;
    evidence.merge(alone);
    // pandas and R leave the name of their index column empty.
    const bool is_index = i == 0 && trim(field.text).empty();
    ++(is_typed(evidence) && !is_index ? fitting : not_fitting);
  }
}

Typing& typing_of_cells(const ReadRequest& request) {
  return request.text_inputs.typing("delimited");
}

CellPlan enter_columns(const Header& head, const ReadRequest& request) {
  if (std::ssize(head.names) > kMostTextFields) throw Error(too_many_fields());
  size_t named = head.names.size();
  while (head.has_header && named > 1 && head.names[named - 1].empty()) --named;
  const std::vector<std::string> keys = column_keys(head, named, request);

  Typing& typing = typing_of_cells(request);
  typing.allow_columns(INT32_MAX);
  if (head.rules.semicolons) typing.expect_decimal_commas();
  typing.shape().add_kind(Shape::kObject);
  CellPlan plan{.rules = head.rules,
                .nulls = request.options.nulls,
                .named = head.has_header ? named : keys.size()};
  std::unordered_map<std::string, int> occurrences;
  for (const std::string& key : keys) {
    const int occurrence = occurrences[key]++;
    typing.shape().member(key, occurrence).add_kind(Shape::kString);
    if (plan.keys.size() >= plan.named) {
      typing.make_optional(typing.shape().keys.find(key, occurrence));
    }
    plan.keys.emplace_back(key, occurrence);
  }
  return plan;
}

}  // namespace decant
