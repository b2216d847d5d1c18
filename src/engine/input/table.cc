#include "engine/input/table.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <ranges>

#include "core/check.h"
#include "engine/input/logged_files.h"
#include "engine/input/sharing.h"
#include "engine/input/table_pass.h"
#include "engine/input/text_beside_strings.h"
#include "io/unchanged.h"
#include "schema/field_path.h"

namespace decant {
namespace {

void run_pass(OrderedWork::NextPart parts, const RunOptions& run) {
  OrderedWork work(
      std::move(parts),
      [](Part& part, const OrderedWork::Emit&) { part.decode([](const BatchPtr&) {}); },
      Budget(run));
  work.next();
}

PartSize survey_size(const RunOptions& run) {
  return {.rows = INT32_MAX, .bytes = int64_t{4} << 20, .threads = Budget(run).threads};
}

}  // namespace

Table::Table(const Inputs& inputs, const ReadOptions& options, const RunOptions& run,
             const Purpose& purpose, const Input* opened)
    : options_(options),
      run_(run),
      files_(with_logged_files(opened != nullptr ? std::vector(1, FoundFile{.path = opened->name})
                               : purpose.files != nullptr ? *purpose.files
                                                          : find_files(inputs),
                               options)),
      choice_(options_, purpose.find_provenance ? nullptr : purpose.demanded),
      path_columns_(files_, options_, choice_),
      text_inputs_(options_, choice_, run, purpose.keep_offsets),
      members_(files_, options_, run, choice_, text_inputs_, opened),
      thinning_(purpose.thinning),
      sharing_(purpose.sharing),
      listed_(sharing_ != nullptr ? sharing_->listed : nullptr),
      is_whole_((listed_ != nullptr ? listed_->is_one_file : files_.size() == 1) &&
                !options.limit && options.where.empty()) {
  choice_.with_spellings = purpose.for_schema_file;
  if (purpose.demanded && purpose.find_provenance)
    choice_.foresee(*purpose.demanded, purpose.find_provenance);
  if (listed_ != nullptr) path_columns_.adopt(listed_->path_columns);
  choice_.make_optional(path_columns_.names());
  if (!options.where.empty()) terms_ = Expression(options.where, "--where").terms();
  if (purpose.leaves_out) std::erase_if(terms_, purpose.leaves_out);
  choice_.computed_on = purpose.computed_on;
  for (const Expression& term : terms_) choice_.computed_on.append_range(term.paths());
  if (listed_ == nullptr) {
    const SchemaPtr a_file = path_columns_.has_partitions() ? members_.first_schema() : nullptr;
    path_columns_.choose_types(a_file.get(), purpose.keep_offsets);
  }
  skip_partitions();
  skip_logged_partitions();
  for (Member& member : members_.all()) {
    member.is_skipped |= thinning_ != nullptr && !thinning_->touches(member.place);
  }
  if (purpose.rows_only) choice_.select_nothing(/*reads_nothing=*/terms_.empty());
  for (const Expression& term : terms_) choice_.also_want(term.paths());
  // The limit counts the rows that are kept, which a reader does not know.
  if (!terms_.empty()) options_.limit.reset();

  if (sharing_ != nullptr) {
    begin_sharing();
    return;
  }
  // A pass that ends early would leave a guess unchecked.
  const bool may_guess = purpose.can_restart && !options.limit;
  guesses_files_ = may_guess && guess_from_sample();
  if (!guesses_files_) look_at(needed_members(), /*is_final=*/!may_guess);
  plan();
}

std::vector<Member*> Table::members_where(const std::function<bool(const Member&)>& test) {
  std::vector<Member*> found;
  for (Member& member : members_.all()) {
    if (test(member)) found.push_back(&member);
  }
  return found;
}

std::vector<Member*> Table::needed_members() {
  std::vector<Member*> needed = members_where(std::not_fn(&Member::is_skipped));
  if (needed.empty()) needed.push_back(members_.all().data());
  return needed;
}

/// Opening a small file costs as much as reading it, so it is worth doing only once.
bool Table::guess_from_sample() {
  constexpr size_t kSampled = 16;
  const std::vector<Member*> needed = needed_members();
  if (needed.size() <= 4 * kSampled ||
      !std::ranges::all_of(needed, [&](Member* member) { return members_.seems_typed(*member); })) {
    return false;
  }
  std::vector<Member*> sample;
  for (size_t i = 0; i < kSampled; ++i)
    sample.push_back(needed[i * (needed.size() - 1) / (kSampled - 1)]);
  members_.look_at(sample);
  return std::ranges::all_of(sample,
                             [&](Member* member) { return member->schema == sample[0]->schema; });
}

void Table::look_at(const std::vector<Member*>& members, bool is_final) {
  members_.look_at(members);
  // A guess could clash with another input's types where the truth does not.
  const bool is_mixed = members_.mix_text();
  text_inputs_.infer_types(is_final || is_mixed, [this] { survey_texts(); });
  if (is_mixed) keep_texts_as_strings();
}

void Table::survey_texts() {
  run_pass(parts_of(members_where(&Member::is_text), survey_size(run_), nullptr), run_);
}

void Table::keep_texts_as_strings() {
  members_.update_texts();
  keep_text_beside_strings(members_, choice_);
  text_inputs_.settle();
}

void Table::plan() {
  try {
    make_plan();
  } catch (const Error&) {
    // What is named may be in a later record, in a file outside the sample, or in a skipped one.
    if (!settle_types() && !look_further()) throw;
  }
}

bool Table::look_at_the_rest() {
  if (sharing_ != nullptr) {
    if (!sharing_->survey || has_surveyed_all_) return false;
    survey_elsewhere(members_where([](const Member&) { return true; }));
    return true;
  }
  const std::vector<Member*> unknown = members_where(std::not_fn(&Member::is_known));
  if (unknown.empty()) return false;
  // A survey passes over the columns that the types so far lack.
  members_.look_at(unknown);
  text_inputs_.settle();
  look_at(unknown, /*is_final=*/true);
  return true;
}

bool Table::look_further() {
  if (!look_at_the_rest() && std::exchange(takes_empty_as_null_, true)) return false;
  plan();
  return true;
}

void Table::make_plan() {
  members_.update_texts();
  do {
    plan_.reset();
    plan_ = std::make_unique<TablePlan>(
        TablePlan::Request{.choice = choice_,
                           .members = members_,
                           .path_columns = path_columns_,
                           .terms = terms_,
                           .far_times = far_times_,
                           .is_whole = is_whole_,
                           .takes_empty_as_null = takes_empty_as_null_});
    const Filter* const filter = plan_->filter();
    may_keep_ =
        filter != nullptr ? path_columns_.may_keep(*filter) : std::vector(files_.size(), true);
    skip_by_logs();
  } while (find_far_times());
}

/// Where nanoseconds met another unit, only a pass shows whether they hold the other's times.
bool Table::find_far_times() {
  const Names& mixed = plan_->mixed_units();
  if (mixed.size() == far_times_.size()) return false;
  if (sharing_ != nullptr && sharing_->step != Sharing::Step::kFindFarTimes) return false;
  const auto is_converted = [&](const Member& member) {
    return is_read(member) && std::ranges::any_of(mixed, [&](const std::string& name) {
             const auto own = member.batch_schema->GetFieldByName(name);
             return own && !own->type()->Equals(plan_->wanted()->GetFieldByName(name)->type());
           });
  };
  try {
    run_pass(parts_of(members_where(is_converted), survey_size(run_), plan_.get()), run_);
  } catch (const Error& error) {
    // Any other error is for the pass that gets there.
    for (const std::string& name : mixed) {
      if (is_within(error.problem().column, name)) return far_times_.insert(name).second;
    }
  }
  return false;
}

bool Table::has_full_parts() const {
  const auto is_read_text = [](const Member& member) {
    return member.is_text() && !member.is_skipped;
  };
  return terms_.empty() &&
         (files_.size() == 1 || std::ranges::none_of(members_.all(), is_read_text));
}

int64_t Table::input_bytes() const {
  int64_t bytes = 0;
  for (const Member& member : members_.all()) {
    if (!member.is_skipped) bytes += member.file->size.value_or(0);
  }
  return bytes;
}

std::optional<int64_t> Table::row_count() {
  if (!terms_.empty()) return std::nullopt;
  int64_t rows = 0;
  for (const Member* member : members_where(std::not_fn(&Member::is_skipped))) {
    const std::optional<int64_t> own =
        member->reader && !member->row_count ? member->reader->row_count() : member->row_count;
    if (!own) return std::nullopt;
    rows += *own;
  }
  return rows;
}

OrderedWork::NextPart Table::parts_of(const std::vector<Member*>& members, const PartSize& size,
                                      const TablePlan* plan) {
  text_inputs_.begin_pass();
  members_.tally().take();
  return decant::parts_of({.members = members_,
                           .path_columns = path_columns_,
                           .plan = plan,
                           .run = run_,
                           .has_met_other_schema = has_met_other_schema_,
                           .rejects = text_inputs_,
                           .thinning = thinning_,
                           .portion = sharing_ != nullptr ? sharing_->portion : nullptr},
                          {members.begin(), members.end()}, size);
}

OrderedWork::NextPart Table::parts(const PartSize& size) {
  return parts_of(members_where([&](const Member& member) { return is_read(member); }), size,
                  plan_.get());
}

bool Table::revise_types() {
  if (has_met_other_schema_) {
    settle_types();
    return true;
  }
  guesses_files_ = false;
  if (!text_inputs_.revise_types()) return false;
  plan();
  return true;
}

bool Table::settle_types() {
  if (!is_guessing()) return false;
  if (sharing_ != nullptr) return false;  // No one machine knows the truth.
  const SchemaPtr guess = plan_ ? plan_->wanted() : nullptr;
  const bool was_cut_short = has_met_other_schema_.exchange(false);
  guesses_files_ = false;
  look_at(needed_members(), /*is_final=*/true);
  plan();
  return !guess || was_cut_short || !guess->Equals(*plan_->wanted());
}

void Table::finish() {
  // A pass does this at the end of each file, which --limit keeps it from reaching.
  for (const Member& member : members_.all()) {
    if (member.stored) require_unchanged(*member.stored);
  }
  text_inputs_.drop(plan_->dropped());
  text_inputs_.finish();
  if (run_.on_explain) explain();
}

}  // namespace decant
