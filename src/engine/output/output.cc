#include "engine/output/output.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include "engine/output/companion.h"
#include "engine/output/delta_output.h"
#include "engine/output/encoding.h"
#include "engine/output/folder_output.h"
#include "io/folder_target.h"
#include "io/store.h"
#include "io/terminal_text.h"

namespace decant {
namespace {

constexpr std::string_view kOutput = "the output";

class FileOutput final : public Output {
 public:
  FileOutput(const std::string& path, const WriteOptions& options, const RunOptions& run)
      : run_(run),
        kind_(path, options),
        target_(path, run.overwrite, options.append),
        companion_(kind_, target_, run.overwrite),
        demanded_(kind_.demanded(target_)) {
    const bool is_text = kind_.format.is_text() || kind_.format.traits.is_readable;
    if ((!is_text || kind_.compression.codec != Codec::kNone) && leads_to_terminal(path)) {
      throw Error(target_.name() + " is a terminal, and this output is binary",
                  "send it to a file or a pipe");
    }
    if (options.verify && !target_.can_restart()) {
      throw Error("--verify needs a file to read back, not a pipe or a device");
    }
  }

  [[nodiscard]] const Format& format() const override { return kind_.format; }
  [[nodiscard]] bool can_restart() const override { return target_.can_restart(); }
  [[nodiscard]] SchemaPtr demanded() const override { return demanded_; }
  [[nodiscard]] PartSize part_size() const override { return kind_.chunk_size(Budget(run_)); }

  Summary pour(const SchemaPtr& schema, const SchemaPtr& storable,
               OrderedWork::NextPart parts) override {
    target_.restart();
    schema_ = schema;
    digest_ = {};
    Encoding encoding(kind_, schema, *storable, target_);
    companion_.plan(encoding.companion());
    const int64_t rows = encoding.pour(std::move(parts), part_size(), Budget(run_), digest_);
    // A full disk shows now, before the rejects or a companion are committed.
    target_.rest();
    return {
        .rows = rows, .columns = schema->num_fields(), .bytes_written = target_.size(), .files = 1};
  }

  void verify() override {
    if (!kind_.options.verify) return;
    decant::verify({.name = target_.name(),
                    .source = target_.read_back(),
                    .format = kind_.format,
                    .schema = schema_,
                    .options = kind_.options,
                    .earlier = target_.earlier(),
                    .companion = companion_.text()},
                   digest_, run_);
  }

  void commit() override { companion_.commit(); }

 private:
  const RunOptions& run_;
  FileKind kind_;
  Target target_;
  FileCompanion companion_;
  SchemaPtr demanded_;
  SchemaPtr schema_;
  Digest digest_;
};

/// Whether the glob matches `path` or a folder around it.
bool matches(const std::string& glob, const std::string& path) {
  const size_t fixed = glob.rfind('/', glob.find_first_of("*?[")) + 1;
  const std::string folder = resolved_path(glob.substr(0, fixed));
  if (path == folder || !lies_in(path, folder)) return false;
  std::string pattern;
  for (const std::string_view step : path_steps(std::string_view(glob).substr(fixed))) {
    pattern += pattern.empty() || pattern.ends_with("**") ? "" : "/";
    pattern += step;
  }
  const std::string inner = path.substr(path.find_first_not_of('/', folder.size()));
  const int flags = FNM_LEADING_DIR | (pattern.contains("**") ? 0 : FNM_PATHNAME | FNM_PERIOD);
  return ::fnmatch(pattern.c_str(), inner.c_str(), flags) == 0;
}

bool names_folder(const std::string& path, const WriteOptions& options) {
  if (options.in_place || options.max_file_size || !options.partition_by.empty()) return true;
  if (path == "-") return false;
  const std::optional<Entry> entry = find_entry(path);
  return path.ends_with('/') || (entry && entry->is_folder);
}

}  // namespace

void refuse_among_inputs(std::string_view what, const std::string& name, const std::string& file,
                         const Inputs& inputs) {
  const std::string place = resolved_path(file);
  for (const std::string& input : inputs) {
    if (input == "-" || is_url(input) != is_url(place)) continue;
    const std::string folder = resolved_path(input);
    const bool is_inside = place != folder && lies_in(place, folder);
    if (!is_inside && !(has_wildcards(input) && matches(input, place) && !find_entry(input)))
      continue;
    throw Error(Problem{
        .reason =
            fmt::format("{} {} {}", what, is_inside ? "lies in the input" : "is matched by", input),
        .hint = what == kOutput ? "write it elsewhere; --in-place compacts a folder"
                                : "write it elsewhere",
        .file = name});
  }
}

std::unique_ptr<Output> Output::open(const std::string& path, const Inputs& inputs,
                                     const WriteOptions& options, const RunOptions& run) {
  if (names_delta_table(path, options)) {
    refuse_among_inputs(kOutput, path, path, inputs);
    return open_delta_output(path, inputs, options, run);
  }
  if (!names_folder(path, options)) {
    if (path != "-") refuse_among_inputs(kOutput, path, path, inputs);
    return std::make_unique<FileOutput>(path, options, run);
  }
  if (path == "-") throw Error("a folder cannot be written to standard output");
  std::unique_ptr<FolderOutput> folder = std::make_unique<FolderOutput>(path, inputs, options, run);
  if (!options.in_place) refuse_among_inputs(kOutput, path, folder->sample_path(), inputs);
  return folder;
}

}  // namespace decant
