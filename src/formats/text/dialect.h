#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace decant {

struct Dialect {
  char delimiter = ',';
  bool quotes = true;
  bool runs = false;    ///< Delimiters in a row count as one, as between aligned columns.
  bool spaced = false;  ///< Spaces may stand before a field's opening quote.
};

struct SplitField {
  std::string text;
  bool quoted = false;
};

struct SplitRecord {
  size_t begin = 0;
  size_t end = 0;                     ///< After its line end.
  std::vector<SplitField> fields;     ///< At most one more than a table may have.
  bool has_stray_quote = false;       ///< One inside an unquoted field.
  bool has_text_after_quote = false;  ///< Which leaves the field without a meaning.

  [[nodiscard]] bool is_blank() const;
  /// How many fields have more than spaces.
  [[nodiscard]] size_t filled() const;
};

/// The record at `begin`, or nothing if `text` ends before its line does. This plain splitter looks
/// at samples; index.h is its fast twin for the data.
std::optional<SplitRecord> split_record(std::string_view text, size_t begin,
                                        const Dialect& dialect);

}  // namespace decant
