#pragma once

#include <arrow/ipc/feather.h>

#include <memory>

#include "io/source.h"

namespace decant {

/// Arrow's reader for Feather V1, which trusts the file's metadata. So that is checked first.
std::shared_ptr<arrow::ipc::feather::Reader> open_feather_v1(const std::shared_ptr<Source>& source);

}  // namespace decant
