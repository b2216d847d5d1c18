#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "decant/advise.h"
#include "decant/decant.h"
#include "decant/inspect.h"
#include "decant/pack.h"

#pragma GCC visibility push(default)
namespace decant::cli {

/// What a command found, in each form that it has.
struct Report {
  std::string text;
  std::string json;
  std::string html;
  std::string remark;      ///< One line that is no part of the result, such as a summary.
  bool is_styled = false;  ///< The text has escapes for bold and faint, and none from the data.
  bool is_yes = true;      ///< The last report's is the command's answer.
};

/// A command line, or the keywords of a call from Python, parsed.
struct Arguments {
  Inputs paths;
  std::string output;
  ReadOptions read;
  WriteOptions write;
  RunOptions run;
  DiffOptions diff;
  AdviseOptions advise;
  PackOptions pack;
  UnpackOptions unpack;
  std::string report;
  int64_t head_rows = 10;
  std::string language;
  std::string mode;
  bool scan = false;
  bool json = false;
  bool quiet = false;
  bool explain = false;

  std::function<void(const Report&)> show;
  bool is_styled = false;  ///< Text may be bold or faint.
};

/// The sets of options that a command can take.
enum Takes : uint16_t {
  kInputs = 1,
  kWriting = 2,
  kOutputPath = 4,
  kRowCount = 8,
  kReport = 16,
  kLanguage = 32,
  kMode = 64,
  kTransforms = 128,
  kScan = 256,
  kMatching = 512,
  kAdvice = 1024,
  kPacking = 2048,
  kUnpacking = 4096,
  kBatches = 8192,  ///< Arrow data in memory, in place of inputs.
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view details;
  uint16_t takes;
  void (*run)(Arguments&);
};

extern const Command kConvert;
extern const Command kCat;
extern const Command kHead;
extern const Command kCount;
extern const Command kSchema;
extern const Command kInspect;
extern const Command kValidate;
extern const Command kDiff;
extern const Command kCompat;
extern const Command kAdvise;
extern const Command kPack;
extern const Command kUnpack;
extern const Command kFormats;

std::span<const Command* const> commands();

/// The program, from its arguments to its exit.
[[noreturn]] void run_program(int argc, char** argv);

/// The first rows of the inputs, as text and as HTML.
Report preview(Arguments arguments);

/// What `convert` did. `output` is its path.
Report summary_report(const Summary& summary, const std::string& output, double seconds);

/// Says what `pack` or `unpack` did. The last path is its output.
void report_files(const Arguments& arguments, std::string_view verb, const PackSummary& summary);

}  // namespace decant::cli
#pragma GCC visibility pop
