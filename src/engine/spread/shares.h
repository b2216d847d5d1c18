#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/input/table.h"
#include "engine/spread/messages.h"
#include "engine/spread/spread.h"

namespace decant::cluster {

/// What one task reads: some whole files, or a portion of one.
struct Share {
  /// Whether the share has rows of its own. Others have taken those of a void one.
  [[nodiscard]] bool counts() const { return !is_void && !(answer && answer->is_idle); }

  std::vector<int32_t> places;
  bool is_logged = false;
  Task task;

  std::optional<Answer> answer;  ///< The last.
  // From the last answer that had any. Most shares find what their neighbour does, and share it.
  std::shared_ptr<const std::string> findings;
  std::optional<Portion::Run> run;

  bool is_void = false;
  bool had_true_start = false;
  int failures = 0;
  int guessed_starts = 0;
};

/// For whole files that follow each other, and lie in one logged table or in none.
Share share_of(const Table& table, std::span<const FoundFile> files,
               std::span<const int32_t> places);

/// Shares of about `size` bytes, in the order of their rows.
std::vector<Share> cut_shares(const Table& table, std::span<const FoundFile> files,
                              std::span<const int32_t> places, int64_t size,
                              const ReadOptions& read);

/// Gives shares their answers, in rounds. These grow from small, so that a wrong guess or bad data
/// wastes little, up to as many answers as a scheduler can be expected to hold.
class Rounds {
 public:
  /// The references outlive it.
  Rounds(const Scheduler& scheduler, const Job& job);

  /// How many shares the next round takes at most.
  [[nodiscard]] size_t size() const { return size_; }
  void run(std::span<Share* const> shares);

 private:
  const Scheduler& scheduler_;
  const Job& job_;
  size_t size_;
};

/// Runs the job for the shares that need it, and again for those that failed or started in the
/// wrong place, until each portion of text starts where the one before it ends. An error is thrown
/// once it has come twice, since the first time may have been a machine's fault.
void run_until_done(const Scheduler& scheduler, const Job& job, std::span<Share> shares,
                    const std::function<bool(const Share&)>& needs_run);

}  // namespace decant::cluster
