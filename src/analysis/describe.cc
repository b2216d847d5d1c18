#include <algorithm>
#include <filesystem>

#include "analysis/choices.h"
#include "analysis/schema_input.h"
#include "analysis/schema_languages.h"
#include "core/check.h"
#include "core/strings.h"
#include "engine/output/companion.h"

namespace decant {
namespace {

/// Lays out JSON that has no spaces. What fits the rest of its line stays on it.
class Indenter {
 public:
  explicit Indenter(std::string_view json) : rest_(json) { value(0); }
  std::string text;

 private:
  static constexpr size_t kWidth = 100;

  std::string_view token() {
    size_t size = 1;
    if (rest_[0] == '"') {
      while (rest_[size] != '"') size += rest_[size] == '\\' ? 2 : 1;
      ++size;
    } else if (!std::string_view("{}[],:").contains(rest_[0])) {
      size = std::min(rest_.find_first_of("}],"), rest_.size());
    }
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  /// Adds the next value on one line, if it is a scalar or fits.
  bool try_one_line() {
    const std::string_view start = rest_;
    const size_t used = text.size() - (text.rfind('\n') + 1);
    std::string line;
    for (int depth = 0; line.empty() || depth > 0;) {
      const std::string_view next = token();
      depth += (next == "{" || next == "[" ? 1 : 0) - (next == "}" || next == "]" ? 1 : 0);
      line += next;
      if (next == "," || next == ":") line += ' ';
      if (depth > 0 && line.size() > 1 && used + line.size() >= kWidth - 1) {
        rest_ = start;
        return false;
      }
    }
    text += line;
    return true;
  }

  void value(size_t indent) {
    const bool is_whole_object = indent == 0 && rest_.starts_with("{\"");
    if (!is_whole_object && try_one_line()) return;
    std::string_view mark = token();
    const bool is_object = mark == "{";
    for (; mark != "}" && mark != "]"; mark = token()) {
      text += std::string(mark) + '\n' + std::string(indent + 2, ' ');
      if (is_object) {
        text += token();
        text += std::string(token()) + ' ';
      }
      value(indent + 2);
    }
    text += '\n' + std::string(indent, ' ') + std::string(mark);
  }

  std::string_view rest_;
};

std::string indented(const std::string& json) { return Indenter(json).text + '\n'; }

std::string table_name(const std::string& path) {
  const std::string file = std::filesystem::path(path).filename();
  const std::string stem = file.substr(0, file.find('.'));
  return stem.empty() || path == "-" || path.starts_with("/dev/") ? "data" : stem;
}

}  // namespace

std::vector<std::string> all_languages() {
  return {"avro", "arrow", "hive", "json-schema", "sql", "proto", "thrift"};
}

std::string describe_schema(const Inputs& inputs, const std::string& language,
                            const ReadOptions& read, const RunOptions& run) {
  return with_own_errors([&] {
    const std::string name = lower(language);
    const bool is_numbered = name == "proto" || name == "thrift";
    if (const std::vector<std::string> all = all_languages(); !std::ranges::contains(all, name)) {
      throw Error("--as takes " + join(std::span(all).first(all.size() - 1), ", ") + " or " +
                  all.back() + ", not " + in_quotes(language));
    }
    const SchemaInput input(inputs, read, run);
    if (name == "avro") return indented(input.avro().json());
    const SchemaPtr schema = input.arrow();
    if (name == "hive") return hive_statement(*schema, table_name(inputs[0]), inputs, read);
    if (is_numbered) {
      return companion_for(format_named(name == "proto" ? "protobuf" : "thrift-binary"), schema)
          .text;
    }
    if (name == "sql") return create_table(*schema, table_name(inputs[0]));
    return indented(name == "arrow" ? arrow_json(*schema) : json_schema(*schema));
  });
}

}  // namespace decant
