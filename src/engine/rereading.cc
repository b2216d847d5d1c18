#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/check.h"
#include "engine/input/input.h"
#include "engine/input/listing.h"
#include "engine/scan.h"
#include "io/store.h"

namespace decant {

void require_rereadable(const Inputs& inputs) {
  if (inputs.empty()) throw Error("there is no input");
  for (const std::string& input : inputs) {
    struct stat status{};
    if (input != "-" && ::stat(input.c_str(), &status) != 0) {
      if (is_url(input) || has_wildcards(input)) continue;
      fail_system("cannot open", input);
    }
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) continue;
    throw Error(Problem{.reason = "a pipe or a device can be read only once",
                        .hint = "convert it to a file first",
                        .file = shown_name(input)});
  }
}

std::optional<std::string> stamp_of(const Inputs& inputs, const ReadOptions& read) {
  if (std::ranges::any_of(inputs, [](const std::string& input) { return is_url(input); })) {
    return std::nullopt;
  }
  std::string stamp;
  const auto add = [&](const std::string& path) {
    struct stat status{};
    ::stat(path.c_str(), &status);
    stamp += fmt::format("{}:{}:{}:{}.{}\n", path, status.st_ino, status.st_size,
                         status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  };
  for (const FoundFile& file : with_own_errors([&] { return find_files(inputs); })) {
    if (file.logged_format != nullptr) return std::nullopt;
    add(file.path);
  }
  for (const std::string& path : {read.schema, read.layout, read.catalog}) add(path);
  return stamp;
}

}  // namespace decant
