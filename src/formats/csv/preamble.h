#pragma once

// What other programs put around the header of delimited text. The writer quotes what would pass
// for it.

#include <cstddef>
#include <optional>
#include <string_view>

#include "formats/text/dialect.h"

namespace decant {

/// Excel's `sep=;` line, PowerShell's `#TYPE` line, and byte order marks beyond the first.
struct Preamble {
  size_t size = 0;
  std::optional<char> delimiter;
};

Preamble preamble_of(std::string_view text, bool has_header);

/// What the text is, if it starts as a document that people save under the name of a table.
std::optional<std::string_view> other_document(std::string_view text);

/// Whether a file must not start with this text.
bool passes_for_preamble(std::string_view text);

/// As in the rule that database clients, PowerShell and Markdown print below a header.
bool is_dashes(std::string_view text);
bool is_rule(const SplitRecord& record, const SplitRecord& header);

}  // namespace decant
