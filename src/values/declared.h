#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decant/error.h"
#include "values/types.h"

namespace decant {

struct AvroType;

/// A field of a schema, with what Avro says of it and Arrow has no place for.
struct Declared {
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] bool goes_by(std::string_view other) const;
  [[nodiscard]] const TypePtr& type() const;
  [[nodiscard]] bool is_required() const;
  [[nodiscard]] bool is_enum() const { return symbols.has_value(); }
  [[nodiscard]] bool is_union() const;
  /// Whether `text` is a date or a time as the bare count that Avro stores.
  [[nodiscard]] bool takes_count(std::string_view text) const;
  [[nodiscard]] const Declared& unfolded() const { return repeats != nullptr ? *repeats : *this; }

  std::shared_ptr<arrow::Field> field;
  std::string path;  ///< For messages, under an Avro schema.
  /// What text is parsed into: a type that text formats hold, with a union as `json`.
  TypePtr text_type;
  std::vector<std::string> aliases;
  /// The value where the input lacks the field, as JSON Lines would have it.
  std::optional<std::string> default_json;

  /// For a union with null, the other branch. Null if the field is not from an Avro schema; then
  /// the rest is empty too, apart from `children`.
  const AvroType* avro = nullptr;
  std::vector<Declared> children;     ///< One for each field of the type.
  const Declared* repeats = nullptr;  ///< For a record inside itself, which is `json`: that record.
  std::optional<std::vector<std::string>> symbols;
  std::optional<std::string> default_symbol;
  /// For a union with null: the keys, without namespaces, that Avro's JSON puts a value under.
  std::vector<std::string> branch_names;
};

class JsonText;

/// For the object at `position`, if it is {"branch": value} for `declared` and cannot be the value
/// itself: the position of that value. Otherwise `position`, or a failure.
int32_t find_branch_value(const Declared& declared, JsonText& text, int32_t position);

/// One value of a type that text formats hold.
ArrayPtr parse_json_value(std::string_view json, const TypePtr& type);

constexpr const char* kUnknownColumnHint =
    "add it to the schema, leave it out with --select, or give --schema an Avro schema, which "
    "drops it";

Problem no_default_problem(std::string path);
/// `declared` may be null.
Problem null_problem(const Declared* declared, std::string path);
Problem symbol_problem(std::string_view symbol);

/// Counts the levels of a value whose record lies inside itself, so that the stack cannot overflow.
class Descent {
 public:
  Descent();
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
  ~Descent();
};

}  // namespace decant
