#include <arrow/type.h>

#include <algorithm>

#include "analysis/hints.h"
#include "analysis/pairing.h"
#include "core/check.h"
#include "engine/input/listing.h"

namespace decant {
namespace {

void check_options(const Inputs& a, const Inputs& b, const DiffOptions& options,
                   const ReadOptions& read) {
  if (std::ranges::contains(a, "-") && std::ranges::contains(b, "-")) {
    throw Error("standard input can be read only once");
  }
  if (options.unordered && !options.key.empty()) {
    throw Error("--key matches rows in any order already", "leave out --unordered");
  }
  if (options.show < 0) throw Error("--show cannot be below 0");
  if (!read.rejects.empty()) throw Error("--rejects does not apply to diff");
}

/// Nothing if a side's types have changed, so that it must be tried again.
std::optional<Comparison> try_comparing(const Both<DiffSide*>& sides, const DiffOptions& options,
                                        const RunOptions& run) {
  const auto for_either = [&](auto test) { return std::ranges::contains(for_both(test), true); };
  Comparer comparer(sides, options);
  if (for_either([&](int i) { return sides[i]->read_as_text(comparer.wanted_as_text(i)); })) {
    return std::nullopt;
  }
  const bool is_in_order = !options.unordered && options.key.empty();
  (is_in_order ? pair_in_order : pair_by_sorting)(sides, comparer, run);
  if (for_either([&](int i) { return sides[i]->revise_types(); })) return std::nullopt;

  Comparison& result = comparer.result();
  for (const int side : {0, 1}) {
    // JSON names its columns only in its rows.
    if (sides[side]->is_text() && result.rows[side] == 0 && sides[side]->names().empty()) {
      result.own_columns[1 - side].clear();
    }
  }
  return std::move(result);
}

/// `--version` may be meant for the other side alone.
ReadOptions options_for(const Inputs& side, const Inputs& other, ReadOptions read) {
  const auto has_log = [](const Inputs& inputs) {
    return std::ranges::any_of(find_files(inputs), &FoundFile::logged_format);
  };
  if (read.version && !has_log(side) && has_log(other)) read.version.reset();
  return read;
}

Comparison compare(const Inputs& a, const Inputs& b, const DiffOptions& options,
                   const ReadOptions& read, const RunOptions& run) {
  // The two sides are read at once, so only one tells its progress.
  const RunOptions first{.threads = run.threads, .memory = run.memory, .stop = run.stop};
  RunOptions second = first;
  second.on_progress = run.on_progress;
  // A sample may lack the key, and sorting is too dear to be done on a guess.
  const bool may_guess = !options.unordered && options.key.empty();
  DiffSide left(a, options_for(a, b, read), first, may_guess);
  DiffSide right(b, options_for(b, a, read), second, may_guess);
  for (;;) {
    if (auto result = try_comparing({&left, &right}, options, first)) return std::move(*result);
  }
}

}  // namespace

Comparison diff(const Inputs& a, const Inputs& b, const DiffOptions& options,
                const ReadOptions& read, const RunOptions& run) {
  check_options(a, b, options, read);
  try {
    return compare(a, b, options, read, run);
  } catch (const std::exception&) {
    Problem problem = current_error().problem();
    drop_rejects_hint(problem);
    throw Error(std::move(problem));
  }
}

}  // namespace decant
