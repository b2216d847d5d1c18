#include "decant/advise.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/advice/command.h"
#include "analysis/advice/cost.h"
#include "analysis/advice/entrants.h"
#include "analysis/advice/layout.h"
#include "analysis/advice/stopwatch.h"
#include "analysis/advice/trial.h"
#include "analysis/advice/verdict.h"
#include "core/check.h"
#include "core/strings.h"

namespace decant {
namespace advice {
namespace {

void require_valid(const AdviseOptions& options) {
  if (!options.workload.empty())
    require_known("--workload", {&options.workload, 1}, all_workloads());
  require_known("--engine", options.engines, all_engines());
  require_known("--needs", options.needs, all_abilities());
  if (options.storage_speed < 1) throw Error("--storage-speed must be at least 1");
  if (options.sample_rows.value_or(1) < 1) throw Error("--sample-rows must be at least 1");
  if (options.full && options.sample_rows)
    throw Error("--full takes every row, so it takes no --sample-rows");
}

void require_one_left(std::span<const Candidate> candidates) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const Candidate& candidate : candidates) {
    if (candidate.ruled_out.empty()) return;
    by_reason[candidate.ruled_out].push_back(candidate.name);
  }
  std::vector<std::string> lines;
  for (const auto& [reason, names] : by_reason)
    lines.push_back(fmt::format("{} ({})", join(names, ", "), reason));
  throw Error("every candidate is ruled out: " + join(lines, "; "),
              "ask for less, or try --formats all");
}

/// A format gains from a thread only if it has chunks to give it, so few rows get one thread.
int fair_threads(const Sample& sample, const RunOptions& run) {
  constexpr int64_t kRowsForThread = int64_t{512} << 10;
  return static_cast<int>(
      std::clamp<int64_t>(sample.rows.count() / kRowsForThread, 1, Budget(run).threads));
}

std::vector<std::string> caveats_of(const Advice& advice, const Sample& sample, int64_t rows_kept) {
  std::vector<std::string> caveats{
      fmt::format("Times are decant's, on {} of this machine. Sizes hold for any engine, and so do "
                  "bytes read if it skips as decant does.",
                  counted(advice.threads, "core")),
      fmt::format("The ranking adds the time that the bytes would take at {}/s for each core "
                  "(--storage-speed). A tie goes to the smallest.",
                  size_text(advice.storage_speed))};
  if (!sample.is_whole()) {
    caveats.push_back(
        fmt::format("A value outside the sample may still {}be refused; --full measures every row.",
                    sample.has_seen_all ? "" : "change a type or "));
  }
  constexpr int64_t kFewBytes = 1'000'000;
  if (sample.rows.bytes() < kFewBytes) {
    caveats.emplace_back(sample.is_whole()
                             ? "In a table this small, headers and footers decide. Measure a "
                               "larger one if yours will grow."
                             : "A sample this small can misjudge a size by tens of percent.");
  }
  if (advice.is_own_where && rows_kept == 0) {
    caveats.push_back(
        fmt::format("The filter keeps no row of the {}.", sample.is_whole() ? "table" : "sample"));
  }
  return caveats;
}

Advice measure(const Inputs& inputs, const AdviseOptions& options, const ReadOptions& read,
               const RunOptions& run) {
  const Stopwatch watch;
  require_valid(options);
  const Tariff tariff(options);
  Advice advice{.inputs = inputs,
                .storage_speed = options.storage_speed,
                .retention_days = tariff.retention_days(),
                .is_own_select = !read.select.empty(),
                .is_own_where = !read.where.empty(),
                .candidates = list_candidates(options),
                .all_abilities = all_abilities(),
                .all_engines = all_engines()};

  constexpr double kSampled = 0.1;
  constexpr double kTried = 0.95;
  RunOptions sampling = run;
  if (run.on_progress) {
    sampling.on_progress = [&](int64_t rows, std::optional<double> done) {
      run.on_progress(rows, done.transform([](double share) { return share * kSampled; }));
    };
  }
  const Sample sample = take_sample(inputs, options, read, sampling);
  const Probe probe(sample.rows, read);
  advice.input_bytes = sample.input_bytes;
  advice.rows = sample.all_rows;
  advice.are_rows_estimated = sample.are_rows_estimated;
  advice.columns = sample.rows.schema->num_fields();
  advice.sample_rows = sample.rows.count();
  advice.sample_runs = sample.is_whole() ? 1 : std::ssize(sample.rows.batches);
  advice.threads = fair_threads(sample, run);
  advice.select = probe.select;
  advice.where = probe.where;

  // The user's query fails here, if it does, and is then no candidate's fault.
  const Specimen source(
      sample.rows.schema, [&] { return sample.rows.pass(); },
      {.to = "arrow-stream", .compression = "none"}, advice.threads);
  const int64_t rows_kept = source.read(probe.filter()).rows;

  for (Candidate& candidate : advice.candidates) screen(candidate, *sample.rows.schema, options);
  require_one_left(advice.candidates);
  run_trials(sample, probe, advice.threads, advice.candidates, [&](double done) {
    check_stop(run.stop);
    if (run.on_progress) run.on_progress(advice.sample_rows, kSampled + (kTried - kSampled) * done);
  });
  require_one_left(advice.candidates);
  for (Candidate& candidate : advice.candidates) {
    if (!candidate.is_measured) continue;
    candidate.cost = tariff.cost_of(candidate.bytes, advice.rows);
    candidate.command = convert_command(inputs, read, candidate);
  }

  const bool has_query = advice.is_own_select || advice.is_own_where;
  const std::string usual(has_query ? "analytics" : kAllRound);
  advice.recommendation =
      choose(options.workload.empty() ? usual : lower(options.workload), advice);
  if (options.workload.empty()) {
    for (const std::string& workload : all_workloads())
      advice.by_workload.push_back(choose(workload, advice));
  }
  if (const std::string words = advise_layout(sample, source, probe, advice); !words.empty()) {
    advice.layout_command =
        convert_command(inputs, read, advice.candidates[advice.recommendation.winner], words);
  }
  advice.caveats = caveats_of(advice, sample, rows_kept);
  advice.seconds = watch.seconds();
  return advice;
}

}  // namespace
}  // namespace advice

Advice advise(const Inputs& inputs, const AdviseOptions& options, const ReadOptions& read,
              const RunOptions& run) {
  return with_own_errors([&] { return advice::measure(inputs, options, read, run); });
}

}  // namespace decant
