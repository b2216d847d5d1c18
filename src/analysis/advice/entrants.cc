#include "analysis/advice/entrants.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/strings.h"
#include "engine/output/encoding.h"

namespace decant::advice {
namespace {

struct Ability {
  std::string_view name;
  std::string_view lack;
  bool (*holds)(const Format&, Codec);
};

constexpr std::array kAbilities{
    Ability{.name = "append",
            .lack = "rows cannot be added to a file",
            .holds = [](const Format& format, Codec) { return format.traits.appends; }},
    Ability{.name = "schema-evolution",
            .lack = "it has no rule for matching changed columns",
            .holds = [](const Format& format, Codec) { return format.traits.evolves; }},
    Ability{.name = "splittable",
            .lack = "several readers cannot share a file",
            .holds =
                [](const Format& format, Codec codec) {
                  return format.traits.splits &&
                         (!format.is_wrapped() || codec == Codec::kNone || codec == Codec::kBzip2);
                }},
    Ability{
        .name = "human-readable",
        .lack = "it is not plain text",
        .holds = [](const Format& format,
                    Codec codec) { return format.traits.is_readable && codec == Codec::kNone; }},
};

Candidate candidate_of(const Format& format, const std::string& compression) {
  const FileKind kind({}, {.to = std::string(format.name), .compression = compression});
  const auto [codec, level] = kind.compression;
  Candidate candidate{.name = std::string(format.name),
                      .format = std::string(format.name),
                      .compression = std::string(codec_name(codec))};
  if (level) candidate.compression += fmt::format(":{}", *level);
  if (codec != Codec::kNone) candidate.name += " " + candidate.compression;
  for (const Ability& ability : kAbilities) {
    if (ability.holds(format, codec)) candidate.abilities.emplace_back(ability.name);
  }
  return candidate;
}

void add_usual(const Format& format, std::vector<Candidate>& candidates) {
  if (format.traits.tried.empty()) {
    candidates.push_back(candidate_of(format, {}));
    // These are not compressed by default, and the others are.
    if (format.is_wrapped()) candidates.push_back(candidate_of(format, "zstd"));
  }
  for (const Codec codec : format.traits.tried) {
    candidates.push_back(candidate_of(format, std::string(codec_name(codec))));
  }
}

}  // namespace

void require_known(std::string_view option, std::span<const std::string> words,
                   std::span<const std::string> known) {
  for (const std::string& word : words) {
    if (std::ranges::contains(known, lower(word))) continue;
    throw Error(fmt::format("{} does not take {}", option, in_quotes(word)),
                "use one of " + join(known, ", "));
  }
}

std::vector<std::string> all_abilities() {
  std::vector<std::string> names;
  for (const Ability& ability : kAbilities) names.emplace_back(ability.name);
  return names;
}

std::vector<std::string> all_engines() { return {kEngineNames.begin(), kEngineNames.end()}; }

std::vector<Candidate> list_candidates(const AdviseOptions& options) {
  std::vector<Candidate> named;
  const bool takes_all = std::ranges::contains(options.formats, "all", lower);
  for (const Format& format : formats()) {
    const bool is_usual = options.formats.empty() && !format.traits.tried.empty();
    if (is_usual || (takes_all && format.create != nullptr)) add_usual(format, named);
  }
  for (const std::string& word : options.formats) {
    if (lower(word) == "all") continue;
    const size_t colon = word.find(':');
    const Format& format = format_named(word.substr(0, colon));
    if (colon == std::string::npos) {
      add_usual(format, named);
    } else {
      named.push_back(candidate_of(format, word.substr(colon + 1)));
    }
  }
  std::vector<Candidate> candidates;
  for (Candidate& candidate : named) {
    if (std::ranges::contains(candidates, candidate.name, &Candidate::name)) continue;
    candidates.push_back(std::move(candidate));
  }
  std::ranges::stable_sort(candidates, {},
                           [](const Candidate& own) { return &format_named(own.format); });
  return candidates;
}

void screen(Candidate& candidate, const arrow::Schema& schema, const AdviseOptions& options) {
  const Format& format = format_named(candidate.format);
  const Codec codec = parse_compression(candidate.compression).codec;
  const bool is_nested =
      std::ranges::any_of(format.stored_schema(schema)->fields(),
                          [](const auto& field) { return arrow::is_nested(field->type()->id()); });
  std::vector<std::string> lacks;
  for (size_t i = 0; i < kEngineNames.size(); ++i) {
    const auto support =
        std::ranges::find(format.traits.read_by, Engine(i), &Traits::Support::engine);
    const bool opens =
        support != format.traits.read_by.end() && std::ranges::contains(support->codecs, codec);
    if (opens && (support->reads_nested || !is_nested)) {
      candidate.engines.emplace_back(kEngineNames.at(i));
    } else if (std::ranges::contains(options.engines, kEngineNames.at(i), lower)) {
      lacks.push_back(fmt::format("{} does not read {}", kEngineNames.at(i),
                                  opens ? "its nested columns" : "it"));
    }
  }
  for (const Ability& ability : kAbilities) {
    const bool is_needed = std::ranges::contains(options.needs, ability.name, lower);
    if (is_needed && !ability.holds(format, codec)) lacks.emplace_back(ability.lack);
  }
  candidate.ruled_out = join(lacks, "; ");
}

}  // namespace decant::advice
