#include "schema/column_choice.h"

#include <arrow/type.h>

#include <algorithm>

#include "core/strings.h"
#include "schema/avro_types.h"
#include "schema/carry.h"
#include "schema/field_path.h"
#include "schema/matching.h"
#include "schema/schema_file.h"
#include "values/type_text.h"

namespace decant {
namespace {

std::pair<std::string, TypePtr> parse_cast(const std::string& cast) {
  // A name may hold '=', and so may a type: "tz=UTC".
  size_t equals = cast.rfind('=');
  while (equals != std::string::npos && cast.find(']', equals) < cast.find('[', equals)) {
    equals = equals == 0 ? std::string::npos : cast.rfind('=', equals - 1);
  }
  if (equals == std::string::npos) throw Error("--cast takes COLUMN=TYPE, not " + in_quotes(cast));
  return {cast.substr(0, equals), restorable_type(parse_type(cast.substr(equals + 1)))};
}

/// The values of a map go by its path and a dot, since text may have them as a struct's fields.
void add_string_paths(const arrow::DataType& type, const std::string& path, bool is_in_map,
                      Names& paths) {
  if (type.id() == arrow::Type::STRING) paths.insert(is_in_map ? path + "." : path);
  if (type.id() == arrow::Type::MAP) {
    return add_string_paths(*static_cast<const arrow::MapType&>(type).item_type(), path, true,
                            paths);
  }
  const bool is_named = type.id() == arrow::Type::STRUCT;
  for (const auto& field : type.fields()) {
    add_string_paths(*field->type(), is_named ? path + "." + field->name() : path,
                     is_in_map && !is_named, paths);
  }
}

}  // namespace

ColumnChoice::ColumnChoice(const ReadOptions& options, SchemaPtr demanded_schema)
    : demanded(std::move(demanded_schema)),
      declared(options.schema.empty() ? demanded
                                      : read_schema_file(options.schema, options.message)),
      rules{.decimal = options.decimal, .date_format = options.date_format} {
  if (options.date_format.contains("%Z")) {
    throw Error("--date-format cannot read a zone's name (%Z), which may stand for several offsets",
                "%z reads an offset");
  }
  if (declared) declare_columns();
  const auto own_name = [&](const std::string& name) {
    const Declared* const column = find(name);
    return column != nullptr ? column->name() : name;
  };
  for (const std::string& cast : options.casts) {
    const auto [name, type] = parse_cast(cast);
    casts[own_name(name)] = type;
  }
  for (Declared& column : columns) {
    const auto cast = casts.find(column.name());
    if (cast != casts.end()) column = cast_column(column, cast->second);
  }
  for (const std::string& name : options.select) {
    if (std::ranges::contains(select, own_name(name))) {
      throw Error("--select repeats " + in_quotes(name));
    }
    select.push_back(own_name(name));
  }
  wanted_ = select;
  is_partial = !select.empty();
}

void ColumnChoice::also_want(std::span<const std::string> paths) { wanted_.append_range(paths); }

void ColumnChoice::select_nothing(bool reads_nothing) {
  select.clear();
  wanted_.clear();
  is_partial = true;
  rows_only = reads_nothing;
}

void ColumnChoice::make_optional(std::vector<std::string> names) {
  optional_ = std::move(names);
  for (Declared& column : columns) {
    if (!is_optional(column.name())) continue;
    column.field = column.field->WithNullable(true);
    column.default_json = "null";
  }
}

bool ColumnChoice::is_optional(const std::string& name) const {
  return std::ranges::contains(optional_, name);
}

bool ColumnChoice::wants_path(std::string_view path) const {
  return selects_all() || std::ranges::any_of(wanted_, [&](std::string_view wanted) {
           return is_within(wanted, path) || is_within(path, wanted);
         });
}

TypePtr ColumnChoice::pruned(const arrow::Field& column) const {
  if (selects_all() || declared || casts.contains(column.name())) return column.type();
  return pruned(column.type(), column.name());
}

TypePtr ColumnChoice::pruned(const TypePtr& type, const std::string& path) const {
  if (std::ranges::any_of(wanted_, [&](const auto& wanted) { return is_within(path, wanted); })) {
    return type;
  }
  if (type->id() == arrow::Type::LIST) {
    return with_children(type, [&](const TypePtr& item) { return pruned(item, path); });
  }
  if (type->id() != arrow::Type::STRUCT || type->num_fields() == 0) return type;
  arrow::FieldVector kept;
  const auto keep = [&](const arrow::Field& field) {
    kept.push_back(field.WithType(pruned(field.type(), path + "." + field.name())));
  };
  for (const auto& field : type->fields()) {
    if (wants_path(path + "." + field->name())) keep(*field);
  }
  // Parquet has a struct's nulls only in its leaves.
  if (kept.empty()) keep(*type->field(0));
  return arrow::struct_(kept);
}

void ColumnChoice::declare_columns() {
  using Role = DeclaredSchema::Role;
  tree_ = std::make_unique<DeclaredSchema>(*declared,
                                           declared == demanded ? Role::kOutput : Role::kReader);
  columns = tree_->columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    places_.emplace(columns[i].name(), i);
    for (const std::string& alias : columns[i].aliases) places_.emplace(alias, i);
  }
}

const Declared* ColumnChoice::find(const std::string& name) const {
  const auto place = places_.find(name);
  return place == places_.end() ? nullptr : &columns[place->second];
}

void ColumnChoice::foresee(const arrow::Schema& output, const FindProvenance& find_provenance) {
  if (declared) return;
  output_ = std::make_unique<DeclaredSchema>(output, DeclaredSchema::Role::kOutput);
  for (Declared column : output_->columns()) {
    std::vector<std::string> names = std::exchange(column.aliases, {});
    names.push_back(column.name());
    // A row with a null may never reach the output.
    column.field = column.field->WithNullable(true);
    column.default_json = column.default_json.value_or("null");
    for (const std::string& name : names) {
      const std::optional<Provenance> origin = find_provenance(name);
      if (!origin || casts.contains(origin->path)) continue;
      if (origin->is_whole) foreseen_.emplace(origin->path, column);
      add_string_paths(*column.text_type, origin->path, /*is_in_map=*/false, kept_strings);
    }
  }
}

const Declared* ColumnChoice::foreseen(const std::string& name) const {
  const auto found = foreseen_.find(name);
  return found == foreseen_.end() || casts.contains(name) ? nullptr : &found->second;
}

bool ColumnChoice::computes_on(std::string_view path) const {
  return std::ranges::any_of(computed_on,
                             [&](const auto& named) { return is_within(path, named); });
}

bool ColumnChoice::wants_bytes(const arrow::Field& field) const {
  const TypePtr wanted = type_of(field.name());
  return wanted && with_plain_forms(wanted)->id() == arrow::Type::BINARY &&
         with_plain_forms(field.type())->id() == arrow::Type::STRING;
}

TypePtr ColumnChoice::type_of(const std::string& name) const {
  if (const Declared* const column = find(name)) return column->type();
  const auto cast = casts.find(name);
  return cast == casts.end() ? nullptr : cast->second;
}

bool ColumnChoice::selects(const std::string& name) const {
  return selects_all() || (!rows_only && std::ranges::any_of(wanted_, [&](const auto& wanted) {
           return is_within(wanted, name);
         }));
}

bool ColumnChoice::wants(const std::string& name) const {
  if (!is_avro()) return selects(name);
  // A column of an Avro file may have a name that Avro forbids, and goes by its field's name too.
  const Declared* column = find(name);
  if (column == nullptr) column = find(avro_name(name));
  return column != nullptr && selects(column->name());
}

void ColumnChoice::require_match(std::span<const std::string> names,
                                 std::span<const int> sources) const {
  if (is_reading() && !names.empty() &&
      std::ranges::all_of(sources, [](int source) { return source < 0; })) {
    throw Error(no_match_problem(names));
  }
}

}  // namespace decant
