#pragma once

#include <memory>

#include "formats/text/text_file.h"

namespace decant {

/// How one file's records are laid out.
struct JsonPlan {
  TextRules rules;
  bool in_array = false;  ///< With commas between them and a bracket after the last.
  bool by_lines = false;  ///< One to a line, so that a bad one can be set aside.
  bool declares_whole_records = false;
};

/// `is_first` says that the part starts where the records do, so there may be none.
std::unique_ptr<RecordDecoder> make_json_records(const JsonPlan& plan, PartContext& context,
                                                 bool is_first);

}  // namespace decant
