#pragma once

#include "formats/text/long_record.h"

namespace decant::xml {

/// That of the element that starts the text, by its tags alone.
RecordEnd element_end();

/// That of the first tag beyond the usual block, or else of the file.
RecordEnd next_tag_end();

}  // namespace decant::xml
