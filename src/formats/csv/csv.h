#pragma once

#include "formats/format.h"

namespace decant {

Format csv_format();
Format tsv_format();
Format txt_format();

}  // namespace decant
