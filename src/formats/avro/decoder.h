#pragma once

#include <string_view>
#include <vector>

#include "formats/allowance.h"
#include "formats/avro/column.h"

namespace decant::avro {

/// Turns rows into columns, by a plan that is made once. Serves one thread.
class Decoder {
 public:
  /// `fields` has the Arrow field of each member, or null to skip it. The rows come from `stored`
  /// bytes of the file.
  Decoder(const std::vector<AvroType::Field>& members, const arrow::FieldVector& fields,
          size_t most_rows, int64_t stored);

  /// Decodes rows from the front of `bytes`, which need a Buffer's slack, until there are none of
  /// `rows` left or the batch is full. Both are then what remains.
  void add(std::string_view& bytes, int64_t& rows);
  [[nodiscard]] bool is_empty() const { return rows_ == 0; }
  [[nodiscard]] bool is_full() const;

  /// The rows so far, as a struct array.
  DataPtr finish();

 private:
  Allowance allowance_;
  Column row_;
  size_t most_rows_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace decant::avro
