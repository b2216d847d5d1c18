#pragma once

// Values as text, a column at a time. These take the types that text formats hold: see
// `holds_as_text` in schema/carry.h.

#include <arrow/type_fwd.h>

#include <string>
#include <string_view>
#include <vector>

#include "values/printer.h"
#include "values/types.h"

namespace decant {

enum class Style : uint8_t {
  kPlain,  ///< Strings as they are, nested values as JSON, and nothing for null.
  kJson,
};

/// `prefix` comes before each value, and before each null.
PrinterPtr make_text_printer(const TypePtr& type, Style style, const std::string& prefix = {});

/// Printers for the members of objects with these fields; the first begins with `opening`.
std::vector<PrinterPtr> make_member_printers(const arrow::FieldVector& fields,
                                             const std::string& opening);

/// The text of each value of a column.
class Printed {
 public:
  Printed(const ArrayPtr& array, Style style);
  std::string_view operator[](size_t i) const { return pieces_[i]; }
  [[nodiscard]] size_t bytes() const { return pieces_.bytes; }

 private:
  PrinterPtr printer_;
  Pieces pieces_;
};

inline Printed print_values(const ArrayPtr& array, Style style) { return {array, style}; }

/// `print_values` as an array of strings, with the nulls of `array`.
ArrayPtr print_strings(const ArrayPtr& array, Style style);

std::string json_string(std::string_view text);

}  // namespace decant
