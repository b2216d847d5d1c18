#pragma once

// A header, or sparse nested names, can make far more fields than memory or any output can take.

#include <cstdint>
#include <string>

#include "decant/error.h"

namespace decant {

/// At all levels together.
constexpr int64_t kMostTextFields = 100'000;

inline Problem too_many_fields() {
  return {.reason = "the table has over 100,000 columns and nested fields"};
}

inline Problem too_many_names(const std::string& column) {
  return {.reason = "attributes and children have too many different names",
          .hint = "--row reads other elements, and --schema with --select reads some columns",
          .column = column};
}

}  // namespace decant
