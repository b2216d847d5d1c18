#include "schema/names.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <simdutf.h>

#include <string>
#include <string_view>

#include "decant/error.h"
#include "values/types.h"

namespace decant {
namespace {

void require_text(std::string_view owner, const std::string& name) {
  if (simdutf::validate_utf8(name.data(), name.size())) return;
  throw Error(Problem{.reason = fmt::format("the file is damaged: a {}'s name is not UTF-8", owner),
                      .text = name});
}

void require_text_within(const TypePtr& outer) {
  const TypePtr type = storage_type(outer);
  if (type->id() == arrow::Type::TIMESTAMP) {
    require_text("time zone", static_cast<const arrow::TimestampType&>(*type).timezone());
  } else if (type->id() == arrow::Type::DICTIONARY) {
    require_text_within(static_cast<const arrow::DictionaryType&>(*type).value_type());
  }
  for (const auto& field : type->fields()) {
    require_text("field", field->name());
    require_text_within(field->type());
  }
}

}  // namespace

void require_text_names(const arrow::Schema& schema) {
  for (const auto& field : schema.fields()) {
    require_text("column", field->name());
    require_text_within(field->type());
  }
}

}  // namespace decant
