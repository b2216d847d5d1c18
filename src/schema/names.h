#pragma once

#include <arrow/type_fwd.h>

namespace decant {

/// Throws unless the name of every field and time zone is UTF-8, as every format needs it to be.
void require_text_names(const arrow::Schema& schema);

}  // namespace decant
