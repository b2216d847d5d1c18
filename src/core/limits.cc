#include "core/limits.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "decant/error.h"

namespace decant {

void refuse_expansion(std::string_view what, size_t stored) {
  throw Error(fmt::format("{} would expand from {} to over 256 MB, and over 256 times its size",
                          what, size_text(static_cast<int64_t>(stored))),
              "unless the file is damaged, have its writer make smaller pieces");
}

}  // namespace decant
