#include <algorithm>
#include <array>
#include <functional>

#include "analysis/changes.h"
#include "analysis/choices.h"
#include "analysis/schema_input.h"
#include "analysis/wire_changes.h"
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

/// From the place of an earlier version, and a direction.
using FindChanges = std::function<std::vector<SchemaChange>(size_t, bool is_backward)>;

Compatibility compare(size_t earlier, const FindChanges& find, std::span<const Mode> modes) {
  Compatibility result;
  for (const Mode& mode : modes) result.verdicts.push_back({.mode = std::string(mode.name)});
  for (const bool is_backward : {true, false}) {
    for (size_t version = 0; version < earlier; ++version) {
      const auto covers = [&](const Mode& mode) {
        return mode.covers(is_backward, version + 1 == earlier);
      };
      if (std::ranges::none_of(modes, covers)) continue;
      const std::vector<SchemaChange> changes = find(version, is_backward);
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

std::vector<std::string> all_modes() {
  std::vector<std::string> names;
  for (const Mode& mode : kModes) names.emplace_back(mode.name);
  return names;
}

Compatibility check_compatibility(const Inputs& versions, const std::string& mode,
                                  const ReadOptions& read, const RunOptions& run) {
  return with_own_errors([&] {
    const std::span<const Mode> modes = modes_named(mode);
    if (versions.size() < 2) {
      throw Error("there is no earlier schema to compare with",
                  "name the oldest first and the new one last");
    }
    if (std::ranges::count(versions, "-") > 1) throw Error("standard input can be read only once");
    const size_t earlier = versions.size() - 1;
    if (const std::vector<WireSchema> numbered = read_wire_schemas(versions, read);
        !numbered.empty()) {
      const auto by_number = [&](size_t version, bool is_backward) {
        return find_wire_changes(std::span(numbered).subspan(version), is_backward);
      };
      return compare(earlier, by_number, modes);
    }
    std::vector<Version> all;
    for (const std::string& path : versions) all.push_back(read_version(path, read, run));
    const auto by_name = [&](size_t version, bool is_backward) {
      return find_changes(all[version], all.back(), is_backward);
    };
    return compare(earlier, by_name, modes);
  });
}

}  // namespace decant
