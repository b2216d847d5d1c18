#include "engine/query/query.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "engine/input/table_pass.h"
#include "engine/part_around.h"
#include "engine/query/query_plan.h"

namespace decant {
namespace {

/// A part whose batches go through some row steps.
class SteppedPart final : public PartAround {
 public:
  SteppedPart(std::unique_ptr<Part> part, std::span<const RowStep> steps, bool adds_rows)
      : PartAround(std::move(part)), steps_(steps), adds_rows_(adds_rows) {}

  void decode(const BatchSink& sink) override {
    std::vector<Reject> rejects;
    const Flow flow(steps_, sink, rejects);
    PartAround::decode([&](const BatchPtr& batch) {
      if (batch->num_rows() > 0) flow.pass(batch);
      std::ranges::stable_sort(rejects, {}, [](const Reject& one) { return one.problem.row; });
      for (Reject& reject : rejects) static_cast<TablePart&>(inner()).set_aside(std::move(reject));
      rejects.clear();
    });
  }
  [[nodiscard]] std::optional<int64_t> row_count() const override {
    return adds_rows_ ? std::nullopt : PartAround::row_count();
  }

 private:
  std::span<const RowStep> steps_;
  bool adds_rows_;
};

/// For a name that SQL would take.
void explain_name(Problem& problem, const Recipe& recipe) {
  const auto names = [&](std::string_view option, const std::string& name) {
    return problem.reason.starts_with(fmt::format("{} names {},", option, in_quotes(name)));
  };
  for (const AggregateCall& call : recipe.aggregates) {
    if (!names("--where", call.name)) continue;
    problem.hint = "--where comes before --agg; to filter groups, pipe them into another command";
  }
  for (const SortKey& key : recipe.sort_keys) {
    const bool has_direction = key.name.starts_with('-') || lower(key.name).ends_with(" desc");
    if (has_direction && names("--sort-by", key.name)) problem.hint = "NAME:desc sorts downwards";
  }
}

/// The table takes every name that is wanted of it for one of `--select`.
void name_option(Problem& problem, std::span<const WantedPath> wanted) {
  for (const auto& [path, option] : wanted) {
    constexpr std::string_view kSelect = "--select";
    if (!problem.reason.starts_with(fmt::format("{} names {},", kSelect, in_quotes(path))))
      continue;
    problem.reason.replace(0, kSelect.size(), option);
    return;
  }
}

}  // namespace

Query::Query(const Inputs& inputs, const ReadOptions& options, const RunOptions& run,
             const Purpose& purpose, const Input* opened)
    : options_(options), run_(run), purpose_(purpose), recipe_(std::make_unique<Recipe>(options)) {
  if (recipe_->is_empty()) {
    table_ = std::make_unique<Table>(inputs, options, run, purpose, opened);
    return;
  }
  open_table(inputs, opened);
  if (table_->is_planned()) plan();
}

Query::~Query() = default;

void Query::open_table(const Inputs& inputs, const Input* opened) {
  const std::optional<std::vector<WantedPath>> wanted = recipe_->wanted(purpose_.rows_only);
  ReadOptions read = options_;
  read.select.clear();
  for (const WantedPath& one : wanted.value_or({})) read.select.push_back(one.path);

  Purpose purpose = purpose_;
  purpose.find_provenance = [this](const std::string& column) {
    std::optional<Provenance> origin = recipe_->provenance_of(column);
    const auto later = purpose_.find_provenance ? purpose_.find_provenance(column) : std::nullopt;
    if (origin && later) origin->is_whole &= later->is_whole;
    return origin;
  };
  purpose.computed_on = recipe_->computed_on();
  purpose.rows_only = wanted && wanted->empty();
  // With declared types, which rows are set aside depends on their values.
  if (!read.rejects.empty() && (!read.schema.empty() || !read.casts.empty()))
    purpose.rows_only = false;
  purpose.leaves_out = std::bind_front(&Recipe::is_late, recipe_.get());
  if (read.limit && (recipe_->changes_rows() || recipe_->blocks())) {
    read.limit.reset();
    // A pass that ends early would leave a guess unchecked.
    purpose.can_restart &= recipe_->blocks();
  }
  try {
    table_ = std::make_unique<Table>(inputs, read, run_, purpose, opened);
  } catch (Error& error) {
    if (wanted) name_option(error.problem(), *wanted);
    explain_name(error.problem(), *recipe_);
    throw;
  }
}

void Query::plan() {
  std::unique_ptr<QueryPlan> plan;
  while (!plan) {
    try {
      plan = std::make_unique<QueryPlan>(*recipe_, table_->schema(), purpose_.rows_only);
    } catch (Error& error) {
      explain_name(error.problem(), *recipe_);
      if (!table_->settle_types() && !table_->look_further()) throw;
    }
  }
  try {
    if (purpose_.demanded && !purpose_.find_provenance) plan->demand(purpose_.demanded);
  } catch (const Error&) {
    if (!table_->settle_types()) throw;
    return this->plan();
  }
  plan_ = std::move(plan);
}

const SchemaPtr& Query::schema() const { return plan_ ? plan_->schema() : table_->schema(); }

std::optional<int64_t> Query::row_count() {
  if (recipe_->changes_count() || !recipe_->checks.empty()) return std::nullopt;
  return table_->row_count();
}

bool Query::has_full_parts() const {
  return recipe_->blocks() || (table_->has_full_parts() && !recipe_->late_where);
}

OrderedWork::NextPart Query::parts(const PartSize& size) {
  if (!plan_) return table_->parts(size);
  const auto no_parts = [] { return nullptr; };
  if (is_plan_stale_) return no_parts;

  MakeParts source = std::bind_front(&Table::parts, table_.get());
  for (const QueryPlan::Stage& stage : plan_->stages()) {
    if (stage.blocking) {
      source = stage.blocking(source, Budget(run_));
      // The caller holds the schema, so it stays until `revise_types`. No output is wasted on it.
      is_plan_stale_ = table_->revise_types();
      if (is_plan_stale_) return no_parts;
    }
    if (stage.steps.empty()) continue;
    source = [inner = std::move(source), steps = std::span(stage.steps),
              adds_rows = !options_.transforms.explode.empty()](const PartSize& own) {
      return each_inside<SteppedPart>(inner(own), steps, adds_rows);
    };
  }
  // Whether a row past the limit is computed, and may fail, must not depend on the threads.
  PartSize own = size;
  if (options_.limit) own.threads = 1;
  return source(own);
}

bool Query::replan_if(bool has_changed) {
  has_changed |= std::exchange(is_plan_stale_, false);
  if (has_changed && !recipe_->is_empty()) plan();
  return has_changed;
}

bool Query::revise_types() { return replan_if(table_->revise_types()); }

bool Query::settle_types() { return replan_if(table_->settle_types()); }

}  // namespace decant
