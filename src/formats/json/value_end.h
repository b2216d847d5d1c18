#pragma once

#include "formats/text/long_record.h"

namespace decant {

/// That of the first value, by its brackets and quotes alone.
RecordEnd json_value_end();

}  // namespace decant
