#include "values/declared.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/check.h"
#include "core/strings.h"
#include "values/column_parser.h"
#include "values/json_text.h"

namespace decant {
namespace {

constexpr int kDeepest = 500;
thread_local int depth = 0;

/// 20240131 or 20240131120000.
bool is_compact_date(std::string_view digits) {
  const auto is_within = [&](size_t at, std::string_view least, std::string_view most) {
    return digits.substr(at, 2) >= least && digits.substr(at, 2) <= most;
  };
  return (digits.size() == 8 || digits.size() == 14) && is_within(0, "19", "20") &&
         is_within(4, "01", "12") && is_within(6, "01", "31");
}

bool names_branch(const Declared& declared, std::string_view key) {
  return std::ranges::contains(declared.branch_names, key.substr(key.rfind('.') + 1));
}

/// Whether a plain value of `declared` may be an object with this key.
bool may_have_key(const Declared& declared, std::string_view key) {
  const Declared& own = declared.unfolded();
  if (own.type()->id() == arrow::Type::MAP || is_json(*own.type())) return true;
  return own.type()->id() != arrow::Type::LIST &&
         std::ranges::any_of(own.children, [&](const Declared& child) {
           return child.goes_by(key) || (own.is_union() && may_have_key(child, key));
         });
}

/// Whether the object at `position` is rather a map of `values` than one of them.
bool is_map_of(const Declared& values, JsonText& text, int32_t position) {
  bool is_value = values.type()->id() == arrow::Type::MAP || is_json(*values.unfolded().type());
  text.read_items(position, '}', [&](int32_t at) {
    std::string_view key;
    at = text.read_key(at, key);
    if (at == JsonText::kFailed) return at;
    is_value |= may_have_key(values, key) || names_branch(values, key);
    return text.skip_value(text.skip_space(at));
  });
  return !is_value;
}

}  // namespace

const std::string& Declared::name() const { return field->name(); }
bool Declared::goes_by(std::string_view other) const {
  return name() == other || std::ranges::contains(aliases, other);
}
const TypePtr& Declared::type() const { return field->type(); }
bool Declared::is_required() const { return !field->nullable(); }
bool Declared::is_union() const { return arrow::is_union(type()->id()); }

bool Declared::takes_count(std::string_view text) const {
  const arrow::Type::type id = type()->id();
  if (avro == nullptr || (!arrow::is_temporal(id) && id != arrow::Type::DURATION)) return false;
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) return false;
  const bool has_date = id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP;
  return (digits[0] != '0' || digits.size() == 1) && !(has_date && is_compact_date(text));
}

int32_t find_branch_value(const Declared& declared, JsonText& text, int32_t position) {
  int32_t value = text.skip_space(position + 1);
  if (text[value] != '"') return position;
  std::string_view key;
  value = text.read_key(value, key);
  if (value == JsonText::kFailed) return value;
  const bool is_map = declared.type()->id() == arrow::Type::MAP;
  if (!names_branch(declared, key) || (!is_map && may_have_key(declared, key))) return position;

  value = text.skip_space(value);
  const int32_t end = text.skip_value(value);
  bool is_alone = false;
  if (end == JsonText::kFailed || text.read_separator(end, '}', is_alone) == JsonText::kFailed) {
    return JsonText::kFailed;
  }
  const bool is_object = is_map || declared.unfolded().type()->id() == arrow::Type::STRUCT;
  if (!is_alone || is_object != (text[value] == '{')) return position;
  return !is_map || is_map_of(declared.children[0].children[1], text, value) ? value : position;
}

ArrayPtr parse_json_value(std::string_view json, const TypePtr& type) {
  // Only inside a list is a cell's scalar written as JSON.
  const ArrayPtr text =
      unwrap(arrow::MakeArrayFromScalar(arrow::StringScalar(fmt::format("[{}]", json)), 1));
  const ArrayPtr list = parse_strings(static_cast<const arrow::StringArray&>(*text),
                                      declared_plan(arrow::list(type), {}, Fit::kExact));
  return static_cast<const arrow::ListArray&>(*list).values();
}

Problem no_default_problem(std::string path) {
  return {.reason = "it is missing, and the schema has no valid default for it",
          .hint = R"(give the field a "default", or "aliases" if it has another name here)",
          .column = std::move(path)};
}

Problem null_problem(const Declared* declared, std::string path) {
  Problem problem = missing_problem(std::move(path));
  if (declared != nullptr && declared->avro != nullptr)
    problem.hint = "make its type a union with \"null\"";
  return problem;
}

Problem symbol_problem(std::string_view symbol) {
  return {.reason = "the schema's enum has no such symbol",
          .hint = "add it to the enum",
          .text = std::string(symbol)};
}

Descent::Descent() {
  if (depth == kDeepest) {
    throw Error("a value nests over 500 levels deep, which is too deep to bring under a schema");
  }
  ++depth;
}

Descent::~Descent() { --depth; }

}  // namespace decant
