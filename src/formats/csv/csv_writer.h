#pragma once

#include <memory>

#include "formats/writer.h"

namespace decant {

std::unique_ptr<Writer> create_csv(const WriteRequest& request, char usual_delimiter);

}  // namespace decant
