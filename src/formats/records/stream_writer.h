#pragma once

#include <functional>
#include <memory>

#include "formats/records/decoder.h"
#include "formats/text/text_writer.h"

namespace decant::records {

/// Writes the records that the printers make, and refuses one that is past a reader's limits.
std::unique_ptr<Writer> create_stream(const WriteRequest& request,
                                      std::shared_ptr<const Protocol> protocol,
                                      std::function<PrintRows()> make_printer);

}  // namespace decant::records
