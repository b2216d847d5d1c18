#include "schema/resolve.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/check.h"
#include "schema/avro_types.h"
#include "schema/carry.h"
#include "schema/cast.h"
#include "schema/declare.h"
#include "schema/promotion.h"
#include "values/column_parser.h"
#include "values/print.h"
#include "values/type_text.h"

namespace decant {
namespace {

using arrow::Type;

Step recast_step(const Declared& from, const TypePtr& type) {
  if (from.type()->Equals(type)) return {};
  return [type](const ArrayPtr& array) { return recast(array, type); };
}

Step named(const std::string& path, Step step) {
  if (!step) return {};
  return [path, step = std::move(step)](const ArrayPtr& array) {
    return in_column(path, [&] { return step(array); });
  };
}

/// The forms that the steps work on.
bool is_plain(const arrow::DataType& type) {
  return holds_as_text(type) || type.id() == Type::SPARSE_UNION || type.id() == Type::MAP ||
         type.id() == Type::DATE64 || arrow::is_interval(type.id());
}

bool is_nested_alike(const Declared& from, const Declared& to) {
  const Type::type id = to.type()->id();
  return from.type()->id() == id && (id == Type::STRUCT || id == Type::LIST || id == Type::MAP);
}

std::string kind_text(const Declared& declared) {
  return declared.is_enum() ? "an enum" : type_text(*declared.unfolded().type());
}

/// Of a union's branch for some values; the least is best.
struct Rank {
  bool is_other_member;
  Promotion how;
  bool is_other_type;
  int64_t unshared;  // Records without names are told apart by the fields that they share.
  int branch;

  auto operator<=>(const Rank&) const = default;
};

bool has_other_name(const Declared& from, const Declared& to) {
  return from.avro != nullptr && from.avro->is_named() && to.avro->is_named() &&
         !to.avro->answers_to(*from.avro);
}

}  // namespace

bool Resolver::resolves(Promotion how, const Declared& to) const {
  if (how == Promotion::kNarrowing) return !is_reading_;
  // Only a reader may drop a time's unit.
  if (how == Promotion::kTicks) return is_reading_ || !arrow::is_integer(to.type()->id());
  return how != Promotion::kNone;
}

void Resolver::drop(const std::string& path) {
  if (!is_reading_) throw Error(not_in_schema(path));
  dropped_.push_back(path);
}

Names Resolver::dropped() const {
  const std::scoped_lock lock(mutex_);
  Names names = dropped_keys_;
  names.insert_range(dropped_);
  return names;
}

FieldStep Resolver::plan_field(const Declared* from, const Declared& to, const std::string& path) {
  FieldStep field;
  if (from != nullptr) {
    field.step = plan(*from, to, path);
  } else if (to.default_json) {
    field.fallback = default_value(to, to.type());
  } else {
    throw Error(no_default_problem(path));
  }
  if (to.is_required() && (from == nullptr || field.step || !from->is_required())) {
    field.if_null = null_problem(&to, path);
  }
  return field;
}

Step Resolver::plan(const Declared& from, const Declared& to, const std::string& path) {
  if (to.avro == nullptr) return plan_plain(from, to, path);
  if (from.type()->id() == Type::NA) {
    return [type = to.type()](const ArrayPtr& array) {
      return unwrap(arrow::MakeArrayOfNull(type, array->length()));
    };
  }
  if (from.avro == nullptr) {
    // Whatever Avro output would make of it, as in the schema that `schema --as avro` prints.
    if (carried_type(from.type(), avro_holds)->Equals(carried_type(to.type(), avro_holds)) &&
        means_the_same(*carried_type(from.type(), avro_names), to, is_reading_)) {
      return named(path, recast_step(from, to.type()));
    }
    if (const TypePtr plain = carried_type(from.type(), is_plain); !plain->Equals(from.type())) {
      const Declared& own = plain_.emplace_back(declare(with_type(*from.field, plain)));
      return then(recast_step(from, plain), plan(own, to, path));
    }
    if (is_json(*from.type()) && (!to.children.empty() || to.repeats != nullptr)) {
      return parse_step(from, to, path);
    }
  }
  if (from.is_union()) return plan_from_union(from, to, path);
  if (to.is_union()) return plan_to_union(from, to, path);
  if (from.repeats != nullptr || to.repeats != nullptr) return plan_repeat(from, to, path);
  return is_nested_alike(from, to) ? plan_nested(from, to, path) : plan_leaf(from, to, path);
}

Step Resolver::plan_plain(const Declared& from, const Declared& to, const std::string& path) {
  if (from.type()->Equals(to.type())) return {};
  const Declared source = declare(with_type(*from.field, carried_type(from.type(), holds_as_text)));
  const Declared target = declare(with_type(*to.field, to.text_type));
  if (is_nested_alike(source, target)) {
    return named(path,
                 then(then(recast_step(from, source.type()), plan_nested(source, target, path)),
                      recast_step(target, to.type())));
  }
  if (source.type()->id() == Type::STRUCT && target.type()->id() == Type::MAP) {
    return then(then(recast_step(from, source.type()),
                     plan_to_map(source, plain_.emplace_back(target), path)),
                named(path, recast_step(target, to.type())));
  }
  return named(path, [this, type = to.type()](const ArrayPtr& array) {
    return cast_values(array, type, Fit::kExact, rules_);
  });
}

Step Resolver::plan_nested(const Declared& from, const Declared& to, const std::string& path) {
  const Type::type id = to.type()->id();
  const Declared& source = id == Type::MAP ? from.children[0] : from;
  const Declared& target = id == Type::MAP ? to.children[0] : to;
  const std::vector<int> sources =
      id == Type::STRUCT ? match_fields(source.children, target.children) : std::vector{0, 1};
  std::vector<FieldStep> fields;
  bool is_untouched = from.type()->Equals(to.type());
  for (int i = 0; const Declared& child : target.children) {
    fields.push_back(plan_field(sources[i] < 0 ? nullptr : &source.children[sources[i]], child,
                                id == Type::STRUCT ? path + "." + child.name() : path));
    fields.back().source = sources[i];
    is_untouched &= fields.back().is_untouched(i++);
  }
  if (id == Type::STRUCT) {
    for (const int other : unmatched(source.children.size(), sources)) {
      drop(path + "." + source.children[other].name());
    }
  }
  if (is_untouched) return {};
  if (id == Type::LIST) return list_step(to.type(), std::move(fields[0]));
  Step records = struct_step(target.type(), std::move(fields));
  return id == Type::MAP ? list_step(to.type(), {.step = std::move(records)}) : records;
}

Step Resolver::plan_from_union(const Declared& from, const Declared& to, const std::string& path) {
  std::vector<Step> members;
  std::vector<Problem> problems;
  bool is_untouched = from.type()->Equals(to.type());
  for (const Declared& member : from.children) {
    try {
      auto branch =
          to.is_union() ? choose_branch(member, to, path, /*is_member=*/true) : std::nullopt;
      is_untouched &= branch && !branch->first && branch->second == std::ssize(members);
      members.push_back(branch ? then(branch->first, to_union_step(to.type(), branch->second))
                               : plan(member, to, path));
    } catch (const Error& error) {
      // As in Avro, a branch that does not resolve is an error only where a value has it.
      is_untouched = false;
      problems.push_back(error.problem());
      members.emplace_back([problem = error.problem()](const ArrayPtr&) -> ArrayPtr {
        Problem first = problem;
        first.row = 1;
        throw Error(std::move(first));
      });
    }
  }
  if (!problems.empty() && problems.size() == members.size()) throw Error(problems[0]);
  return is_untouched ? Step() : from_union_step(to.type(), std::move(members));
}

Step Resolver::plan_to_union(const Declared& from, const Declared& to, const std::string& path) {
  const auto branch = choose_branch(from, to, path, /*is_member=*/false);
  if (branch) return then(branch->first, to_union_step(to.type(), branch->second));
  if (is_reading_ || is_json(*from.type())) return plan_misfit(from, to, path);
  const bool is_object = from.type()->id() == Type::STRUCT || from.type()->id() == Type::MAP;
  std::optional<int> nearest = from.children.empty() ? nearest_branch(from, to) : std::nullopt;
  for (int i = 0; is_object && !nearest && i < std::ssize(to.children); ++i) {
    if (to.children[i].type()->id() == Type::MAP) nearest = i;
  }
  if (!nearest) return plan_misfit(from, to, path);
  return then(plan(from, to.children[*nearest], path), to_union_step(to.type(), *nearest));
}

std::optional<std::pair<Step, int>> Resolver::choose_branch(const Declared& from,
                                                            const Declared& to,
                                                            const std::string& path,
                                                            bool is_member) {
  std::vector<Rank> ranked;
  for (int i = 0; i < std::ssize(to.children); ++i) {
    const Declared& branch = to.children[i].unfolded();
    const std::vector<int> sources = match_fields(from.unfolded().children, branch.children);
    const Rank rank{.is_other_member = !is_member || !to.children[i].goes_by(from.name()),
                    .how = promotion(from.unfolded(), branch),
                    .is_other_type = has_other_name(from, branch),
                    .unshared = std::ranges::count(sources, -1) - std::ssize(sources),
                    .branch = i};
    // Avro's named types may differ by name alone, so a reader never takes one for another.
    if (resolves(rank.how, branch) && !(is_reading_ && rank.is_other_type)) ranked.push_back(rank);
  }
  std::ranges::sort(ranked);
  for (const int branch : ranked | std::views::transform(&Rank::branch)) {
    const size_t dropped = dropped_.size();
    try {
      return std::pair(plan(from, to.children[branch], path), branch);
    } catch (const Error&) {
      dropped_.resize(dropped);
      if (branch == ranked.back().branch) throw;
    }
  }
  return std::nullopt;
}

/// A record inside itself is JSON text. One level at a time is parsed, resolved and printed again.
Step Resolver::plan_repeat(const Declared& from, const Declared& to, const std::string& path) {
  if (keeps_repeats_) return {};
  const Declared& source = from.unfolded();
  const Declared& target = to.unfolded();
  const auto [entry, is_new] = repeats_.try_emplace({&source, &target});
  Step& level = entry->second;
  if (is_new) {
    try {
      level = plan(source, target, path);
    } catch (const Error& error) {
      level = [error](const ArrayPtr&) -> ArrayPtr { throw Error(error); };
      throw;
    }
  }
  return named(path, [&level, &source, &target, prints = to.repeats != nullptr,
                      type = to.type()](const ArrayPtr& array) {
    if (array->null_count() == array->length()) {
      return unwrap(arrow::MakeArrayOfNull(type, array->length()));
    }
    const Descent descent;
    const ArrayPtr parsed = recast(array, source.type());
    return recast(level ? level(parsed) : parsed, prints ? type : target.type());
  });
}

Step Resolver::plan_leaf(const Declared& from, const Declared& to, const std::string& path) {
  const Promotion how = promotion(from, to);
  if (!resolves(how, to)) return plan_misfit(from, to, path);
  // Even with the same symbols: another tool may have changed the values and kept the metadata.
  if (to.is_enum()) return named(path, enum_step(to));
  if (from.type()->Equals(to.type())) return {};
  if (from.type()->storage_id() == Type::FIXED_SIZE_BINARY &&
      to.type()->storage_id() == Type::FIXED_SIZE_BINARY) {
    return recast_step(from, to.type());
  }
  const Fit fit = how == Promotion::kTicks ? Fit::kRounded : Fit::kExact;
  return named(path, [fit, type = to.type()](const ArrayPtr& array) {
    return cast_values(array, type, fit, {});
  });
}

Step Resolver::plan_misfit(const Declared& from, const Declared& to, const std::string& path) {
  if (is_reading_) {
    throw Error(Problem{.reason = fmt::format("it is {}, which Avro's rules do not read as {}",
                                              kind_text(from), kind_text(to)),
                        .hint = "--cast converts a column by its values",
                        .column = path});
  }
  const bool needs_avro = to.is_enum() || !to.children.empty();
  if (!needs_avro) return plan_plain(from, to, path);
  if (from.type()->id() == Type::STRUCT && to.type()->id() == Type::MAP) {
    return plan_to_map(from, to, path);
  }
  if (survives_text(*from.type(), *to.type())) return parse_step(from, to, path);
  return named(path, [type = to.type()](const ArrayPtr& array) { return only_nulls(array, type); });
}

/// Each field first becomes the type of the map's values, which text then leaves as it is.
Step Resolver::plan_to_map(const Declared& from, const Declared& to, const std::string& path) {
  const Declared& value = to.children[0].children[1];
  std::vector<FieldStep> steps;
  arrow::FieldVector fields;
  for (const Declared& child : from.children) {
    steps.push_back(plan_field(&child, value, path + "." + child.name()));
    steps.back().source = static_cast<int>(fields.size());
    fields.push_back(arrow::field(child.name(), value.type()));
  }
  const Declared alike = declare(arrow::field("", arrow::struct_(fields)));
  return then(struct_step(alike.type(), std::move(steps)), parse_step(alike, to, path));
}

/// As if the values were read from text.
Step Resolver::parse_step(const Declared& from, const Declared& to, const std::string& path) {
  const TypePtr plain = carried_type(from.type(), holds_as_text);
  const bool is_json_text = to.is_union() || is_json(*plain);
  return named(path, [this, plain, &to, is_json_text](const ArrayPtr& array) {
    Names dropped;
    ColumnPlan plan = declared_plan(to.text_type, rules_, Fit::kExact);
    plan.declared = &to;
    if (is_json_text) plan.rules.syntax = Syntax::kJsonString;
    if (is_reading_) plan.rules.dropped_keys = &dropped;
    const ArrayPtr text =
        print_strings(recast(array, plain), is_json_text ? Style::kJson : Style::kPlain);
    const ArrayPtr parsed = parse_strings(static_cast<const arrow::StringArray&>(*text), plan);
    const std::scoped_lock lock(mutex_);
    dropped_keys_.merge(dropped);
    return without_new_nulls(array, recast(parsed, to.type()));
  });
}

}  // namespace decant
