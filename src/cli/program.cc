#include <malloc.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "cli/manual.h"
#include "cli/parse.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/check.h"

namespace decant::cli {
namespace {

volatile std::sig_atomic_t answer = kDone;

void tune_process() {
  // A second allocator would keep its own reserve of freed memory, which costs up to 100 MB.
  ::setenv("ARROW_DEFAULT_MEMORY_POOL", "system", /*replace=*/0);
  // Buffers are freed and taken again for each batch. Left to itself, malloc would hand them back
  // to the system in between, and take a page fault for each 4 kB each time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
}

bool is_pipe(const std::string& path) {
  std::error_code unknown;
  return path == "-" || std::filesystem::is_fifo(path, unknown);
}

void show(const Arguments& arguments, const Report& report) {
  answer = report.is_yes ? kDone : kNo;
  const std::string& result = arguments.json ? report.json : report.text;
  if (!result.empty()) (report.is_styled && !arguments.json ? print_styled : print)(result);
  if (!report.remark.empty() && !arguments.json && !arguments.quiet) remark(report.remark);
}

int run(int argc, char** argv) {
  try {
    Arguments arguments;
    const Command* const command = parse(argc, argv, arguments);
    if (command == nullptr) return kDone;
    // Whoever has had enough of the rejects still wants the table.
    if (is_pipe(arguments.read.rejects)) fail_on_closed_pipe();
    if (!arguments.quiet) {
      arguments.run.on_notice = [](const std::string& text) { remark("note: " + text); };
      // Rows on the terminal would be mixed up with the bar.
      if (command != &kCat && command != &kHead) arguments.run.on_progress = show_progress;
    }
    if (arguments.explain) arguments.run.on_explain = show_scan_counts;
    arguments.show = [&](const Report& report) { show(arguments, report); };
    arguments.is_styled = output_takes_styles();
    command->run(arguments);
    return answer;
  } catch (const std::exception&) {
    remark("error: " + current_error().problem().describe());
    return kFailed;
  }
}

}  // namespace

std::span<const Command* const> commands() {
  static constexpr std::array kCommands{&kConvert, &kCat,      &kHead,    &kCount,       &kSchema,
                                        &kInspect, &kValidate, &kDiff,    &kCompat,      &kAdvise,
                                        &kPack,    &kUnpack,   &kFormats, &kCompletions, &kManual};
  return kCommands;
}

void run_program(int argc, char** argv) {
  clear_up_if_asked(argc, argv);
  tune_process();
  handle_signals(answer);
  // Nothing is buffered, and unloading Arrow's hundred libraries would take as long as a small job.
  std::_Exit(run(argc, argv));
}

}  // namespace decant::cli
