#include "formats/xml/survey.h"

#include <algorithm>

#include "core/strings.h"
#include "formats/text/field_count.h"

namespace decant::xml {
namespace {

/// An element takes up to three of Shape's levels, and so do the attributes of the deepest.
constexpr int kDeepestAsColumns = Shape::kDeepest / 3 - 2;

void survey_node(const Plan& plan, const Tape& tape, const Node& node, Shape& shape, int depth,
                 int64_t& fields) {
  if (node.has(Node::kText)) {
    shape.facts |= kHasText;
    if (!shape.evidence.is_text()) {
      const std::string_view text = tape.view(tape.trimmed(node.text));
      if (!is_null_word(plan, text)) shape.evidence.observe(text, plan.rules);
    }
  }
  if (!node.has(Node::kMembers)) return;
  shape.kinds = Shape::kObject;
  if (node.is_mixed() || (node.has(Node::kChildren) && depth >= kDeepestAsColumns)) {
    shape.facts |= kIsMarkup;
  }
  shape.keys.begin_object();
  for_each_member(node, [&](const Node& member) {
    const bool is_attribute = member.kind == Node::Kind::kAttribute;
    if (is_attribute) shape.facts |= kHasAttributes;
    if (shape.is_map || (!is_attribute && (shape.facts & kIsMarkup) != 0)) return true;
    const std::string& key = tape.names[member.name].key;
    const int index = shape.keys.find(key, 0);
    const bool is_known = index != MemberIndex::kUnknown;
    if (!is_known && ++fields > kMostTextFields) throw Error(too_many_names(""));
    Shape& child = is_known ? shape.children[index] : shape.member(key, 0);
    if (member.kind == Node::Kind::kEmptyList || (is_known && shape.keys.was_read(index))) {
      child.facts |= kRepeats;
    }
    if (is_known) shape.keys.note_read(index);
    survey_node(plan, tape, member, child, depth + 1, fields);
    return true;
  });
}

constexpr int64_t kMostFields = 20'000;

Shape value_of(const Evidence& evidence) { return {.kinds = Shape::kString, .evidence = evidence}; }

Shape arranged_element(const Shape& element, const std::string& name, bool is_row) {
  if (!is_row && element.kinds == 0) return value_of(element.evidence);
  if (element.is_map && (element.facts & kHasAttributes) != 0) {
    throw Error(too_many_names(name));
  }
  const bool is_markup = element.is_map || (element.facts & kIsMarkup) != 0;
  Shape fields{.kinds = Shape::kObject, .most_members = INT32_MAX};
  for (int i = 0; i < element.keys.size(); ++i) {
    const std::string& key = element.keys.key(i);
    const Shape& member = element.children[i];
    const bool repeats = (member.facts & kRepeats) != 0;
    if (is_markup && (!key.starts_with('@') || member.kinds != 0 || repeats)) continue;
    Shape& field = fields.member(key, 0);
    if (repeats) field.kinds = Shape::kArray;
    (repeats ? field.element() : field) = arranged_element(member, key, /*is_row=*/false);
  }
  if (is_markup) {
    fields.member(kMarkupField, 0) = value_of(Evidence::of_text());
  } else if ((element.facts & kHasText) != 0 || fields.children.empty()) {
    fields.member(kTextField, 0) = value_of(element.evidence);
  }
  return fields;
}

}  // namespace

bool is_null_word(const Plan& plan, std::string_view trimmed) {
  return !plan.nulls.empty() && std::ranges::contains(plan.nulls, trimmed);
}

void survey(const Plan& plan, const Tape& tape, Shape& rows, int64_t& fields) {
  for (const Tape::Row& row : tape.rows) {
    rows.kinds = Shape::kObject;
    survey_node(plan, tape, tape.nodes[row.node], rows, 0, fields);
  }
}

Shape arranged(const Shape& rows) {
  if (rows.kinds == 0) return {};
  Shape columns = arranged_element(rows, "", /*is_row=*/true);
  if (columns.count_fields() > kMostFields) throw Error(too_many_names(""));
  return columns;
}

}  // namespace decant::xml
