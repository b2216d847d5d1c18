#pragma once

#include <arrow/util/compression.h>

#include <memory>

namespace decant {

/// For Arrow's IPC writer: compresses whole buffers with `put_lz4_frame`, and does nothing else.
std::shared_ptr<arrow::util::Codec> make_lz4_codec();

}  // namespace decant
