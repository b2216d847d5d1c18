#pragma once

// The column-wise steps that a resolution is made of. An error's row counts from 1 in the array
// that the step was given.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "values/declared.h"

namespace decant {

/// An empty one leaves the array as it is.
using Step = std::function<ArrayPtr(const ArrayPtr&)>;

Step then(Step first, Step second);

/// Where one field of a record comes from.
struct FieldStep {
  [[nodiscard]] bool is_untouched(int place) const { return source == place && !step && !if_null; }

  int source = -1;
  Step step;
  ArrayPtr fallback;               ///< One value, where there is no source.
  std::optional<Problem> if_null;  ///< Where the source may hold nulls and the field may not.
};

/// The field for `length` records. `values` is the source's array, if there is one, and `parent`
/// the structs whose nulls hide some of them.
ArrayPtr apply_field(const FieldStep& field, const ArrayPtr& values, int64_t length,
                     const arrow::Array* parent = nullptr);

Step struct_step(TypePtr type, std::vector<FieldStep> fields);
/// For maps too, whose items are their entries.
Step list_step(TypePtr type, FieldStep items);

/// From a union. Each of `members` gives `type`.
Step from_union_step(TypePtr type, std::vector<Step> members);
/// Puts values into one member of the union `type`.
Step to_union_step(TypePtr type, int member);

/// From strings, or a dictionary of them.
Step enum_step(const Declared& to);

}  // namespace decant
