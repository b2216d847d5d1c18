#pragma once

#include <memory>
#include <string>

#include "io/source.h"

namespace decant {

/// `source` turned into UTF-8 from `encoding` or, with none named, from the UTF-16 that a byte
/// order mark announces. Anything else is passed on as it is, for the reader to validate.
std::shared_ptr<Source> as_utf8(std::shared_ptr<Source> source, std::string encoding,
                                const std::string& name);

}  // namespace decant
