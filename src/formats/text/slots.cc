#include "formats/text/slots.h"

#include <arrow/type.h>

#include <algorithm>

#include "core/limits.h"
#include "values/types.h"

namespace decant {
namespace {

int64_t widest_item(const arrow::FieldVector& fields) {
  int64_t widest = 1;
  for (const auto& field : fields) {
    const arrow::DataType& type = *field->type();
    widest = std::max(widest, type.id() == arrow::Type::STRUCT ? widest_item(type.fields())
                                                               : count_arrays(type.fields()));
  }
  return widest;
}

}  // namespace

int64_t items_at_once(const arrow::Schema& schema) {
  return kSlotsAtOnce / widest_item(schema.fields()) + 1;
}

std::optional<Problem> sparseness_problem(int64_t slots, int64_t bytes) {
  constexpr size_t kSlotSize = 8;
  if (static_cast<size_t>(slots) * kSlotSize <= most_expanded(bytes)) return std::nullopt;
  return Problem{.reason =
                     "with a null for each field that its items lack, the record would expand to "
                     "over 256 MB, and over 256 times its size",
                 .hint = "--select leaves fields out"};
}

}  // namespace decant
