#pragma once

// A table whose files are read on several machines. Each opens a Table of its own files, and is
// told what the others hold, so that all make the plan that one machine would.

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/input/members.h"
#include "engine/input/path_columns.h"
#include "formats/portion.h"
#include "formats/text/typing.h"

namespace decant {

/// What some files say of a table's columns. Those of a table's shares are adopted in their order.
struct Findings {
  std::vector<MemberKind> kinds;
  std::map<std::string, Typing::Gathered> typings;  ///< By family.
  Names far_times;
};

/// What the listing of all the files says, for some of them.
struct Listed {
  bool is_one_file = false;
  bool is_one_logged_table = false;
  std::vector<PathColumns::Column> path_columns;
};

class Table;

struct Sharing {
  enum class Step : uint8_t {
    kSample,        ///< Gathers evidence from the start of the text, and makes no plan.
    kSurvey,        ///< The same, from all of it.
    kGuess,         ///< Plans by what is known, and checks each value. It may survey instead.
    kFindFarTimes,  ///< Plans, and looks for times that nanoseconds do not reach.
    kSettled,       ///< What is known is the whole truth.
  };

  Step step = Step::kSettled;
  const Findings* known = nullptr;
  const Listed* listed = nullptr;  ///< Null if the table has all the files.
  Portion* portion = nullptr;      ///< Of its only file, unless that is read whole.
  /// If set, the table reads no file. This has it adopt what those at these places say.
  std::function<void(Table&, std::span<const int32_t>)> survey;
};

}  // namespace decant
