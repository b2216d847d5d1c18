// The Avro schema for a table.

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/strings.h"
#include "schema/avro_leaves.h"
#include "schema/avro_types.h"
#include "schema/carry.h"
#include "values/print.h"
#include "values/type_text.h"

namespace decant {
namespace {

using arrow::Type;

/// What a union tells its unnamed branches apart by; empty for a named type.
std::string_view branch_kind(const arrow::DataType& type) {
  if (const AvroLeaf* leaf = find_avro_leaf(type)) return leaf->name;
  if (const AvroLeaf* leaf = find_avro_leaf(type, avro_originals())) return leaf->name;
  if (arrow::is_decimal(type.id())) return "bytes";
  return type.id() == Type::LIST ? "array" : type.id() == Type::MAP ? "map" : "";
}

bool holds_union(const arrow::UnionType& type) {
  std::set<std::string_view> kinds{"null"};
  for (int i = 0; i < type.num_fields(); ++i) {
    const arrow::Field& member = *type.field(i);
    const std::string_view kind = branch_kind(*member.type());
    if (type.type_codes()[i] != i || !member.nullable() || arrow::is_union(member.type()->id()) ||
        (!kind.empty() && !kinds.insert(kind).second)) {
      return false;
    }
  }
  return type.num_fields() > 1;
}

/// A name that Avro allows and that is not yet taken.
std::string legal_name(std::string_view wanted, std::set<std::string>& taken) {
  const std::string base = avro_name(wanted);
  std::string name = base;
  for (size_t n = taken.contains(base + "_2") ? taken.size() : 2; !taken.insert(name).second; ++n) {
    name = fmt::format("{}_{}", base, n);
  }
  return name;
}

std::string label_attribute(const std::string& label, std::string_view name) {
  return label == name ? "" : fmt::format(",\"{}\":{}", kAvroLabel, json_string(label));
}

class ToAvro {
 public:
  /// The attributes of a record.
  std::string record_of(const arrow::FieldVector& fields, const std::string& name) {
    // The names that are legal as they stand get first choice.
    std::set<std::string> taken;
    std::vector<bool> keeps_name;
    for (const auto& field : fields) {
      std::set<std::string> none;
      keeps_name.push_back(legal_name(field->name(), none) == field->name() &&
                           taken.insert(field->name()).second);
    }
    std::vector<std::string> entries;
    for (const auto& field : fields) {
      const std::string own =
          keeps_name[entries.size()] ? field->name() : legal_name(field->name(), taken);
      entries.push_back(fmt::format(R"({{"name":"{}","type":{}{}{}}})", own, type_of(*field, own),
                                    is_optional(*field) ? R"(,"default":null)" : "",
                                    label_attribute(field->name(), own)));
    }
    return fmt::format(R"("type":"record","name":"{}","fields":[{}])", name, join(entries, ","));
  }

 private:
  static bool is_optional(const arrow::Field& field) {
    return field.nullable() || arrow::is_union(field.type()->id());
  }

  std::string type_of(const arrow::Field& field, const std::string& name) {
    const arrow::DataType& type = *field.type();
    if (!is_optional(field) || type.id() == Type::NA) return branch_of(type, name, std::nullopt);
    if (!arrow::is_union(type.id()))
      return fmt::format(R"(["null",{}])", branch_of(type, name, std::nullopt));
    std::string branches = R"(["null")";
    for (const auto& member : type.fields()) {
      // Every value would fit a branch of JSON.
      const TypePtr own = is_json(*member->type()) ? arrow::utf8() : member->type();
      branches += "," + branch_of(*own, member->name(), member->name());
    }
    return branches + "]";
  }

  std::string branch_of(const arrow::DataType& type, const std::string& hint,
                        const std::optional<std::string>& label) {
    const std::string_view kind = branch_kind(type);
    const std::string name = kind.empty() ? legal_name(hint, type_names_) : std::string(kind);
    const std::string labelled = label ? label_attribute(*label, name) : "";
    const AvroLeaf* const leaf = find_avro_leaf(type);
    if (leaf != nullptr && leaf->logical.empty() && labelled.empty()) return json_string(name);
    return "{" + attributes_of(type, name, hint) + labelled + "}";
  }

  std::string attributes_of(const arrow::DataType& type, const std::string& name,
                            const std::string& hint) {
    if (const AvroLeaf* leaf = find_avro_leaf(type)) {
      return fmt::format(R"("type":"{}")", name) +
             (leaf->logical.empty() ? "" : fmt::format(R"(,"logicalType":"{}")", leaf->logical));
    }
    if (find_avro_leaf(type, avro_originals()) != nullptr) {
      return fmt::format(R"("type":"{}","{}":"{}")", name, kAvroOriginal, type_text(type));
    }
    switch (type.id()) {
      case Type::STRUCT: return record_of(type.fields(), name);
      case Type::LIST: return R"("type":"array","items":)" + type_of(*type.field(0), hint);
      case Type::MAP:
        return R"("type":"map","values":)" + type_of(*type.field(0)->type()->field(1), hint);
      case Type::FIXED_SIZE_BINARY:
        return fmt::format(R"("type":"fixed","name":"{}","size":{})", name, type.byte_width());
      default:
        const auto& decimal = static_cast<const arrow::DecimalType&>(type);
        return fmt::format(R"("type":"bytes","logicalType":"decimal","precision":{},"scale":{})",
                           decimal.precision(), decimal.scale());
    }
  }

  std::set<std::string> type_names_{"Row",    "null",  "boolean", "int",   "long",   "float",
                                    "double", "bytes", "string",  "fixed", "enum",   "record",
                                    "array",  "map",   "union",   "error", "request"};
};

bool describes(const AvroSchema& avro, const arrow::Schema& schema) {
  const SchemaPtr own = arrow_schema_of(avro);
  return std::ranges::equal(
      own->fields(), schema.fields(), [](const auto& stored, const auto& field) {
        return stored->Equals(field) ||
               stored->Equals(with_type(*field, carried_type(field->type(), avro_holds)));
      });
}

}  // namespace

std::string avro_name(std::string_view name) {
  std::string legal = name.empty() || is_digit(name[0]) ? "_" : "";
  for (const char c : name) {
    const bool is_legal = is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    if ((c & 0xC0) != 0x80) legal += is_legal ? c : '_';
  }
  return legal;
}

bool avro_holds(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::STRUCT:
    case Type::LIST: return true;
    case Type::MAP: return type.field(0)->type()->field(0)->type()->id() == Type::STRING;
    case Type::SPARSE_UNION: return holds_union(static_cast<const arrow::UnionType&>(type));
    case Type::FIXED_SIZE_BINARY: return type.byte_width() > 0;
    default: return is_plain_decimal(type) || find_avro_leaf(type) != nullptr;
  }
}

bool avro_names(const arrow::DataType& type) {
  const bool has_json_keys =
      type.id() == Type::MAP && is_json(*type.field(0)->type()->field(0)->type());
  return has_json_keys || avro_holds(type) || find_avro_leaf(type, avro_originals()) != nullptr;
}

AvroSchema avro_schema_of(const arrow::Schema& schema) {
  if (const std::optional<std::string> text = avro_text_of(schema)) {
    AvroSchema own(*text);
    if (!own.illegal_name() && describes(own, schema)) return own;
  }
  return AvroSchema("{" + ToAvro().record_of(carried_schema(schema, avro_names)->fields(), "Row") +
                    "}");
}

}  // namespace decant
