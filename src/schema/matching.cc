#include "schema/matching.h"

#include <numeric>
#include <unordered_map>

#include "core/strings.h"

namespace decant {

std::vector<int> match_fields(std::span<const Declared> from, std::span<const Declared> to) {
  std::vector<int> sources(to.size(), -1);
  std::vector<bool> is_taken(from.size());
  std::unordered_map<std::string_view, std::vector<int>> places;
  const auto take = [&](const std::string& name, int& source) {
    std::vector<int>& candidates = places[name];
    while (!candidates.empty() && is_taken[candidates.back()]) candidates.pop_back();
    if (source >= 0 || candidates.empty()) return;
    source = candidates.back();
    is_taken[source] = true;
  };
  for (int i = static_cast<int>(from.size()) - 1; i >= 0; --i) {
    places[from[i].name()].push_back(i);
    for (const std::string& name : from[i].aliases) places[name].push_back(i);
  }
  for (size_t i = 0; i < to.size(); ++i) take(to[i].name(), sources[i]);
  for (size_t i = 0; i < to.size(); ++i) {
    for (const std::string& alias : to[i].aliases) take(alias, sources[i]);
  }
  return sources;
}

std::vector<int> unmatched(size_t count, std::span<const int> sources) {
  std::vector<int> places(count);
  std::ranges::iota(places, 0);
  for (const int source : sources) {
    if (source >= 0) places[source] = -1;
  }
  std::erase(places, -1);
  return places;
}

Problem not_in_schema(const std::string& column) {
  return {.reason = "the schema has no such column",
          .hint = std::string(kUnknownColumnHint) + "; a file without a header needs --no-header",
          .column = column};
}

Problem no_match_problem(std::span<const std::string> columns) {
  return {
      .reason = "none of its columns is in the schema: it has " + listed(columns),
      .hint = R"("aliases" give a field other names; a file without a header needs --no-header)"};
}

}  // namespace decant
