#include "engine/small_job.h"

#include <sys/stat.h>

#include <algorithm>
#include <string>

namespace decant {

RunOptions for_small_job(RunOptions run) {
  run.threads = 1;
  if (run.memory <= 0) run.memory = kBoundlessMemory;
  return run;
}

bool are_small(const Inputs& inputs) {
  int64_t bytes = 0;
  return std::ranges::all_of(inputs, [&](const std::string& input) {
    struct stat status{};
    return input != "-" && ::stat(input.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
           (bytes += status.st_size) <= kSmallJobBytes;
  });
}

}  // namespace decant
