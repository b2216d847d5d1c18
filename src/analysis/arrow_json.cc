#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "analysis/schema_languages.h"
#include "core/strings.h"
#include "decant/error.h"
#include "schema/schema_file.h"
#include "values/print.h"
#include "values/type_text.h"

namespace decant {
namespace {

using arrow::Type;

template <class Concrete>
const Concrete& as(const arrow::DataType& type) {
  return static_cast<const Concrete&>(type);
}

template <class Concrete>
std::string unit_of(const arrow::DataType& type) {
  constexpr std::array kUnits{"SECOND", "MILLISECOND", "MICROSECOND", "NANOSECOND"};
  return fmt::format(R"("unit":"{}")", kUnits.at(as<Concrete>(type).unit()));
}

std::string named(std::string_view name, const std::string& attributes = {}) {
  return fmt::format(R"({{"name":"{}"{}{}}})", name, attributes.empty() ? "" : ",", attributes);
}

std::string type_json(const arrow::DataType& type) {
  if (arrow::is_integer(type.id())) {
    return named("int", fmt::format(R"("bitWidth":{},"isSigned":{})", type.bit_width(),
                                    arrow::is_signed_integer(type.id())));
  }
  if (arrow::is_decimal(type.id())) {
    const auto& decimal = as<arrow::DecimalType>(type);
    return named("decimal", fmt::format(R"("precision":{},"scale":{},"bitWidth":{})",
                                        decimal.precision(), decimal.scale(), type.bit_width()));
  }
  switch (type.id()) {
    case Type::NA: return named("null");
    case Type::BOOL: return named("bool");
    case Type::HALF_FLOAT: return named("floatingpoint", R"("precision":"HALF")");
    case Type::FLOAT: return named("floatingpoint", R"("precision":"SINGLE")");
    case Type::DOUBLE: return named("floatingpoint", R"("precision":"DOUBLE")");
    case Type::STRING: return named("utf8");
    case Type::LARGE_STRING: return named("largeutf8");
    case Type::STRING_VIEW: return named("utf8view");
    case Type::BINARY: return named("binary");
    case Type::LARGE_BINARY: return named("largebinary");
    case Type::BINARY_VIEW: return named("binaryview");
    case Type::FIXED_SIZE_BINARY:
      return named("fixedsizebinary", fmt::format(R"("byteWidth":{})", type.byte_width()));
    case Type::DATE32: return named("date", R"("unit":"DAY")");
    case Type::DATE64: return named("date", R"("unit":"MILLISECOND")");
    case Type::TIME32:
    case Type::TIME64:
      return named("time", fmt::format(R"({},"bitWidth":{})", unit_of<arrow::TimeType>(type),
                                       type.bit_width()));
    case Type::TIMESTAMP: {
      const std::string& zone = as<arrow::TimestampType>(type).timezone();
      return named("timestamp", unit_of<arrow::TimestampType>(type) +
                                    (zone.empty() ? "" : R"(,"timezone":)" + json_string(zone)));
    }
    case Type::DURATION: return named("duration", unit_of<arrow::DurationType>(type));
    case Type::INTERVAL_MONTHS: return named("interval", R"("unit":"YEAR_MONTH")");
    case Type::INTERVAL_DAY_TIME: return named("interval", R"("unit":"DAY_TIME")");
    case Type::INTERVAL_MONTH_DAY_NANO: return named("interval", R"("unit":"MONTH_DAY_NANO")");
    case Type::LIST: return named("list");
    case Type::LARGE_LIST: return named("largelist");
    case Type::LIST_VIEW: return named("listview");
    case Type::LARGE_LIST_VIEW: return named("largelistview");
    case Type::FIXED_SIZE_LIST:
      return named("fixedsizelist",
                   fmt::format(R"("listSize":{})", as<arrow::FixedSizeListType>(type).list_size()));
    case Type::STRUCT: return named("struct");
    case Type::MAP:
      return named("map",
                   fmt::format(R"("keysSorted":{})", as<arrow::MapType>(type).keys_sorted()));
    case Type::SPARSE_UNION:
    case Type::DENSE_UNION:
      return named("union", fmt::format(R"("mode":"{}","typeIds":[{}])",
                                        type.id() == Type::DENSE_UNION ? "DENSE" : "SPARSE",
                                        fmt::join(as<arrow::UnionType>(type).type_codes(), ",")));
    case Type::RUN_END_ENCODED: return named("runendencoded");
    default: throw Error(type_text(type) + " has no JSON form in Arrow");
  }
}

class FieldWriter {
 public:
  std::string list_of(const arrow::FieldVector& fields) {
    std::vector<std::string> entries;
    for (const auto& field : fields) entries.push_back(field_json(*field));
    return "[" + join(entries, ",") + "]";
  }

 private:
  std::string field_json(const arrow::Field& field) {
    std::vector<std::string> metadata;
    const auto add = [&](std::string_view key, std::string_view value) {
      metadata.push_back(
          fmt::format(R"({{"key":{},"value":{}}})", json_string(key), json_string(value)));
    };
    for (int64_t i = 0; field.metadata() && i < field.metadata()->size(); ++i) {
      if (field.metadata()->key(i) != kSpellingKey)
        add(field.metadata()->key(i), field.metadata()->value(i));
    }
    const arrow::DataType* type = field.type().get();
    std::string rest;
    while (type->id() == Type::EXTENSION || type->id() == Type::DICTIONARY) {
      if (type->id() == Type::EXTENSION) {
        const auto& extension = as<arrow::ExtensionType>(*type);
        add("ARROW:extension:name", extension.extension_name());
        add("ARROW:extension:metadata", extension.Serialize());
        type = extension.storage_type().get();
      } else {
        const auto& dictionary = as<arrow::DictionaryType>(*type);
        rest =
            fmt::format(R"(,"dictionary":{{"id":{},"indexType":{},"isOrdered":{}}})",
                        dictionaries_++, type_json(*dictionary.index_type()), dictionary.ordered());
        type = dictionary.value_type().get();
      }
    }
    if (!metadata.empty()) rest += R"(,"metadata":[)" + join(metadata, ",") + "]";
    return fmt::format(R"({{"name":{},"type":{},"nullable":{},"children":{}{}}})",
                       json_string(field.name()), type_json(*type), field.nullable(),
                       list_of(type->fields()), rest);
  }

  int dictionaries_ = 0;
};

}  // namespace

std::string arrow_json(const arrow::Schema& schema) {
  return R"({"fields":)" + FieldWriter().list_of(schema.fields()) + "}";
}

}  // namespace decant
