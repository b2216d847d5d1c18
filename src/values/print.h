#pragma once

// Values as text, a column at a time. These take the types that text formats hold: see
// `holds_as_text` in schema/carry.h.

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/buffer.h"
#include "values/types.h"

namespace decant {

/// The text of each value of a column, end to end, with a Buffer's slack after it.
class Printed {
 public:
  Printed() {
    offsets_.push(0);
    text_.room(0);
  }

  [[nodiscard]] size_t size() const { return offsets_.size() - 1; }
  std::string_view operator[](size_t i) const {
    return {text_.data() + offsets_[i], text_.data() + offsets_[i + 1]};
  }
  Bytes& text() { return text_; }
  [[nodiscard]] const Bytes& text() const { return text_; }

  /// Ends a value, after its text was added.
  void end_value() { offsets_.push(text_.size()); }
  void add(std::string_view value) {
    text_.append_text(value);
    end_value();
  }

 private:
  Bytes text_;
  Buffer<size_t> offsets_;
};

enum class Style : uint8_t {
  kPlain,  ///< Strings as they are, nested values as JSON, and nothing for null.
  kJson,
};

Printed print_values(const ArrayPtr& array, Style style);

/// `print_values` as an array of strings, with the nulls of `array`.
ArrayPtr print_strings(const ArrayPtr& array, Style style);

/// Writes rows: each column's value after that column's prefix, and `suffix` after the last.
class RowJoiner {
 public:
  RowJoiner(std::span<const std::string> prefixes, std::string_view suffix);
  void append_row(std::span<const Printed> columns, size_t row, Bytes& out) const;

 private:
  Printed glue_;
};

/// A joiner for objects with these fields. `after` follows each closing brace.
RowJoiner json_object_joiner(const arrow::FieldVector& fields, std::string_view after);

void append_json_string(std::string_view text, Bytes& out);
std::string json_string(std::string_view text);

}  // namespace decant
