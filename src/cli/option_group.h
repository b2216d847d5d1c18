#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/options.h"

namespace decant::cli {

/// Declares options under one heading. A name may have a short one before it: "-n,--rows".
class Group {
 public:
  using SetText = std::function<void(const std::string&)>;
  using SetNumber = std::function<void(int64_t)>;
  using Name = std::string_view;

  Group(std::vector<Option>& options, std::string_view heading)
      : options_(options), heading_(heading) {}

  Option& add(Name name, Option::Kind kind, std::string_view placeholder, SetText set,
              std::string help);

  void text(Name name, std::string_view placeholder, SetText set, std::string help);
  void value(Name name, std::string_view placeholder, std::string& target, std::string help);
  /// It may not be empty.
  void filled(Name name, std::string_view placeholder, std::string& target, std::string help);
  Option& repeated(Name name, std::string_view placeholder, std::vector<std::string>& target,
                   std::string help);
  void pairs(Name name, std::string_view placeholder, std::vector<std::string>& target,
             decltype(Option::pair) pair, std::string help);
  void names(Name name, std::vector<std::string>& target, std::string help);
  void count(Name name, int64_t lowest, SetNumber set, std::string help);
  void size(Name name, SetNumber set, std::string help);
  template <class T>
  void flag(Name name, T& target, bool value, std::string help) {
    const auto set = [&target, value](const std::string&) { target = value; };
    add(name, Option::Kind::kFlag, {}, set, std::move(help));
  }

 private:
  std::vector<Option>& options_;
  std::string_view heading_;
};

}  // namespace decant::cli
