#include "engine/input/text_beside_strings.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <map>

#include "schema/carry.h"
#include "schema/field_path.h"

namespace decant {

void keep_text_beside_strings(const Members& members, ColumnChoice& choice) {
  struct Uses {
    bool as_string = false;
    bool as_text = false;
    bool as_other = false;

    [[nodiscard]] bool need_string() const { return as_string && as_text && !as_other; }
  };
  std::map<std::string, Uses> columns;
  std::map<std::string, Uses> nested;
  for (const Member* member : members.kinds()) {
    for (const auto& field : members.proven_schema(*member)->fields()) {
      const auto note = [&](Uses& uses, const TypePtr& type) {
        const arrow::Type::type id = type->id();
        const bool was_text =
            member->is_text() && (member->format->has_cells || arrow::is_temporal(id));
        if (id == arrow::Type::NA) return;
        (id == arrow::Type::STRING ? uses.as_string
         : was_text                ? uses.as_text
                                   : uses.as_other) = true;
      };
      const TypePtr type = carried_type(field->type(), holds_as_text);
      note(columns[field->name()], type);
      if (type->num_fields() == 0) continue;
      with_leaves(type, field->name(), [&](const std::string& path, const TypePtr& leaf) {
        note(nested[path], leaf);
        return leaf;
      });
    }
  }
  for (const auto& [name, uses] : columns) {
    if (uses.need_string()) choice.casts.emplace(name, arrow::utf8());
  }
  for (const auto& [path, uses] : nested) {
    if (uses.need_string()) choice.kept_strings.insert(path);
  }
}

}  // namespace decant
