#include "native/keywords.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "cli/options.h"

namespace decant::python {
namespace {

using cli::Option;
using Kind = Option::Kind;

const cli::Command kRead{.name = "read", .takes = cli::kInputs | cli::kTransforms};
const cli::Command kWrite{.name = "write",
                          .takes = cli::kBatches | cli::kWriting | cli::kOutputPath};

constexpr std::string_view kNegation = "--no-";

bool is_negation(const Option& option) { return option.name.starts_with(kNegation); }

/// A result is always an object, and the output is always an argument of its own.
bool has_keyword(const Option& option) {
  return option.name != "--json" && option.name != "--output";
}

std::string keyword_of(const Option& option) {
  std::string keyword(option.name.substr(is_negation(option) ? kNegation.size() : 2));
  std::ranges::replace(keyword, '-', '_');
  return keyword == "from" || keyword == "as" ? keyword + "_" : keyword;
}

bool takes_path(const Option& option) { return option.placeholder.starts_with("FILE"); }

std::string annotation_of(const Option& option) {
  switch (option.kind) {
    case Kind::kFlag: return "bool";
    case Kind::kFlagOrText: return "bool | str";
    case Kind::kText: return takes_path(option) ? "str | PathLike[str]" : "str";
    case Kind::kCount: return "int";
    case Kind::kCounts: return "Iterable[int]";
    case Kind::kAmount: return "float";
    case Kind::kSize: return "int | str";
    case Kind::kPairs: return "Mapping[str, str] | Iterable[str]";
    case Kind::kRepeated:
    case Kind::kNames: return "Iterable[str]";
  }
  std::unreachable();
}

/// One keyword's value, as the texts that the command line would have.
class Value {
 public:
  explicit Value(const Option& option) : option_(option) {}

  void set(nb::handle value) const {
    const Kind kind = option_.kind;
    if (nb::isinstance<nb::bool_>(value) && (kind == Kind::kFlag || kind == Kind::kFlagOrText)) {
      if (nb::cast<bool>(value) != is_negation(option_)) option_.set("true");
    } else if (nb::hasattr(value, "dtype") && !nb::isinstance<nb::iterable>(value)) {
      set(value.attr("item")());  // One of NumPy's scalars.
    } else if (kind == Kind::kFlag) {
      refuse(value);
    } else if (takes_path(option_) && is_path(value)) {
      option_.set(path_from(value));
    } else if (nb::isinstance<nb::str>(value)) {
      // Spark's options are all strings.
      option_.set(from_python(value));
    } else if (kind == Kind::kCount || kind == Kind::kSize) {
      option_.set(digits(value));
    } else if (kind == Kind::kAmount) {
      option_.set(nb::isinstance<nb::float_>(value) ? from_python(nb::str(value)) : digits(value));
    } else if (kind == Kind::kPairs && nb::hasattr(value, "items")) {
      for (const nb::handle item : value.attr("items")()) {
        option_.set(option_.pair(text(nb::object(item[0])), text(nb::object(item[1]))));
      }
    } else {
      set_items(value);
    }
  }

 private:
  void set_items(nb::handle items) const {
    const bool takes_items = option_.is_repeated() || option_.kind == Kind::kCounts;
    if (!takes_items || !nb::isinstance<nb::iterable>(items)) refuse(items);
    // Only its keys would be taken, and {"fare": "desc"} would sort upwards.
    if (nb::isinstance<nb::dict>(items)) refuse(items);
    std::vector<std::string> texts;
    for (const nb::handle item : items) {
      texts.push_back(option_.is_repeated() ? text(item) : digits(item));
    }
    // No `--select` means every column.
    if (texts.empty() && option_.name == "--select") throw Error("no column is selected");
    std::string counts;
    for (const std::string& one : texts) {
      if (option_.kind == Kind::kCounts) {
        counts += (counts.empty() ? "" : ",") + one;
      } else {
        option_.set(option_.kind == Kind::kNames ? cli::quoted_name(one) : one);
      }
    }
    if (option_.kind == Kind::kCounts) option_.set(counts);
  }

  [[nodiscard]] std::string text(nb::handle value) const {
    if (!nb::isinstance<nb::str>(value)) refuse(value);
    return from_python(value);
  }

  [[nodiscard]] std::string digits(nb::handle value) const {
    if (nb::isinstance<nb::bool_>(value) || !nb::hasattr(value, "__index__")) refuse(value);
    return from_python(nb::str(value.attr("__index__")()));
  }

  [[noreturn]] void refuse(nb::handle value) const {
    nb::raise_type_error("%s takes %s, not %s", keyword_of(option_).c_str(),
                         annotation_of(option_).c_str(), nb::inst_name(value).c_str());
  }

  const Option& option_;
};

[[noreturn]] void refuse_keyword(const cli::Command& command, nb::handle keyword) {
  nb::list known;
  for (const nb::handle description : describe_keywords(command)) known.append(description[0]);
  const nb::object near = nb::module_::import_("difflib").attr("get_close_matches")(keyword, known);
  const std::string hint =
      nb::len(near) == 0 ? "" : ". Did you mean '" + from_python(nb::object(near[0])) + "'?";
  nb::raise_type_error("%s() got an unexpected keyword argument '%s'%s",
                       std::string(command.name).c_str(), from_python(keyword).c_str(),
                       hint.c_str());
}

/// By the name of each option: how a call gives it, such as "header=False" or "limit=".
std::map<std::string_view, std::string> all_spellings() {
  std::map<std::string_view, std::string> spellings;
  cli::Arguments unused;
  for (const cli::Command* command : cli::commands()) {
    for (const Option& option : options_of(*command, unused)) {
      const char* const value = !option.placeholder.empty() ? "="
                                : is_negation(option)       ? "=False"
                                                            : "=True";
      if (has_keyword(option)) spellings.emplace(option.name, keyword_of(option) + value);
    }
  }
  spellings["--overwrite=all"] = "overwrite='all'";
  return spellings;
}

/// Whether what follows an option is its value, as in "--rejects FILE" and "--null NA".
bool starts_with_value(std::string_view rest) {
  return rest.size() > 1 && rest[0] == ' ' &&
         (rest[1] == '\'' || std::isupper(static_cast<unsigned char>(rest[1])) != 0 ||
          std::isdigit(static_cast<unsigned char>(rest[1])) != 0);
}

}  // namespace

const cli::Command& command_named(std::string_view name) {
  for (const cli::Command* own : {&kRead, &kWrite}) {
    if (own->name == name) return *own;
  }
  const auto found = std::ranges::find(cli::commands(), name, &cli::Command::name);
  if (found == cli::commands().end()) throw nb::value_error("there is no such command");
  return **found;
}

void apply_keywords(const cli::Command& command, const nb::dict& keywords,
                    cli::Arguments& arguments) {
  std::optional<std::vector<Option>> options;
  for (const auto& [key, value] : keywords) {
    if (!options) options = options_of(command, arguments);
    const std::string keyword = from_python(key);
    bool is_known = false;
    for (const Option& option : *options) {
      if (!has_keyword(option) || keyword_of(option) != keyword) continue;
      is_known = true;
      if (!value.is_none()) Value(option).set(value);
    }
    if (!is_known) refuse_keyword(command, key);
  }
}

nb::list describe_keywords(const cli::Command& command) {
  nb::list descriptions;
  cli::Arguments unused;
  std::string last;
  for (const Option& option : options_of(command, unused)) {
    // A flag comes just before its negation.
    if (!has_keyword(option) || std::exchange(last, keyword_of(option)) == keyword_of(option))
      continue;
    descriptions.append(nb::make_tuple(
        to_python(last), to_python(annotation_of(option)), to_python(option.heading),
        to_python((is_negation(option) ? "If False: " : "") + with_keywords(option.help))));
  }
  return descriptions;
}

std::string with_keywords(std::string_view message) {
  static const auto kSpellings = all_spellings();
  constexpr std::string_view kInOption = "-=abcdefghijklmnopqrstuvwxyz";
  std::string text;
  for (size_t at = 0; at < message.size();) {
    size_t end = at + 1;
    const bool starts_word = at == 0 || message[at - 1] == ' ' || message[at - 1] == '(';
    if (starts_word && (message[at] == '\'' || message[at] == '`')) {
      // The user's own text, or a whole command.
      end = std::min(message.find(message[at], at + 1), message.size() - 1) + 1;
    } else if (starts_word && message.substr(at).starts_with("--")) {
      end = std::min(message.find_first_not_of(kInOption, at), message.size());
      if (const auto found = kSpellings.find(message.substr(at, end - at));
          found != kSpellings.end()) {
        text += found->second;
        at = end + (text.ends_with('=') && starts_with_value(message.substr(end)) ? 1 : 0);
        continue;
      }
    }
    text += message.substr(at, end - at);
    at = end;
  }
  return text;
}

}  // namespace decant::python
