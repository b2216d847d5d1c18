#include "engine/spread/shares.h"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <utility>

#include "engine/spread/task.h"
#include "formats/table_log.h"
#include "io/store.h"

namespace decant::cluster {
namespace {

std::string absolute_path(const std::string& path) {
  return is_url(path) ? path : std::filesystem::absolute(path).native();
}

/// As far as its name tells. A task that finds otherwise leaves the file to the first portion.
bool seems_divisible(const FoundFile& file, const ReadOptions& read) {
  if (file.table) return true;
  const FileName name(file.path);
  const Format* const format = read.from.empty() ? name.format : &format_named(read.from);
  return !name.codec && (format == nullptr || format->is_divisible());
}

/// Goes through the shares in order, and finds those to run next.
class Review {
 public:
  Review(const std::function<bool(const Share&)>& needs_run, size_t most)
      : needs_run_(needs_run), most_(most) {}

  /// False if later shares are not worth a look yet.
  bool take(Share& share) {
    if (share.task.portion.begin == 0) file_ = {};
    const bool is_passed =
        file_.has_ended || (file_.next && file_.next->offset >= share.task.portion.end);
    share.is_void = is_passed && file_.is_sure;
    if (is_passed || !share.counts() || (!share.answer && !needs_run_(share))) return true;
    const std::optional<Problem> problem = share.answer.and_then(&Answer::problem);
    if (is_right(share)) {
      pass(share);
    } else if (share.failures >= 2 && share.had_true_start && problem) {
      if (!due_.empty()) return false;
      throw Error(*problem);
    } else {
      redo(share);
    }
    return due_.size() < most_;
  }

  [[nodiscard]] const std::vector<Share*>& due() const { return due_; }

 private:
  [[nodiscard]] bool is_right(const Share& share) const {
    if (!share.answer || share.answer->problem) return false;
    const std::optional<Portion::Run>& run = share.run;
    return !file_.next || (run && run->first.offset == file_.next->offset &&
                           run->first.surroundings == file_.next->surroundings);
  }

  void pass(Share& share) {
    if (file_.stamps != nullptr && *file_.stamps != share.task.stamps) {
      refuse_changed(unpacked<Files>(share.task.files).files[0].path);
    }
    file_.stamps = &share.task.stamps;
    if (file_.is_sure) {
      share.task.portion.start = file_.next;
      share.had_true_start = true;
      if (needs_run_(share)) due_.push_back(&share);
    }
    const Seam start = std::exchange(file_.next, std::nullopt).value_or(Seam());
    const std::optional<Portion::Run>& run = share.run;
    if (!run) return;
    Seam& next = file_.next.emplace(run->last);
    next.lines += start.lines;
    next.rows += start.rows;
    next.has_match |= start.has_match;
    file_.has_ended = run->reached_end;
  }

  void redo(Share& share) {
    // The end of an unconfirmed portion is worth a few tries, which save rounds.
    constexpr int kMostGuessedStarts = 2;
    if (!share.answer || file_.is_sure ||
        (file_.next && ++share.guessed_starts <= kMostGuessedStarts)) {
      share.task.portion.start = file_.next;
      share.had_true_start = file_.is_sure;
      due_.push_back(&share);
    }
    file_.is_sure = false;
    file_.next.reset();
  }

  /// What the portions so far say of the current file.
  struct File {
    std::optional<Seam> next;
    bool has_ended = false;
    bool is_sure = true;
    const std::vector<int64_t>* stamps = nullptr;
  };

  const std::function<bool(const Share&)>& needs_run_;
  size_t most_;
  File file_;
  std::vector<Share*> due_;
};

}  // namespace

Share share_of(const Table& table, std::span<const FoundFile> files,
               std::span<const int32_t> places) {
  const FoundFile& first = files[places[0]];
  Files own{.logged_format = first.logged_format, .listed = table.listed(places)};
  std::vector<size_t> logged;
  for (const int32_t place : places) {
    const FoundFile& file = files[place];
    if (file.place_in_table) logged.push_back(*file.place_in_table);
    if (!file.table) own.files.emplace_back(absolute_path(file.path), file.size.value_or(0));
  }
  if (first.table) {
    own.files.emplace_back(absolute_path(first.table->folder()));
    own.excerpt = first.table->excerpt(logged);
  }
  return {.places = {places.begin(), places.end()},
          .is_logged = first.table != nullptr,
          .task = {.files = packed(own)}};
}

std::vector<Share> cut_shares(const Table& table, std::span<const FoundFile> files,
                              std::span<const int32_t> places, int64_t size,
                              const ReadOptions& read) {
  constexpr int64_t kMostFiles = 1024;
  const auto weight = [&](int32_t place) {
    return std::max(files[place].size.value_or(0), size / kMostFiles + 1);
  };
  std::vector<Share> shares;
  while (!places.empty()) {
    const FoundFile& first = files[places[0]];
    int64_t bytes = weight(places[0]);
    size_t count = 1;
    for (; count < places.size() && files[places[count]].table == first.table; ++count) {
      const int64_t more = weight(places[count]);
      if (more > size || bytes + more / 2 >= size) break;
      bytes += more;
    }
    const Share share = share_of(table, files, places.first(count));
    places = places.subspan(count);

    const int64_t portions =
        count == 1 && seems_divisible(first, read) ? (bytes - 1) / size + 1 : 1;
    const auto offset = [&](int64_t i) {
      return static_cast<int64_t>(__int128_t{bytes} * i / portions);
    };
    for (int64_t i = 0; i < portions; ++i) {
      shares.push_back(share);
      shares.back().task.portion = {.begin = offset(i),
                                    .end = i + 1 < portions ? offset(i + 1) : INT64_MAX,
                                    .file_size = bytes};
    }
  }
  return shares;
}

Rounds::Rounds(const Scheduler& scheduler, const Job& job)
    : scheduler_(scheduler), job_(job), size_(4 * static_cast<size_t>(scheduler.slots)) {}

void Rounds::run(std::span<Share* const> shares) {
  Messages tasks;
  for (const Share* share : shares) tasks.push_back(packed(share->task));
  const Messages answers = scheduler_.run(packed(job_), tasks);
  if (answers.size() != tasks.size()) throw Error("the scheduler did not answer each task once");
  std::shared_ptr<const std::string> last;
  size_t longest = 1;
  bool has_failed = false;
  for (const auto& [share, bytes] : std::views::zip(shares, answers)) {
    Answer& answer = share->answer.emplace(unpacked<Answer>(bytes));
    longest = std::max(longest, bytes.size());
    if (answer.problem) {
      has_failed = true;
      ++share->failures;
      share->findings = nullptr;
    } else if (std::string findings = std::exchange(answer.findings, {}); !findings.empty()) {
      if (!last || *last != findings) last = std::make_shared<std::string>(std::move(findings));
      share->findings = last;
    }
    if (answer.run) share->run = answer.run;
    if (share->task.stamps.empty()) share->task.stamps = std::move(answer.stamps);
  }
  constexpr size_t kMostBytes = size_t{128} << 20;
  if (!has_failed) size_ = std::max(size_, std::min(8 * size_, kMostBytes / longest));
}

void run_until_done(const Scheduler& scheduler, const Job& job, std::span<Share> shares,
                    const std::function<bool(const Share&)>& needs_run) {
  for (Share& share : shares) share.failures = 0;
  for (Rounds rounds(scheduler, job);;) {
    Review review(needs_run, rounds.size());
    for (Share& share : shares) {
      if (!review.take(share)) break;
    }
    if (review.due().empty()) return;
    rounds.run(review.due());
  }
}

}  // namespace decant::cluster
