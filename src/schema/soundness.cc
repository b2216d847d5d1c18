#include "schema/soundness.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>
#include <simdutf.h>

#include <string>
#include <string_view>

#include "core/check.h"
#include "values/decimal_scale.h"
#include "values/types.h"

namespace decant {
namespace {

void require_text(std::string_view owner, const std::string& name) {
  if (simdutf::validate_utf8(name.data(), name.size())) return;
  throw Error(Problem{.reason = fmt::format("the file is damaged: a {}'s name is not UTF-8", owner),
                      .text = name});
}

void require_sound_type(const TypePtr& outer) {
  const TypePtr type = storage_type(outer);
  if (type->id() == arrow::Type::TIMESTAMP) {
    require_text("time zone", static_cast<const arrow::TimestampType&>(*type).timezone());
  } else if (arrow::is_decimal(type->id())) {
    require_usual_scale(static_cast<const arrow::DecimalType&>(*type).scale());
  } else if (type->id() == arrow::Type::DICTIONARY) {
    require_sound_type(static_cast<const arrow::DictionaryType&>(*type).value_type());
  }
  for (const auto& field : type->fields()) {
    require_text("field", field->name());
    require_sound_type(field->type());
  }
}

}  // namespace

void require_sound_schema(const arrow::Schema& schema) {
  for (const auto& field : schema.fields()) {
    require_text("column", field->name());
    in_column(field->name(), [&] { require_sound_type(field->type()); });
  }
}

}  // namespace decant
