#include "values/declared.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/check.h"
#include "values/column_parser.h"

namespace decant {
namespace {

constexpr int kDeepest = 500;
thread_local int depth = 0;

}  // namespace

const std::string& Declared::name() const { return field->name(); }
bool Declared::goes_by(std::string_view other) const {
  return name() == other || std::ranges::contains(aliases, other);
}
const TypePtr& Declared::type() const { return field->type(); }
bool Declared::is_required() const { return !field->nullable(); }
bool Declared::is_union() const { return arrow::is_union(type()->id()); }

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
