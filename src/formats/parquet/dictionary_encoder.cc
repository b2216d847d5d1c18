#include "formats/parquet/dictionary_encoder.h"

namespace decant {
namespace {

int index_width(size_t entries) { return std::max<int>(std::bit_width(entries - 1), 1); }

}  // namespace

bool DictionaryEncoder::insist() {
  if (mode_ == Mode::kUndecided && seen_ == 0) mode_ = Mode::kDictionary;
  if (mode_ == Mode::kDictionary) next_review_ = SIZE_MAX;
  return mode_ == Mode::kDictionary;
}

void DictionaryEncoder::try_dictionary(bool is_all) {
  bool pays = look_up_plain(plain_, seen_, indices_.reset(seen_));
  if (pays && is_all) {
    const size_t size =
        entries(entry_count()).plain.size() + seen_ * index_width(entry_count()) / 8;
    pays = size < plain_.size();
  } else if (pays) {
    // Values drawn evenly from as many as a dictionary can hold would repeat this often.
    const size_t fewest_repeats = seen_ * seen_ / (2 * kMostEntries);
    pays = seen_ - entry_count() > fewest_repeats;
  }
  mode_ = pays ? Mode::kDictionary : Mode::kPlain;
  if (pays) {
    plain_ = {};
  } else {
    indices_ = {};
    drop_entries(0);
  }
}

/// A column of few different values shows early. With thousands of columns, holding their indices
/// instead of their values saves much memory.
void DictionaryEncoder::glance() {
  if (look_up_plain(plain_, seen_, indices_.reset(seen_)) && entry_count() <= seen_ / 4) {
    mode_ = Mode::kDictionary;
    plain_ = {};
    entries_at_review_ = entry_count();
    next_review_ = 2 * seen_;
  } else {
    indices_ = {};
    drop_entries(0);
    next_review_ = kTrialValues;
  }
}

void DictionaryEncoder::review() {
  if (seen_ == kGlanceValues && mode_ == Mode::kUndecided) return glance();
  const bool is_first = mode_ == Mode::kUndecided;
  if (is_first) try_dictionary(false);
  const size_t values = is_first ? seen_ : seen_ / 2;
  const double share =
      static_cast<double>(entry_count() - entries_at_review_) / static_cast<double>(values);
  if (!is_first && share > 0.4 && share > 0.9 * new_share_) give_up();
  new_share_ = share;
  entries_at_review_ = entry_count();
  next_review_ = 2 * seen_;
}

void DictionaryEncoder::give_up() {
  write_entries(indices_, plain_);
  indices_ = {};
  drop_entries(entries_in_pages_);
  mode_ = Mode::kPlain;
}

PageValues DictionaryEncoder::end_page(Bytes& page, bool is_last) {
  if (mode_ == Mode::kUndecided && seen_ > 0) try_dictionary(is_last);
  if (indices_.empty() && plain_.empty()) return {};
  PageValues values = take_bounds(indices_, plain_);
  values.uses_dictionary = !indices_.empty();
  if (values.uses_dictionary) {
    entries_in_pages_ = entry_count();
    page.push(static_cast<char>(index_width(entries_in_pages_)));
    append_hybrid(indices_, index_width(entries_in_pages_), page);
  }
  page.append_text(plain_.bytes());
  plain_.clear();
  indices_.clear();
  return values;
}

}  // namespace decant
