#include "cli/option_group.h"

#include <fmt/format.h>

#include <charconv>

#include "cli/parse.h"
#include "core/strings.h"

namespace decant::cli {
namespace {

using Kind = Option::Kind;

std::string_view long_name(std::string_view names) { return names.substr(names.find(',') + 1); }

/// A list may be given in several options, and a name with a comma in double quotes.
void add_names(const std::string& list, std::vector<std::string>& names) {
  names.emplace_back();
  bool quoted = false;
  for (size_t i = 0; i < list.size(); ++i) {
    const bool is_quote = list[i] == '"' && (quoted || names.back().empty());
    if (is_quote && !(quoted && list[i + 1] == '"')) {
      quoted = !quoted;
    } else if (list[i] == ',' && !quoted) {
      names.emplace_back();
    } else {
      names.back() += list[is_quote ? ++i : i];
    }
  }
}

}  // namespace

std::string quoted_name(const std::string& name) { return in_sql_quotes(name, '"'); }

Option& Group::add(Name name, Kind kind, std::string_view placeholder, SetText set,
                   std::string help) {
  return options_.emplace_back(
      Option{.name = long_name(name),
             .short_name = name.contains(',') ? name.substr(0, name.find(',')) : "",
             .kind = kind,
             .placeholder = placeholder,
             .heading = heading_,
             .help = std::move(help),
             .set = std::move(set)});
}

void Group::text(Name name, std::string_view placeholder, SetText set, std::string help) {
  add(name, Kind::kText, placeholder, std::move(set), std::move(help));
}

void Group::value(Name name, std::string_view placeholder, std::string& target, std::string help) {
  text(name, placeholder, [&target](const std::string& given) { target = given; }, std::move(help));
}

void Group::filled(Name name, std::string_view placeholder, std::string& target, std::string help) {
  const auto set = [name, &target](const std::string& given) {
    if (given.empty()) throw Error(fmt::format("{} is empty", long_name(name)));
    target = given;
  };
  text(name, placeholder, set, std::move(help));
}

Option& Group::repeated(Name name, std::string_view placeholder, std::vector<std::string>& target,
                        std::string help) {
  const auto set = [&target](const std::string& given) { target.push_back(given); };
  return add(name, Kind::kRepeated, placeholder, set, std::move(help));
}

void Group::pairs(Name name, std::string_view placeholder, std::vector<std::string>& target,
                  decltype(Option::pair) pair, std::string help) {
  Option& option = repeated(name, placeholder, target, std::move(help));
  option.kind = Kind::kPairs;
  option.pair = pair;
}

void Group::names(Name name, std::vector<std::string>& target, std::string help) {
  const auto set = [&target](const std::string& list) { add_names(list, target); };
  add(name, Kind::kNames, "A,B", set, std::move(help));
}

void Group::count(Name name, int64_t lowest, SetNumber set, std::string help) {
  auto parse = [name, lowest, set = std::move(set)](const std::string& digits) {
    int64_t number = 0;
    const char* const end = digits.data() + digits.size();
    const auto result = std::from_chars(digits.data(), end, number);
    if (result.ec != std::errc() || result.ptr != end || number < lowest) {
      throw Error(fmt::format("{} takes a whole number from {}, not {}", long_name(name), lowest,
                              in_quotes(digits)));
    }
    set(number);
  };
  add(name, Kind::kCount, "N", std::move(parse), std::move(help));
}

void Group::size(Name name, SetNumber set, std::string help) {
  auto parse = [name, set = std::move(set)](const std::string& given) {
    const std::optional<int64_t> bytes = parse_size(given);
    if (!bytes) {
      throw Error(fmt::format("{} takes a size such as 64MB, not {}", name, in_quotes(given)));
    }
    set(*bytes);
  };
  add(name, Kind::kSize, "SIZE", std::move(parse), std::move(help));
}

}  // namespace decant::cli
