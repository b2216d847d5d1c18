#pragma once

#include "formats/format.h"

namespace decant {

Format lines_format();

}  // namespace decant
