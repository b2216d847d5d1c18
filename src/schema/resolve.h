#pragma once

// Plans how values under one schema become values under another. docs/evolution.md has the rules.

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "schema/matching.h"
#include "schema/promotion.h"
#include "schema/steps.h"
#include "values/rules.h"

namespace decant {

/// A field that is not from an Avro schema takes any value that its type holds exactly. The steps
/// point at their resolver and at both schemas.
class Resolver {
 public:
  /// With `is_reading`, Avro's rules hold: unknown fields are dropped, and kinds must resolve.
  Resolver(bool is_reading, TextRules rules) : is_reading_(is_reading), rules_(std::move(rules)) {}

  /// `from` is null where the input lacks the field.
  FieldStep plan_field(const Declared* from, const Declared& to, const std::string& path);
  /// For a field that only the input has. Throws, unless reading.
  void drop(const std::string& path);
  /// Where both sides have one schema, so that a record inside itself needs no look.
  void keep_repeats() { keeps_repeats_ = true; }
  /// Those inside JSON text are known only once the steps have run.
  [[nodiscard]] Names dropped() const;

 private:
  [[nodiscard]] bool resolves(Promotion how, const Declared& to) const;
  Step plan(const Declared& from, const Declared& to, const std::string& path);
  Step plan_plain(const Declared& from, const Declared& to, const std::string& path);
  Step plan_nested(const Declared& from, const Declared& to, const std::string& path);
  Step plan_from_union(const Declared& from, const Declared& to, const std::string& path);
  Step plan_to_union(const Declared& from, const Declared& to, const std::string& path);
  Step plan_repeat(const Declared& from, const Declared& to, const std::string& path);
  Step plan_leaf(const Declared& from, const Declared& to, const std::string& path);
  Step plan_misfit(const Declared& from, const Declared& to, const std::string& path);
  Step plan_to_map(const Declared& from, const Declared& to, const std::string& path);
  Step parse_step(const Declared& from, const Declared& to, const std::string& path);
  /// The best branch of the union `to`, and the step into it. A union's member goes by its name
  /// first.
  std::optional<std::pair<Step, int>> choose_branch(const Declared& from, const Declared& to,
                                                    const std::string& path, bool is_member);

  bool is_reading_;
  bool keeps_repeats_ = false;
  TextRules rules_;
  std::vector<std::string> dropped_;
  std::deque<Declared> plain_;
  std::map<std::pair<const Declared*, const Declared*>, Step> repeats_;
  mutable std::mutex mutex_;
  Names dropped_keys_;
};

}  // namespace decant
