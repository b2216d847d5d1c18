#include "decant/pack.h"

#include <fmt/format.h>

#include "cli/command.h"
#include "core/strings.h"

namespace decant::cli {
namespace {

void run(Arguments& arguments) {
  if (arguments.paths.size() != 2) throw Error("pack takes a folder, and then the file to write");
  const std::string& output = arguments.paths[1];
  if (output == "-" && arguments.json)
    throw Error("--json needs standard output, and so do the files");
  report_files(arguments, "packed",
               pack(arguments.paths[0], output, arguments.pack, arguments.run));
}

}  // namespace

void report_files(const Arguments& arguments, std::string_view verb, const PackSummary& summary) {
  const std::string& output = arguments.paths.back();
  arguments.show(
      {.json = fmt::format("{{\"files\": {}, \"bytes\": {}}}\n", summary.files, summary.bytes),
       .remark = fmt::format("{} {} ({}) into {}", verb, counted(summary.files, "file"),
                             size_text(summary.bytes),
                             output == "-" ? "standard output" : printable(output))});
}

const Command kPack{
    .name = "pack",
    .summary = "Gather a folder's files into one SequenceFile",
    .details =
        R"(Each file becomes a record, with its path from the folder as the key and its bytes as the value, in the order of the
paths. A file may have up to 256 MB. Times, permissions and empty folders are not kept.

Examples:
  decant pack photos/ photos.seq --compression none
  decant pack logs/ s3://bucket/logs.seq --compression snappy --verify
  decant cat logs.seq --select key)",
    .takes = kPacking | kReport,
    .run = run,
};

}  // namespace decant::cli
