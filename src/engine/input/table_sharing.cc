// The side of Table that sharing.h describes.

#include <arrow/type.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "engine/input/sharing.h"
#include "engine/input/table.h"
#include "schema/stored_types.h"

namespace decant {

void Table::begin_sharing() {
  using enum Sharing::Step;
  if (sharing_->survey) {
    survey_elsewhere(needed_members());
    return plan();
  }
  adopt(*sharing_->known);
  const Sharing::Step step = sharing_->step;
  const bool only_looks = step == kSample || step == kSurvey;
  members_.look_at(
      members_where([&](const Member& member) { return only_looks || !member.is_skipped; }));
  // A guess could clash with another input's types where the truth does not.
  if (only_looks || (step == kGuess && members_.mix_text())) return gather_evidence();
  settle_texts();
  if (step == kGuess && infers_types()) text_inputs_.set_stage(Typing::Stage::kGuessing);
  plan();
}

bool Table::infers_types() const { return !choice_.declared && !choice_.rows_only; }

void Table::gather_evidence() {
  const bool is_sample = sharing_->step == Sharing::Step::kSample;
  if (infers_types()) {
    text_inputs_.set_stage(is_sample ? Typing::Stage::kSampling : Typing::Stage::kSurveying);
  } else {
    text_inputs_.settle();
  }
  // Only a pass finds where a portion's records start and end.
  if (infers_types() || (sharing_->portion != nullptr && !is_sample)) survey_texts();
  text_inputs_.settle();
}

void Table::survey_elsewhere(const std::vector<Member*>& members) {
  members_.forget_adopted();
  has_surveyed_all_ = members.size() == files_.size();
  sharing_->survey(*this,
                   std::ranges::to<std::vector>(members | std::views::transform(&Member::place)));
  settle_texts();
}

void Table::settle_texts() {
  text_inputs_.settle();
  if (members_.mix_text()) keep_texts_as_strings();
}

void Table::adopt(const Findings& findings) {
  for (const auto& [family, gathered] : findings.typings) {
    text_inputs_.typing(family).adopt(gathered);
  }
  for (const MemberKind& kind : findings.kinds) members_.adopt(kind);
  far_times_.insert_range(findings.far_times);
}

void Table::adopt_logged(int32_t place) { members_.adopt_logged(members_.all()[place]); }

Findings Table::findings() {
  members_.update_texts();
  return {.kinds = members_.describe_kinds(),
          .typings = text_inputs_.gathered(),
          .far_times = far_times_};
}

Listed Table::listed(std::span<const int32_t> places) const {
  return {.is_one_file = files_.size() == 1,
          .is_one_logged_table = is_one_logged_table(),
          .path_columns = path_columns_.excerpt(places)};
}

bool Table::may_have_rows(int32_t place) const {
  return !members_.all()[place].is_skipped && may_keep_[place];
}

std::string Table::reading_types() const {
  std::string text = encode_schema(*plan_->wanted());
  for (const Member* member : members_.kinds()) {
    if (member->is_text()) text += encode_schema(*member->batch_schema);
  }
  return text;
}

}  // namespace decant
