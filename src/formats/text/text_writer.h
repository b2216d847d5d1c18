#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/buffer.h"
#include "formats/writer.h"
#include "values/printer.h"

namespace decant {

/// Appends the rows of a batch, whose columns may be coded. Serves one thread.
using PrintRows = std::move_only_function<void(const arrow::RecordBatch&, Bytes&)>;

/// Each row as its columns' pieces, and then `suffix`.
PrintRows joined_rows(std::vector<PrinterPtr> columns, std::string_view suffix);

/// How a text format lays out its file.
struct TextLayout {
  std::function<PrintRows()> make_printer;
  std::string header;
  std::string separator;  ///< Each row is printed with this at its start; the first then loses it.
  std::string trailer;
};

/// Each chunk is compressed as a member of its own, so compression uses every thread too.
std::unique_ptr<Writer> make_text_writer(const WriteRequest& request, TextLayout layout);

std::vector<Codec> text_codecs();

}  // namespace decant
