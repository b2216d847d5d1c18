#include "values/shape.h"

#include <arrow/extension/json.h>
#include <arrow/type.h>

#include "core/strings.h"
#include "decant/error.h"

namespace decant {

bool Shape::add_kind(uint8_t kind) {
  if ((kinds | kind) == kinds) return false;
  if (kinds != 0 || kind == kMixed) {
    *this = Shape{.kinds = kMixed};
  } else {
    kinds = kind;
  }
  return true;
}

Shape& Shape::element() {
  if (children.empty()) children.emplace_back();
  return children[0];
}

void Shape::become_map() {
  Shape values;
  for (const Shape& child : children) values.merge(child);
  children.clear();
  children.push_back(std::move(values));
  keys = {};
  is_map = true;
}

Shape& Shape::member(std::string_view key, int occurrence) {
  if (is_map) return element();
  if (const int found = keys.find(key, occurrence); found != MemberIndex::kUnknown) {
    return children[found];
  }
  if (keys.size() >= most_members) {
    become_map();
    return element();
  }
  keys.add(key);
  return children.emplace_back();
}

int64_t Shape::count_fields() const {
  int64_t count = keys.size();
  for (const Shape& child : children) count += child.count_fields();
  return count;
}

void Shape::check_size() const {
  constexpr int64_t kMostGathered = 400'000;
  if (count_fields() <= kMostGathered) return;
  throw Error("the records have over 400,000 different keys at all levels together",
              "--schema with --select reads some columns, and can give one the type json");
}

struct Shape::Walk {
  JsonText& text;
  const TextRules& string_rules;
  const Shape& root;
  int64_t& added;
};

int32_t Shape::survey(JsonText& text, int32_t position, const TextRules& string_rules,
                      int64_t& added) {
  return survey_value({.text = text, .string_rules = string_rules, .root = *this, .added = added},
                      position, 0);
}

int32_t Shape::survey_object(const Walk& walk, int32_t position, int depth) {
  constexpr int64_t kKeysBetweenChecks = 1 << 15;
  JsonText& text = walk.text;
  keys.begin_object();
  return text.read_items(position, '}', [&](int32_t at) {
    int found = MemberIndex::kUnknown;
    std::string_view key;
    at = keys.read(text, at, found, key);
    if (at == JsonText::kFailed) return at;
    const bool is_new = found == MemberIndex::kUnknown;
    if (is_new && !is_map && ++walk.added % kKeysBetweenChecks == 0) walk.root.check_size();
    // No occurrence is that high, so this adds the next one.
    Shape& child = is_new ? member(key, INT32_MAX) : children[found];
    return child.survey_value(walk, text.skip_space(at), depth + 1);
  });
}

int32_t Shape::survey_value(const Walk& walk, int32_t position, int depth) {
  JsonText& text = walk.text;
  const char first = text[position];
  if (first == '"') {
    std::string_view value;
    const int32_t end = text.read_string(position, value);
    if (kinds != kString) add_kind(kString);
    if (end != JsonText::kFailed && !evidence.is_text()) evidence.observe(value, walk.string_rules);
    return end;
  }
  if (first != '{' && first != '[') {
    const int32_t end = text.next_stop(false, position);
    if (end >= text.size()) return text.fail_value(end);
    const std::string_view literal = text.view(position, end);
    if (literal == "null") return end;
    if (kinds != kLiteral) add_kind(kLiteral);
    return evidence.observe_json_literal(literal) ? end : text.fail_value(position);
  }

  add_kind(depth > kDeepest ? kMixed : first == '{' ? kObject : kArray);
  if (is_mixed()) return text.skip_value(position);
  if (first == '{') return survey_object(walk, position, depth);
  return text.read_items(position, ']',
                         [&](int32_t at) { return element().survey_value(walk, at, depth + 1); });
}

bool Shape::merge(const Shape& other) {
  bool changed = add_kind(other.kinds);
  if (is_mixed()) return changed;
  changed |= evidence.merge(other.evidence);
  changed |= (other.facts & ~facts) != 0;
  facts |= other.facts;
  if (other.is_map && !is_map) {
    become_map();
    changed = true;
  }
  for (int i = 0; i < std::ssize(other.children); ++i) {
    const size_t size = children.size();
    Shape& child =
        other.keys.size() == 0 ? element() : member(other.keys.key(i), other.keys.occurrence(i));
    changed |= child.merge(other.children[i]);
    changed |= children.size() != size;
  }
  return changed;
}

std::vector<std::string> Shape::names() const {
  std::vector<std::string> written;
  written.reserve(keys.size());
  for (int i = 0; i < keys.size(); ++i) written.push_back(keys.key(i));
  return unique_names(written);
}

TypePtr Shape::type(bool keep_offsets, int depth) const {
  if (kinds == 0 || kinds == kString) return evidence.verdict(keep_offsets).type;
  if (kinds == kLiteral) {
    // As a JSON column, numbers that no type holds are still told from strings.
    TypePtr type = evidence.verdict(keep_offsets).type;
    if (type->id() != arrow::Type::STRING) return type;
  } else if (is_struct() && depth < kDeepest) {
    arrow::FieldVector fields;
    for (std::string& name : names()) {
      const Shape& child = children[fields.size()];
      fields.push_back(arrow::field(std::move(name), child.type(keep_offsets, depth + 1)));
    }
    return arrow::struct_(fields);
  } else if ((kinds == kArray || is_map) && depth + 1 < kDeepest) {
    TypePtr values = children.empty() ? arrow::utf8() : children[0].type(keep_offsets, depth + 2);
    return is_map ? arrow::map(arrow::utf8(), std::move(values)) : arrow::list(std::move(values));
  }
  return arrow::extension::json();
}

}  // namespace decant
