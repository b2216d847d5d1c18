#include "engine/spread/driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "core/check.h"
#include "engine/input/logged_files.h"
#include "engine/spread/task.h"

namespace decant::cluster {
namespace {

using Step = Sharing::Step;

void require_files(std::span<const FoundFile> files) {
  for (const FoundFile& file : files) {
    if (file.size) continue;
    // This gives the usual error for one that is missing.
    if (file.path != "-" && !find_entry(file.path)) open_source(file.path, /*single_pass=*/true);
    throw Error(Problem{.reason = "this is a pipe or a device, which other machines cannot read",
                        .file = shown_name(file.path)});
  }
}

Findings findings_of(const Share& share) {
  return share.findings ? unpacked<Findings>(*share.findings) : Findings();
}

bool is_surveyed(const Share& share) { return share.counts() && !share.is_logged; }

}  // namespace

void refuse_whole_table_options(const ReadOptions& read, const RunOptions& run) {
  const Transforms& steps = read.transforms;
  const std::array<std::pair<std::string_view, bool>, 8> given{{
      {"--sort-by", !steps.sort_by.empty()},
      {"--distinct", steps.distinct},
      {"--distinct-on", !steps.distinct_on.empty()},
      {"--group-by", !steps.group_by.empty()},
      {"--agg", !steps.aggregates.empty()},
      {"--limit", read.limit.has_value()},
      {"--rejects", !read.rejects.empty()},
      {"--explain", run.on_explain != nullptr},
  }};
  for (const auto& [option, is_given] : given) {
    if (!is_given) continue;
    throw Error(fmt::format("{} needs the whole table on one machine", option),
                "use it without Spark, or use Spark's own means on a DataFrame");
  }
}

Driver::Driver(Scheduler scheduler, const Inputs& inputs, Job job, int64_t largest_share,
               const ReadOptions& read, const RunOptions& run)
    : scheduler_(std::move(scheduler)),
      job_(std::move(job)),
      largest_share_(largest_share),
      read_(read),
      run_(run),
      files_(with_logged_files(find_files(inputs), read)),
      sharing_{.survey = std::bind_front(&Driver::tell, this)} {
  require_files(files_);
  if (scheduler_.share_size.value_or(1) < 1) throw Error("share_size must be at least 1");
  scheduler_.slots = std::max(scheduler_.slots, 1);
  job_.directory = std::filesystem::current_path();
  if (scheduler_.run) return;
  scheduler_.run = [&read, &run](const std::string& round, const Messages& tasks) {
    Messages answers;
    for (const std::string& task : tasks) answers.push_back(run_task(round, task, read, {}, run));
    return answers;
  };
}

bool Driver::guess() {
  try {
    plan(Step::kGuess);
    return true;
  } catch (const Error&) {
    // If the error is real, `settle` meets it too.
    check_stop(run_.stop);
    return false;
  }
}

void Driver::settle() {
  plan(Step::kSettled);
  if (!query_->table().mixes_time_units()) return;
  std::set<const Share*> asked;
  run_until_done(scheduler_, job_for(Step::kFindFarTimes, job_.known), shares_,
                 [&](const Share& share) { return is_read(share) && asked.insert(&share).second; });
  plan(Step::kSettled);
}

void Driver::plan(Step step) {
  query_.reset();
  job_.step = step;
  query_ = std::make_unique<Query>(Inputs(), read_, run_, purpose_of(job_, files_, sharing_));
  job_.known = query_->table().findings();
}

Job Driver::job_for(Step step, Findings known) const {
  return {.step = step,
          .known = std::move(known),
          .directory = job_.directory,
          .keep_offsets = job_.keep_offsets,
          .demanded = job_.demanded};
}

bool Driver::is_read(const Share& share) const {
  return share.counts() && std::ranges::any_of(share.places, [this](int32_t place) {
           return query_->table().may_have_rows(place);
         });
}

/// As large as may be, since each task has a fixed cost, and such that all slots end together.
int64_t Driver::share_size(std::span<const int32_t> places) const {
  constexpr int64_t kSmallestShare = int64_t{8} << 20;
  constexpr int64_t kCostOfOpening = int64_t{64} << 10;
  int64_t total = 0;
  for (const int32_t place : places)
    total += std::max(files_[place].size.value_or(0), kCostOfOpening);
  const int64_t tasks = (total / (largest_share_ * scheduler_.slots) + 1) * scheduler_.slots;
  return scheduler_.share_size.value_or(std::max(total / tasks + 1, kSmallestShare));
}

void Driver::tell(Table& table, std::span<const int32_t> places) {
  const auto cut = [&] { return cut_shares(table, files_, places, share_size(places), read_); };
  if (shares_.empty()) {
    shares_ = cut();
    shared_files_ = places.size();
  }
  // Otherwise the table looks for a column in files whose rows it does not want.
  const bool are_own = places.size() == shared_files_;
  if (job_.step == Step::kGuess) {
    if (!are_own) throw Error("the sample lacks a column");
    return sample(table);
  }
  if (are_own) return survey(table, shares_);
  std::vector<Share> all = cut();
  survey(table, all);
}

/// Only the input's start will do: columns keep the order in which they first appear.
void Driver::sample(Table& table) {
  constexpr size_t kMostFiles = 8;
  for (const Share& share : shares_) {
    if (share.is_logged) {
      for (const int32_t place : share.places) table.adopt_logged(place);
      continue;
    }
    const auto first = std::span(share.places).first(std::min(share.places.size(), kMostFiles));
    Task task = share_of(table, files_, first).task;
    task.portion = share.task.portion;
    const Job job = job_for(Step::kSample);
    return table.adopt(OpenShare(job, std::move(task), read_, run_).open().table().findings());
  }
}

void Driver::survey(Table& table, std::span<Share> shares) {
  run_until_done(scheduler_, job_for(Step::kSurvey), shares,
                 [](const Share& share) { return is_surveyed(share) && !share.findings; });
  table.adopt(widest_limits(shares));
  for (const Share& share : shares) {
    if (is_surveyed(share)) table.adopt(findings_of(share));
    if (!share.is_logged) continue;
    for (const int32_t place : share.places) table.adopt_logged(place);
    if (share.findings) table.adopt({.far_times = findings_of(share).far_times});
  }
}

/// Records with too many keys are maps, and any file's first record may raise that limit for all.
/// Shares that have gone by a lower one are surveyed again.
Findings Driver::widest_limits(std::span<Share> shares) {
  Findings limits;
  std::vector<std::tuple<Share*, std::string, int>> maps;
  for (Share& share : shares | std::views::filter(is_surveyed)) {
    for (const auto& [family, own] : findings_of(share).typings) {
      int& most = limits.typings[family].most_columns;
      most = std::max(most, own.most_columns);
      if (own.shape.is_map) maps.emplace_back(&share, family, own.most_columns);
    }
  }
  for (const auto& [share, family, most] : maps) {
    if (most < limits.typings[family].most_columns) share->findings = nullptr;
  }
  run_until_done(scheduler_, job_for(Step::kSurvey, limits), shares,
                 [](const Share& share) { return is_surveyed(share) && !share.findings; });
  return limits;
}

void Driver::finish() {
  for (const Share& share : shares_) {
    if (share.counts() && share.answer) query_->table().adopt(share.answer->remarks);
  }
  query_->finish();
}

}  // namespace decant::cluster
