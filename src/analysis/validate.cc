#include <arrow/record_batch.h>

#include <algorithm>
#include <set>

#include "analysis/hints.h"
#include "core/check.h"
#include "core/strings.h"
#include "decant/inspect.h"
#include "engine/input/logged_files.h"
#include "engine/query/pass.h"
#include "formats/file_layout.h"
#include "formats/table_choice.h"
#include "formats/table_log.h"
#include "io/wrapping.h"

namespace decant {
namespace {

constexpr const char* kInTable = ", in table ";

/// Whether the fault is not the file's. Such messages say what decant does not do, what the system
/// cannot, or which option is wrong or wanted.
bool leaves_open(const Problem& problem) {
  const std::string reason = problem.reason.substr(0, problem.reason.find(kInTable));
  return reason.contains("decant") || reason.starts_with("cannot ") || reason.starts_with("--") ||
         reason == "out of memory" || problem.hint.starts_with("say which");
}

int64_t decode_rows(Query& query, const RunOptions& run) {
  int64_t rows = 0;
  do {
    rows = 0;
    Pass<int64_t> pass(query, std::nullopt, run,
                       [](const BatchPtr& batch) { return batch->num_rows(); });
    while (const std::optional<int64_t> more = pass.next()) rows += *more;
  } while (query.revise_types());
  return rows;
}

int64_t decode_all(const FoundFile& file, const Input& input, const ReadOptions& read,
                   const RunOptions& run) {
  Query query({file.path}, read, run, {.can_restart = true}, &input);
  return decode_rows(query, run);
}

/// Goes on after a table that cannot be checked, since damage to another would say more.
int64_t decode_tables(const FoundFile& file, const Input& input, ReadOptions read,
                      const RunOptions& run) {
  const FileLayout layout =
      in_file(input.name, [&] { return input.format->describe(input.source, read); });
  int64_t rows = 0;
  std::optional<Problem> unchecked;
  for (const TableReport& table : layout.tables) {
    read.table = table.name;
    try {
      rows += decode_all(file, input, read, run);
    } catch (const std::exception&) {
      Problem problem = current_error().problem();
      problem.reason += kInTable + in_quotes(table.name);
      if (!leaves_open(problem)) throw Error(std::move(problem));
      if (!unchecked) unchecked = std::move(problem);
    }
  }
  if (unchecked) throw Error(std::move(*unchecked));
  return rows;
}

/// The rows of the table that the options choose, or else of all the file's tables.
int64_t decode_file(const FoundFile& file, const Input& input, const ReadOptions& read,
                    const RunOptions& run) {
  try {
    return decode_all(file, input, read, run);
  } catch (const Error& error) {
    if (!lacks_table_choice(error.problem()) || input.format->describe == nullptr) throw;
  }
  return decode_tables(file, input, read, run);
}

std::string checksums_of(const Input& input, const Wrapping& wrapping) {
  std::vector<std::string> parts;
  if (wrapping.has_checksum) parts.push_back(std::string(wrapping.name) + " stream");
  if (input.format->checksummed != nullptr) {
    const std::string_view own = input.format->checksummed(input.source);
    if (!own.empty()) parts.emplace_back(own);
  }
  return join(parts, " and ");
}

void check_file(const FoundFile& file, ReadOptions read, const RunOptions& run,
                Validity& validity) {
  read.version.reset();  // It is meant for another input.
  const Input input = open_input(file.path, read);
  validity.format = input.format->name;
  const Wrapping wrapping = wrapping_of(*input.stored, input.name);
  const int64_t rows = decode_file(file, input, read, run);
  validity.checksums = checksums_of(input, wrapping);
  validity.rows = rows;
}

/// A table that has a log counts as one file: its history, and the rows of one version.
void check_table(const FoundFile& folder, const ReadOptions& read, const RunOptions& run,
                 Validity& validity) {
  validity.format = folder.logged_format->name;
  const std::vector<FoundFile> files = with_logged_files({folder}, read);
  std::ignore = files[0].table->describe();
  Query query({folder.path}, read, run, {.files = &files});
  const int64_t rows = decode_rows(query, run);
  std::set<std::string_view> kinds;
  for (const FoundFile& file : files) {
    if (!file.place_in_table) continue;
    kinds.insert(format_named("parquet").checksummed(open_logged_file(file)));
  }
  if (!kinds.empty()) validity.checksums = kinds.size() == 1 ? *kinds.begin() : "some pages";
  validity.rows = rows;
}

Validity validate_file(const FoundFile& file, const ReadOptions& read, const RunOptions& run) {
  Validity validity{.file = file.path};
  try {
    file.logged_format != nullptr ? check_table(file, read, run, validity)
                                  : check_file(file, read, run, validity);
  } catch (const std::exception&) {
    check_stop(run.stop);  // That is no fault of the file's.
    Problem& problem = validity.problem.emplace(current_error().problem());
    drop_rejects_hint(problem);
    validity.verdict = leaves_open(problem) ? Verdict::kUnchecked : Verdict::kInvalid;
    if (file.logged_format != nullptr && !problem.file.empty() && problem.file != file.path) {
      problem.reason += ", in " + problem.file;
    }
  }
  return validity;
}

}  // namespace

Verdict validate(const Inputs& inputs, const std::function<void(const Validity&)>& report,
                 const ReadOptions& read, const RunOptions& run) {
  return with_own_errors([&] {
    if (!read.select.empty() || !read.where.empty() || read.limit || !read.rejects.empty()) {
      throw Error("validate reads every row and column",
                  "leave out --select, --where, --limit and --rejects");
    }
    // A fault in the options is none of any file's.
    const ColumnChoice choice(read);
    if (!read.from.empty()) format_named(read.from);
    Verdict worst = Verdict::kWhole;
    const std::vector<FoundFile> files = find_files(inputs);
    require_suitable_options(files, read);
    for (const FoundFile& file : files) {
      const Validity validity = validate_file(file, read, run);
      worst = std::max(worst, validity.verdict);
      report(validity);
    }
    return worst;
  });
}

}  // namespace decant
