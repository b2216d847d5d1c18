#include "formats/pickle/values.h"

#include <arrow/array/data.h>

#include <cmath>

#include "decant/error.h"
#include "formats/allowance.h"
#include "formats/pickle/graph.h"
#include "formats/pickle/instances.h"
#include "formats/pickle/ndarray.h"
#include "formats/pickle/walk.h"
#include "values/loose_column.h"

namespace decant::pickle {
namespace {

/// Rows may have more keys than other records, if each has a good share of them. Otherwise a small
/// file could make thousands of columns of nulls.
int most_columns(Objects rows, const Dtype* dtype) {
  if (dtype != nullptr) return static_cast<int>(dtype->members.size());
  constexpr int64_t kSamples = 1000;
  constexpr int64_t kSparsest = 10;
  int64_t keys = 0;
  for (int64_t i = 0; i < kSamples && rows.count > 0; ++i) {
    const Object row = unwrapped(rows[i * rows.count / kSamples]);
    if (row.is(Kind::kDict)) keys += std::ssize(row.keys());
  }
  return static_cast<int>(std::min<int64_t>(kSparsest * keys / kSamples, 100'000));
}

bool is_nan(Object object) { return object.is(Kind::kFloat) && std::isnan(object.real()); }

/// Among floats and None, NaN is a value of its own.
bool has_none_beside_floats(Objects objects) {
  bool has_none = false;
  for (int64_t i = 0; i < objects.count; ++i) {
    if (!objects[i].is_none() && !objects[i].is(Kind::kFloat)) return false;
    has_none |= objects[i].is_none();
  }
  return has_none;
}

}  // namespace

template <class MakePlace>
void Values::walk(int64_t first, int64_t count, MakePlace place_of) const {
  Walker<decltype(place_of(0))> walker;
  int64_t i = 0;
  try {
    for (; i < count; ++i) {
      const Object object = objects_[first + i];
      if (reading_.nan == Nan::kMissing && is_nan(object)) {
        place_of(i).null();
      } else if (reading_.dtype) {
        walker.walk_item(*reading_.dtype, object, place_of(i));
      } else if (const auto items = reading_.are_positional ? items_of(object) : std::nullopt) {
        walker.walk_positional(*items, place_of(i));
      } else {
        walker.walk(object, place_of(i));
      }
    }
  } catch (Error& error) {
    error.problem().row = i + 1;
    if (!reading_.are_rows) error.problem().column.clear();  // It is a key inside the value.
    throw;
  }
}

Values::Values(Objects objects, Reading reading)
    : objects_(objects), reading_(std::move(reading)), shape_(std::make_shared<LooseShape>()) {
  if (reading_.nan == Nan::kMissing && has_none_beside_floats(objects)) reading_.nan = Nan::kKept;
  if (reading_.are_rows) shape_->allow_members(most_columns(objects, reading_.dtype.get()));
  walk(0, objects.count, [&](int64_t /*row*/) { return shape_->place(); });
  type_ = shape_->type({.integers_as_floats = true});
}

DataPtr Values::read(const Range& range, const TypePtr& type) const {
  if (range.count > INT32_MAX) throw Error("an array has more than 2 billion objects");
  if (Allowance::is_kept()) {
    for (int64_t i = 0; i < range.count; ++i)
      Allowance::spend(weight_of(objects_[range.first + i]));
  }
  LooseColumn column(*shape_, type);
  walk(range.first, range.count,
       [&](int64_t row) { return column.place(static_cast<int32_t>(row)); });
  return column.finish(static_cast<int32_t>(range.count));
}

Column Values::column() const {
  return {type_, objects_.count, [*this](Range& range) { return read(range, type_); }};
}

ArrayPtr to_array(Object list_or_array, Nan nan) {
  const Object list = is_ndarray(list_or_array) ? Ndarray(list_or_array).data : list_or_array;
  return to_array(objects_in(list.items()), nan);
}

ArrayPtr to_array(Objects objects, Nan nan) {
  return Values(objects, {.nan = nan}).column().whole();
}

}  // namespace decant::pickle
