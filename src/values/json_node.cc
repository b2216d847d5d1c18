#include "values/json_node.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "values/spread.h"

namespace decant {
namespace {

using arrow::Type;

TextColumn child_column(const TextColumn& parent, const arrow::Field& field) {
  return {.type = field.type(), .fit = parent.fit};
}

void plan_scalar(JsonNode& node, const TextRules& rules) {
  const Type::type id = node.type->id();
  const bool is_literal = arrow::is_numeric(id) || arrow::is_decimal(id) || id == Type::BOOL;
  // A declared number may be in quotes, as long ones often are, and as NaN must be.
  node.takes = {is_literal && node.fit == Fit::kExact, !is_literal || node.shape == nullptr};

  TextRules own_rules = rules.with(is_literal ? Syntax::kJsonLiteral : Syntax::kJsonString);
  if (node.fit == Fit::kRounded && id != Type::STRING) own_rules.syntax = Syntax::kDelimited;
  ColumnPlan plan = declared_plan(node.type, own_rules, node.fit);
  if (node.shape != nullptr) plan.evidence = &node.shape->evidence;
  node.parser = make_parser(std::move(plan));
}

}  // namespace

JsonNode::JsonNode(const TextColumn& column, std::string path, Shape* shape, const TextRules& rules)
    : type(column.type),
      fit(column.fit),
      path(std::move(path)),
      shape(column.is_declared ? nullptr : shape) {
  const bool inferred = this->shape != nullptr;
  if (is_json(*type)) {
    kind = Kind::kRaw;
    parser = make_parser({.type = arrow::utf8()});
  } else if (type->id() == Type::STRUCT) {
    kind = Kind::kStruct;
    for (int i = 0; i < type->num_fields(); ++i) {
      const arrow::Field& field = *type->field(i);
      if (!field.nullable()) required_children.push_back(i);
      keys.add(inferred ? shape->keys.key(i) : field.name());
      children.emplace_back(child_column(column, field), this->path + "." + field.name(),
                            inferred ? &shape->children[i] : nullptr, rules);
    }
  } else if (type->id() == Type::LIST || type->id() == Type::MAP) {
    kind = type->id() == Type::LIST ? Kind::kList : Kind::kMap;
    const auto& fields = kind == Kind::kList ? type->fields() : type->field(0)->type()->fields();
    for (const auto& field : fields) {
      const bool is_key = kind == Kind::kMap && children.empty();
      children.emplace_back(child_column(column, *field), this->path,
                            inferred && !is_key ? &shape->element() : nullptr, rules);
    }
  } else {
    plan_scalar(*this, rules);
  }
}

void JsonNode::roll_back(int32_t slot) {
  while (!found.empty() && found.back().slot >= slot) found.truncate(found.size() - 1);
  while (!slots.empty() && slots.back() >= slot) slots.truncate(slots.size() - 1);
  if (kind == Kind::kList || kind == Kind::kMap) {
    ends.truncate(slots.size());
    slot = element_count();
  }
  for (JsonNode& child : children) child.roll_back(slot);
}

void JsonNode::flush(const char* text, std::vector<JsonDecoder::Misfit>& misfits) {
  const size_t first_misfit = misfits.size();
  for (JsonNode& child : children) child.flush(text, misfits);
  if (kind == Kind::kList || kind == Kind::kMap) {
    for (size_t i = first_misfit; i < misfits.size(); ++i) {
      misfits[i].row = slots[std::ranges::upper_bound(ends, misfits[i].row) - ends.begin()];
    }
  }
  if (found.empty()) return;

  const Cells cells{.text = text,
                    .marks = reinterpret_cast<const int32_t*>(found.data()),
                    .stride = sizeof(Found) / sizeof(int32_t),
                    .count = found.size()};
  std::vector<size_t> bad_cells;
  parser->append(cells, bad_cells);
  for (const size_t i : bad_cells) {
    misfits.push_back({.row = found[i].slot,
                       .problem = misfit_problem(*type, fit, cells[i]),
                       .is_inferred = shape != nullptr});
    misfits.back().problem.column = path;
  }
  std::ranges::transform(found, slots.extend(found.size()), &Found::slot);
  found.clear();
  if (shape != nullptr && shape->kinds == 0) shape->kinds = Shape::kString;
}

int64_t JsonNode::count_slots(int32_t length) const {
  int64_t count = length;
  for (const JsonNode& child : children) {
    count += child.count_slots(kind == Kind::kStruct ? length : element_count());
  }
  return count;
}

std::shared_ptr<arrow::ArrayData> JsonNode::finish(int32_t length) {
  std::shared_ptr<arrow::ArrayData> data;
  if (parser) {
    data = spread(parser->finish(), slots, length);
    data->type = type;
  } else {
    const int64_t nulls = length - std::ssize(slots);
    data = arrow::ArrayData::Make(type, length, {spread_validity(slots, length)}, nulls);
    const int32_t child_length = kind == Kind::kStruct ? length : element_count();
    for (JsonNode& child : children) data->child_data.push_back(child.finish(child_length));
    if (kind != Kind::kStruct) data->buffers.push_back(spread_offsets(ends.data(), slots, length));
    if (kind == Kind::kMap) {
      data->child_data = {arrow::ArrayData::Make(type->field(0)->type(), child_length, {nullptr},
                                                 std::move(data->child_data), 0)};
    }
  }
  slots.clear();
  ends.clear();
  return data;
}

}  // namespace decant
