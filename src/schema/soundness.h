#pragma once

#include <arrow/type_fwd.h>

namespace decant {

/// Throws unless the name of every field and time zone is UTF-8, as every format needs it to be,
/// and every decimal has a usual scale. Arrow checks neither.
void require_sound_schema(const arrow::Schema& schema);

}  // namespace decant
