#pragma once

#include <memory>

#include "formats/reader.h"

namespace decant {

/// `usual` is the delimiter that the format's name suggests; a space stands for any.
std::unique_ptr<Reader> open_csv(const ReadRequest& request, char usual);

}  // namespace decant
