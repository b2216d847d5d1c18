#include <algorithm>
#include <array>

#include "analysis/changes.h"
#include "analysis/schema_input.h"
#include "core/check.h"
#include "core/strings.h"

namespace decant {
namespace {

struct Mode {
  std::string_view name;
  bool is_backward;
  bool is_forward;
  bool is_transitive;

  [[nodiscard]] bool covers(bool backward, bool is_latest) const {
    return (backward ? is_backward : is_forward) && (is_transitive || is_latest);
  }
};

constexpr std::array<Mode, 7> kModes{{
    {"backward", true, false, false},
    {"backward-transitive", true, false, true},
    {"forward", false, true, false},
    {"forward-transitive", false, true, true},
    {"full", true, true, false},
    {"full-transitive", true, true, true},
    {"none", false, false, false},
}};

/// Without a name, all that can fail.
std::span<const Mode> modes_named(const std::string& name) {
  if (name.empty()) return std::span(kModes).first(kModes.size() - 1);
  std::string plain = lower(name);
  std::ranges::replace(plain, '_', '-');
  const auto* const mode = std::ranges::find(kModes, plain, &Mode::name);
  if (mode != kModes.end()) return {mode, 1};
  throw Error(in_quotes(name) + " is no mode",
              "--mode takes backward, forward or full, each also with -transitive, or none");
}

Version read_version(const std::string& path, const ReadOptions& read, const RunOptions& run) {
  return in_file(path == "-" ? "standard input" : path, [&] {
    const SchemaInput input({path}, read, run);
    const AvroSchema schema = input.avro();
    return Version{.name = path, .schema = schema, .has_own_names = input.has_own_names(schema)};
  });
}

Compatibility compare(std::span<const Version> earlier, const Version& newest,
                      std::span<const Mode> modes) {
  Compatibility result;
  for (const Mode& mode : modes) result.verdicts.push_back({.mode = std::string(mode.name)});
  for (const bool is_backward : {true, false}) {
    for (const Version& version : earlier) {
      const auto covers = [&](const Mode& mode) {
        return mode.covers(is_backward, &version == &earlier.back());
      };
      if (std::ranges::none_of(modes, covers)) continue;
      const std::vector<SchemaChange> changes = find_changes(version, newest, is_backward);
      const bool breaks = std::ranges::any_of(changes, &SchemaChange::breaks);
      for (size_t i = 0; i < modes.size(); ++i) {
        if (breaks && covers(modes[i])) result.verdicts[i].holds = false;
      }
      result.changes.append_range(changes);
    }
  }
  return result;
}

}  // namespace

Compatibility check_compatibility(const Inputs& versions, const std::string& mode,
                                  const ReadOptions& read, const RunOptions& run) {
  return with_own_errors([&] {
    const std::span<const Mode> modes = modes_named(mode);
    if (versions.size() < 2) {
      throw Error("there is no earlier schema to compare with",
                  "name the oldest first and the new one last");
    }
    if (std::ranges::count(versions, "-") > 1) throw Error("standard input can be read only once");
    std::vector<Version> all;
    for (const std::string& path : versions) all.push_back(read_version(path, read, run));
    return compare(std::span(all).first(all.size() - 1), all.back(), modes);
  });
}

}  // namespace decant
