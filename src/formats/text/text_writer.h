#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/buffer.h"
#include "formats/writer.h"

namespace decant {

/// How a text format lays out its file.
struct TextLayout {
  /// Appends the rows of a batch. Safe for several threads.
  std::function<void(const arrow::RecordBatch&, Bytes&)> print;
  std::string header;
  std::string separator;  ///< Between batches.
  std::string trailer;
};

/// Each chunk is compressed as a member of its own, so compression uses every thread too.
std::unique_ptr<Writer> make_text_writer(const WriteRequest& request, TextLayout layout);

std::vector<Codec> text_codecs();

}  // namespace decant
