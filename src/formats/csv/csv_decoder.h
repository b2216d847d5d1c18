#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "formats/csv/rows.h"
#include "formats/text/text_file.h"

namespace decant {

/// How to read one file's records.
struct CsvPlan {
  RowRules rows;
  TextRules rules;
  std::vector<std::string> nulls;
  std::vector<std::pair<std::string, int>> keys;  ///< Each field's name, and its occurrence.
};

std::unique_ptr<RecordDecoder> make_csv_decoder(const CsvPlan& plan, PartContext& context);

}  // namespace decant
