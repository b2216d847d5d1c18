#include "values/loose_shape.h"

#include <bit>

#include "core/strings.h"
#include "decant/error.h"
#include "values/shape.h"

namespace decant {
namespace {

int count_digits(uint64_t value) {
  static constexpr auto kPowers = [] {
    std::array<uint64_t, 20> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  const int at_least = std::bit_width(value) * 1233 >> 12;  // 1233 / 4096 is just below log10(2).
  return at_least + (value >= kPowers[at_least] ? 1 : 0);
}

}  // namespace

bool LooseShape::Place::decimal(int64_t coefficient, int32_t scale) const {
  shape_->add_digits(LooseKind::kDecimal, count_digits(magnitude_of(coefficient)), scale);
  return true;
}

void LooseShape::add_digits(LooseKind::Id kind, int64_t digits, int32_t scale) {
  add(kind);
  if (digits > 0) whole_digits_ = std::max(whole_digits_, digits - scale);
  if (kind == LooseKind::kInteger) return;
  least_scale_ = std::min(least_scale_, scale);
  most_scale_ = std::max(most_scale_, scale);
}

int64_t LooseShape::whole_digits() const {
  return std::max<int64_t>(whole_digits_, count_digits(largest_integer_));
}

void LooseShape::add_time(LooseKind::Id kind, LooseTime time) {
  add(kind);
  if (times_.empty()) times_.resize(LooseKind::kDuration - LooseKind::kTime + 1);
  Times& times = times_[kind - LooseKind::kTime];
  times.least = std::min(times.least, time.total_nanos());
  times.most = std::max(times.most, time.total_nanos());
  times.digits |= 1 << time.digits;
}

LooseShape LooseShape::inner() const {
  LooseShape shape;
  shape.allow_members_throughout(most_inner_members_);
  return shape;
}

LooseShape& LooseShape::add_member(std::string_view key) {
  if (!has(LooseKind::kMap)) {
    if (std::ssize(members_) < std::max(most_members_, Shape::kMostMembers)) {
      keys_.add(key);
      return members_.emplace_back(inner());
    }
    become_map();
  }
  entries_[0].add(LooseKind::kText);
  return entries_[1];
}

void LooseShape::note_new_key() {
  constexpr uint32_t kUncounted = 1 << 15;
  if (++new_keys_ % kUncounted == 0) require_few_fields();
}

int64_t LooseShape::count_fields() const {
  int64_t count = std::ssize(members_);
  for (const auto* shapes : {&members_, &items_, &entries_}) {
    for (const LooseShape& shape : *shapes) count += shape.count_fields();
  }
  return count;
}

void LooseShape::require_few_fields() const {
  constexpr int64_t kMostFields = 250'000;
  if (count_fields() > kMostFields) throw Error("the values have over 250,000 different fields");
}

std::vector<LooseShape> LooseShape::entries() const {
  if (has(LooseKind::kMap)) return entries_;
  std::vector<LooseShape> entries(2, inner());
  for (const LooseShape& member : members_) {
    entries[0].add(LooseKind::kText);
    entries[1].merge(member);
  }
  return entries;
}

void LooseShape::become_map() {
  entries_ = entries();
  members_.clear();
  keys_ = {};
  kinds_ |= 1 << LooseKind::kMap;
}

void LooseShape::merge(const LooseShape& other) {
  if (other.has(LooseKind::kMap) && !has(LooseKind::kMap)) become_map();
  kinds_ |= other.kinds_;
  count_ += other.count_;
  records_ += other.records_;
  has_nulls_ |= other.has_nulls_;
  has_wide_floats_ |= other.has_wide_floats_;
  has_long_integers_ |= other.has_long_integers_;
  least_scale_ = std::min(least_scale_, other.least_scale_);
  most_scale_ = std::max(most_scale_, other.most_scale_);
  largest_integer_ = std::max(largest_integer_, other.largest_integer_);
  whole_digits_ = std::max(whole_digits_, other.whole_digits_);

  times_.resize(std::max(times_.size(), other.times_.size()));
  for (size_t i = 0; i < other.times_.size(); ++i) {
    times_[i].least = std::min(times_[i].least, other.times_[i].least);
    times_[i].most = std::max(times_[i].most, other.times_[i].most);
    times_[i].digits |= other.times_[i].digits;
  }
  if (!other.items_.empty()) {
    if (items_.empty()) items_.push_back(inner());
    items_[0].merge(other.items_[0]);
  }
  for (size_t i = 0; i < other.entries_.size(); ++i) entries_[i].merge(other.entries_[i]);
  const MemberIndex& keys = other.keys_.index();
  for (int i = 0; i < keys.size(); ++i) {
    const int found = keys_.index().find(keys.key(i), keys.occurrence(i));
    (found != LooseKeys::kUnknown ? members_[found] : add_member(keys.key(i)))
        .merge(other.members_[i]);
  }
}

std::vector<std::string> LooseShape::names() const {
  std::vector<std::string> written;
  written.reserve(members_.size());
  for (int i = 0; i < keys_.index().size(); ++i) written.push_back(keys_.index().key(i));
  return unique_names(written);
}

}  // namespace decant
