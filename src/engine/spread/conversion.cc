// A conversion writes under types guessed from a sample, as on one machine, and its tasks return
// what they found. Then the types are settled from all of that, and each share that was written
// under other types, or from a wrong start, or not at all, is written again.

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "core/check.h"
#include "engine/spread/driver.h"
#include "engine/spread/share_output.h"
#include "engine/spread/spread.h"
#include "engine/spread/task.h"

namespace decant::cluster {
namespace {

/// About a second's work, and a file of a size that readers like.
constexpr int64_t kLargestShare = int64_t{1} << 30;

const Written* written_under(uint64_t fingerprint, const Share& share) {
  if (!share.answer) return nullptr;
  const std::optional<Written>& written = share.answer->written;
  return written && written->fingerprint == fingerprint ? &*written : nullptr;
}

void write_under_guess(Driver& driver) {
  std::vector<Share*> shares;
  for (Share& share : driver.shares()) {
    if (driver.is_read(share)) shares.push_back(&share);
  }
  const uint64_t guess = fingerprint_of(driver.query());
  const auto bears_out = [guess](const Share* share) {
    return !share->counts() || written_under(guess, *share) != nullptr;
  };
  Rounds rounds(driver.scheduler(), driver.job());
  for (std::span<Share*> rest = shares; !rest.empty();) {
    const std::span<Share*> round = rest.first(std::min(rounds.size(), rest.size()));
    rest = rest.subspan(round.size());
    rounds.run(round);
    if (!std::ranges::all_of(round, bears_out)) return;
  }
}

/// Returns whether some date has a time of day, and so all are stored as timestamps.
bool write_the_rest(Driver& driver, std::vector<DataFile>& files) {
  const uint64_t truth = fingerprint_of(driver.query());
  const auto has_timed_dates = [truth](const Share& share) {
    const Written* const written = written_under(truth, share);
    return written != nullptr && written->has_timed_dates;
  };
  Job job = driver.job();
  do {
    job.has_timed_dates = std::ranges::any_of(driver.shares(), has_timed_dates);
    std::set<const Share*> asked;
    run_until_done(driver.scheduler(), job, driver.shares(), [&](const Share& share) {
      const Written* const written = written_under(truth, share);
      const bool is_done = written != nullptr && written->has_timed_dates >= job.has_timed_dates;
      if (is_done || !driver.is_read(share)) return false;
      if (asked.insert(&share).second) return true;
      refuse_changed(unpacked<Files>(share.task.files).files[0].path);
    });
  } while (job.has_timed_dates != std::ranges::any_of(driver.shares(), has_timed_dates));

  for (const Share& share : driver.shares()) {
    if (driver.is_read(share)) files.append_range(written_under(truth, share)->files);
  }
  return job.has_timed_dates;
}

}  // namespace

Summary convert(const Scheduler& scheduler, const Inputs& inputs, const std::string& output,
                const ReadOptions& read, const WriteOptions& write, const RunOptions& run) {
  return with_own_errors([&] {
    refuse_whole_table_options(read, run);
    const std::unique_ptr<FolderOutput> folder = open_folder(output, inputs, write, run);
    Destination destination = destination_of(*folder, output);
    const std::string scratch = destination.scratch = folder->scratch_path();
    Driver driver(scheduler, inputs,
                  {.keep_offsets = folder->format().is_text(),
                   .demanded = folder->demanded(),
                   .destination = std::move(destination)},
                  kLargestShare, read, run);
    open_scratch(scratch, output);
    const ScratchCloser closer(scratch, run);

    if (driver.guess()) write_under_guess(driver);
    driver.settle();
    std::vector<DataFile> files;
    const bool has_timed_dates = write_the_rest(driver, files);

    const SchemaPtr schema = driver.query().schema();
    folder->adopt(std::move(files));
    const Summary summary = folder->pour(
        schema, has_timed_dates ? with_timed_dates(*schema) : schema, [] { return nullptr; });
    check_stop(run.stop);
    driver.finish();
    folder->commit();
    return summary;
  });
}

}  // namespace decant::cluster
