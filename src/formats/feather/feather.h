#pragma once

#include "formats/format.h"

namespace decant {

Format feather_format();
Format arrow_stream_format();

/// Reads an Arrow IPC file, an IPC stream or Feather V1, whichever it is.
std::unique_ptr<Reader> open_feather(const ReadRequest& request);
std::unique_ptr<Writer> create_feather(const WriteRequest& request, bool as_stream);

}  // namespace decant
