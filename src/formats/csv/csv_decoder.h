#pragma once

#include <memory>

#include "formats/csv/rows.h"
#include "formats/text/text_file.h"

namespace decant {

/// How to read one file's records.
struct CsvPlan {
  RowRules rows;
  CellPlan cells;
};

constexpr const char* kOpenQuoteHint = "if a quote never closes, --no-quotes reads quotes as text";

/// That of the first record that is not blank. A quote may open after any of `delimiters`.
RecordEnd csv_record_end(std::string delimiters, const Dialect& dialect);

std::unique_ptr<RecordDecoder> make_csv_decoder(const CsvPlan& plan, PartContext& context);

}  // namespace decant
