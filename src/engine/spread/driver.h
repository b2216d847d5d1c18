#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/query/query.h"
#include "engine/spread/shares.h"
#include "engine/spread/spread.h"

namespace decant::cluster {

/// Throws for the options that need every row in one place, or one file that all tasks write.
void refuse_whole_table_options(const ReadOptions& read, const RunOptions& run);

/// Lists the input, cuts it into shares, and plans the table from what tasks find in them. It
/// reads no more than a sample itself. The references outlive it.
class Driver {
 public:
  /// `job` says what the table is for. No share is to be larger than `largest_share`.
  Driver(Scheduler scheduler, const Inputs& inputs, Job job, int64_t largest_share,
         const ReadOptions& read, const RunOptions& run);

  /// Plans by a sample. False if no plan can be made so.
  bool guess();
  /// Plans by all the input. Shares that an earlier round has gone through are not read again.
  void settle();

  // These are of the last plan.
  Query& query() { return *query_; }
  /// For a round under that plan.
  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] bool is_read(const Share& share) const;

  [[nodiscard]] const Scheduler& scheduler() const { return scheduler_; }
  [[nodiscard]] const FoundFile& first_file() const { return files_[0]; }
  std::span<Share> shares() { return shares_; }
  /// Gives the notices.
  void finish();

 private:
  void plan(Sharing::Step step);
  [[nodiscard]] Job job_for(Sharing::Step step, Findings known = {}) const;
  [[nodiscard]] int64_t share_size(std::span<const int32_t> places) const;
  void tell(Table& table, std::span<const int32_t> places);
  void sample(Table& table);
  void survey(Table& table, std::span<Share> shares);
  Findings widest_limits(std::span<Share> shares);

  Scheduler scheduler_;
  Job job_;
  int64_t largest_share_;
  const ReadOptions& read_;
  const RunOptions& run_;
  std::vector<FoundFile> files_;
  std::vector<Share> shares_;
  size_t shared_files_ = 0;
  Sharing sharing_;
  std::unique_ptr<Query> query_;
};

}  // namespace decant::cluster
