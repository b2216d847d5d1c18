#pragma once

#include "formats/format.h"

namespace decant {

Format jsonl_format();
Format json_format();

}  // namespace decant
