#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "values/loose.h"
#include "values/types.h"

namespace decant {

struct LooseRules {
  /// Integers beside floats become doubles, if every one of them is exact as a double.
  bool integers_as_floats = false;
};

/// Where a record's key goes in a struct.
struct LooseMember {
  int field;  ///< Or -1.
  std::string key;
  std::string name;
  bool is_renamed;  ///< As an empty or a repeated key is.
};

/// What was seen at one place in every row: see values/loose.h. It only grows, so surveys merge in
/// any order, though fields keep the order in which they first came.
///
/// Integers and decimals share a column: int64, a decimal, or past 76 digits text. Times that no
/// unit holds are text too. Records become a map beside maps, or with too many different keys.
/// Kinds that are still different make a sparse union, with members named "int", "string" and so
/// on.
class LooseShape {
 public:
  class Place;
  class List;
  class Record;
  class Map;

  /// Its values may throw as `require_few_fields` does.
  Place place();
  void merge(const LooseShape& other);
  /// At all depths together. A few bytes make a field, and it takes a kilobyte in the end.
  void require_few_fields() const;

  /// Throws if it nests deeper than Shape::kDeepest. Where there were only nulls, it is null.
  [[nodiscard]] TypePtr type(const LooseRules& rules = {}, int depth = 0) const;
  /// Whether a LooseColumn of another type takes every value, if perhaps in another form.
  [[nodiscard]] bool fits(const arrow::DataType& type) const;
  /// Whether a LooseColumn of this type changes the form of any value or key, as its places tell.
  [[nodiscard]] bool changes_forms(const arrow::DataType& type) const;

  [[nodiscard]] bool has(LooseKind::Id kind) const { return (kinds_ >> kind & 1) != 0; }
  [[nodiscard]] bool has_only(LooseKind::Id kind) const { return kinds_ == 1 << kind; }
  [[nodiscard]] bool has_nulls() const { return has_nulls_; }
  /// For rows, whose keys are to be columns even if they are many.
  void allow_members(int count) { most_members_ = count; }
  /// The same for the records at every depth.
  void allow_members_throughout(int count) { most_members_ = most_inner_members_ = count; }

 private:
  friend class LooseColumn;

  struct Times {
    __int128 least = 0;  ///< In nanoseconds.
    __int128 most = 0;
    uint16_t digits = 0;  ///< A bit for each number of digits.
  };

  void add(LooseKind::Id kind) {
    kinds_ |= 1 << kind;
    ++count_;
  }
  void add_time(LooseKind::Id kind, LooseTime time);
  void add_digits(LooseKind::Id kind, int64_t digits, int32_t scale);
  LooseShape& add_member(std::string_view key);
  void become_map();
  void note_new_key();
  [[nodiscard]] int64_t count_fields() const;
  /// An empty shape for a place inside this one.
  [[nodiscard]] LooseShape inner() const;

  [[nodiscard]] int64_t whole_digits() const;
  [[nodiscard]] TypePtr number_type() const;
  [[nodiscard]] TypePtr time_type(LooseKind::Id kind) const;
  [[nodiscard]] TypePtr type_of(LooseKind::Id kind, const LooseRules& rules, int depth) const;
  [[nodiscard]] bool time_fits(LooseKind::Id kind, arrow::TimeUnit::type unit) const;
  [[nodiscard]] bool integers_are_doubles() const;
  [[nodiscard]] bool fits(LooseKind::Id kind, const arrow::DataType& type) const;
  [[nodiscard]] bool fits_struct(const arrow::DataType& type) const;
  [[nodiscard]] bool changes_form(LooseKind::Id kind, const arrow::DataType& type) const;
  static arrow::TimeUnit::type unit_of(const arrow::DataType& type);
  /// The member of a union that takes this kind, or -1.
  static int member_for(LooseKind::Id kind, const arrow::DataType& type);
  [[nodiscard]] std::vector<std::string> names() const;
  /// For each member, its field in a struct, or -1.
  [[nodiscard]] std::vector<int> fields_in(const arrow::DataType& type) const;
  /// The keys and the values, as if this were a map.
  [[nodiscard]] std::vector<LooseShape> entries() const;

  uint16_t kinds_ = 0;
  bool has_nulls_ = false;
  bool has_wide_floats_ = false;
  bool has_long_integers_ = false;
  int most_members_ = 0;  ///< Or else Shape::kMostMembers.
  int most_inner_members_ = 0;
  uint32_t new_keys_ = 0;  ///< At any depth, in the outermost shape.
  int32_t least_scale_ = INT32_MAX;
  int32_t most_scale_ = INT32_MIN;
  int64_t count_ = 0;  ///< Of the values that are not null.
  int64_t records_ = 0;
  uint64_t largest_integer_ = 0;
  int64_t whole_digits_ = 0;
  std::vector<Times> times_;
  LooseKeys keys_;
  std::vector<LooseShape> members_;
  std::vector<LooseShape> items_;    ///< One, if there was a list.
  std::vector<LooseShape> entries_;  ///< Two, if there was a map.
};

/// Its calls are LooseColumn::Place's, which says more of them.
class LooseShape::Place {
 public:
  Place(LooseShape& shape, LooseShape* outermost) : shape_(&shape), outermost_(outermost) {}

  [[nodiscard]] static constexpr bool is_wanted() { return true; }
  [[nodiscard]] static constexpr const LooseMember* member() { return nullptr; }
  [[nodiscard]] static constexpr bool is_text(LooseKind::Id /*kind*/) { return false; }

  void null() const { shape_->has_nulls_ = true; }
  void boolean(bool /*value*/) const { shape_->add(LooseKind::kBool); }
  bool integer(int64_t value) const {
    shape_->add(LooseKind::kInteger);
    shape_->largest_integer_ = std::max(shape_->largest_integer_, magnitude_of(value));
    return true;
  }
  bool integer(const LooseDigits& value) const {
    shape_->has_long_integers_ = true;
    shape_->add_digits(LooseKind::kInteger, std::ssize(value.digits), 0);
    return true;
  }
  bool decimal(int64_t coefficient, int32_t scale) const;
  bool decimal(const LooseDigits& value) const {
    shape_->add_digits(LooseKind::kDecimal, std::ssize(value.digits), value.scale);
    return true;
  }
  void real(double value) const {
    shape_->add(LooseKind::kFloat);
    shape_->has_wide_floats_ |= static_cast<float>(value) != value && !std::isnan(value);
  }
  void text(std::string_view /*value*/, LooseKind::Id kind = LooseKind::kText) const {
    shape_->add(kind);
  }
  void bytes(std::string_view /*value*/) const { shape_->add(LooseKind::kBytes); }
  void uuid(const Uuid& /*value*/) const { shape_->add(LooseKind::kUuid); }
  void date(int32_t /*days*/) const { shape_->add(LooseKind::kDate); }
  bool time(LooseTime value) const { return ticks(LooseKind::kTime, value); }
  bool timestamp(LooseTime value, bool is_instant) const {
    return ticks(is_instant ? LooseKind::kInstant : LooseKind::kTimestamp, value);
  }
  bool duration(LooseTime value) const { return ticks(LooseKind::kDuration, value); }

  [[nodiscard]] List list() const;
  [[nodiscard]] Record record() const;
  [[nodiscard]] Map map() const;

 private:
  bool ticks(LooseKind::Id kind, LooseTime value) const {
    shape_->add_time(kind, value);
    return true;
  }

  LooseShape* shape_;
  LooseShape* outermost_;
};

class LooseShape::List {
 public:
  List(LooseShape& shape, LooseShape* outermost) : shape_(&shape), outermost_(outermost) {}
  [[nodiscard]] Place item() const { return {shape_->items_[0], outermost_}; }
  void end() const {}

 private:
  LooseShape* shape_;
  LooseShape* outermost_;
};

class LooseShape::Record {
 public:
  Record(LooseShape& shape, LooseShape* outermost) : shape_(&shape), outermost_(outermost) {}
  /// The place is good until the next call.
  [[nodiscard]] Place member(std::string_view key) const {
    const int found = shape_->keys_.next(key);
    if (found != LooseKeys::kUnknown) return {shape_->members_[found], outermost_};
    if (!shape_->has(LooseKind::kMap)) outermost_->note_new_key();
    return {shape_->add_member(key), outermost_};
  }
  void end() const {}

 private:
  LooseShape* shape_;
  LooseShape* outermost_;
};

class LooseShape::Map {
 public:
  Map(LooseShape& shape, LooseShape* outermost) : shape_(&shape), outermost_(outermost) {}
  [[nodiscard]] Place key() const { return {shape_->entries_[0], outermost_}; }
  [[nodiscard]] Place value() const { return {shape_->entries_[1], outermost_}; }
  void end() const {}

 private:
  LooseShape* shape_;
  LooseShape* outermost_;
};

inline LooseShape::Place LooseShape::place() { return {*this, this}; }

inline LooseShape::List LooseShape::Place::list() const {
  shape_->add(LooseKind::kList);
  if (shape_->items_.empty()) shape_->items_.push_back(shape_->inner());
  return {*shape_, outermost_};
}

inline LooseShape::Record LooseShape::Place::record() const {
  shape_->add(LooseKind::kRecord);
  ++shape_->records_;
  shape_->keys_.begin_record();
  return {*shape_, outermost_};
}

inline LooseShape::Map LooseShape::Place::map() const {
  if (!shape_->has(LooseKind::kMap)) shape_->become_map();
  ++shape_->count_;
  return {*shape_, outermost_};
}

}  // namespace decant
