#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "values/evidence.h"
#include "values/json_text.h"
#include "values/member_index.h"
#include "values/types.h"

namespace decant {

/// Evidence for nested data: what was seen at one place in every record. A delimited file is an
/// object whose members are all strings.
struct Shape {
  enum Kind : uint8_t { kString = 1, kLiteral = 2, kObject = 4, kArray = 8, kMixed = 15 };

  /// An object with more different keys than this is a map.
  static constexpr int kMostMembers = 1000;
  /// Values nested deeper than this stay JSON; a list or a map counts as two levels. Parquet and
  /// Feather readers refuse schemas that are much deeper.
  static constexpr int kDeepest = 60;

  uint8_t kinds = 0;
  bool is_map = false;
  uint8_t facts = 0;  ///< Bits that a format gives a meaning. Merging keeps all that are set.
  int most_members = kMostMembers;
  Evidence evidence;
  MemberIndex keys;
  std::vector<Shape> children;  ///< One for each key; or one, for a list's or a map's values.

  [[nodiscard]] bool is_mixed() const { return kinds == kMixed; }
  [[nodiscard]] bool is_struct() const { return kinds == kObject && !is_map && !children.empty(); }

  /// Returns whether the kind was new.
  bool add_kind(uint8_t kind);
  /// The child for this occurrence of `key`, added if it is new.
  Shape& member(std::string_view key, int occurrence);
  Shape& element();

  /// Adds the JSON value at `position` and returns its end. A failure may leave a part of it added.
  /// `added` counts the keys that were new, for `check_size` to be called now and then.
  int32_t survey(JsonText& text, int32_t position, const TextRules& string_rules, int64_t& added);

  /// At all levels together.
  [[nodiscard]] int64_t count_fields() const;
  /// Throws if there are too many fields to keep, though some may yet turn out to be a map's keys.
  void check_size() const;

  /// Returns whether `other` told anything new.
  bool merge(const Shape& other);

  /// The names of a struct's fields.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] TypePtr type(bool keep_offsets, int depth = 0) const;

 private:
  struct Walk;

  int32_t survey_value(const Walk& walk, int32_t position, int depth);
  int32_t survey_object(const Walk& walk, int32_t position, int depth);
  void become_map();
};

}  // namespace decant
