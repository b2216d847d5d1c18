#include "schema/avro_types.h"

#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/strings.h"
#include "decant/error.h"
#include "schema/carry.h"
#include "values/print.h"
#include "values/type_text.h"

namespace decant {
namespace {

using arrow::TimeUnit;
using arrow::Type;
using Kind = AvroType::Kind;

struct Leaf {
  Kind kind;
  std::string_view name;
  std::string_view logical;
  TypePtr type;
};

/// The types that are the same both ways.
const std::vector<Leaf>& leaves() {
  static const std::vector<Leaf> kLeaves{
      {Kind::kInt, "int", "date", arrow::date32()},
      {Kind::kInt, "int", "time-millis", arrow::time32(TimeUnit::MILLI)},
      {Kind::kLong, "long", "time-micros", arrow::time64(TimeUnit::MICRO)},
      {Kind::kLong, "long", "timestamp-millis", arrow::timestamp(TimeUnit::MILLI, "UTC")},
      {Kind::kLong, "long", "timestamp-micros", arrow::timestamp(TimeUnit::MICRO, "UTC")},
      {Kind::kLong, "long", "timestamp-nanos", arrow::timestamp(TimeUnit::NANO, "UTC")},
      {Kind::kLong, "long", "local-timestamp-millis", arrow::timestamp(TimeUnit::MILLI)},
      {Kind::kLong, "long", "local-timestamp-micros", arrow::timestamp(TimeUnit::MICRO)},
      {Kind::kLong, "long", "local-timestamp-nanos", arrow::timestamp(TimeUnit::NANO)},
      {Kind::kString, "string", "uuid", arrow::extension::uuid()},
      {Kind::kNull, "null", "", arrow::null()},
      {Kind::kBoolean, "boolean", "", arrow::boolean()},
      {Kind::kInt, "int", "", arrow::int32()},
      {Kind::kLong, "long", "", arrow::int64()},
      {Kind::kFloat, "float", "", arrow::float32()},
      {Kind::kDouble, "double", "", arrow::float64()},
      {Kind::kBytes, "bytes", "", arrow::binary()},
      {Kind::kString, "string", "", arrow::utf8()},
  };
  return kLeaves;
}

/// The types whose values mean something else as the string or the long that carries them.
const std::vector<Leaf>& originals() {
  static const std::vector<Leaf> kOriginals{
      {Kind::kString, "string", "", arrow::extension::json()},
      {Kind::kLong, "long", "", arrow::time64(TimeUnit::NANO)},
      {Kind::kLong, "long", "", arrow::duration(TimeUnit::SECOND)},
      {Kind::kLong, "long", "", arrow::duration(TimeUnit::MILLI)},
      {Kind::kLong, "long", "", arrow::duration(TimeUnit::MICRO)},
      {Kind::kLong, "long", "", arrow::duration(TimeUnit::NANO)},
  };
  return kOriginals;
}

const Leaf* leaf_of(const arrow::DataType& type, const std::vector<Leaf>& among = leaves()) {
  const auto found =
      std::ranges::find_if(among, [&](const Leaf& leaf) { return leaf.type->Equals(type); });
  return found == among.end() ? nullptr : &*found;
}

/// Avro says to read a logical type that is not valid as the type below it.
bool is_decimal(const AvroType& type) {
  if (type.logical != "decimal" || type.precision < 1 || type.scale < 0 ||
      type.scale > type.precision)
    return false;
  if (type.precision > arrow::Decimal256Type::kMaxPrecision) {
    throw Error(
        fmt::format("a decimal has {} digits, and decant reads at most 76", type.precision));
  }
  return type.kind == Kind::kBytes ||
         (type.kind == Kind::kFixed && type.precision <= std::log10(2) * (8.0 * type.size - 1));
}

class ToArrow {
 public:
  explicit ToArrow(TypePtr (*leaf_type)(const AvroType&) = arrow_leaf_type)
      : leaf_type_(leaf_type) {}

  SchemaPtr schema_of(const AvroSchema& schema) {
    return arrow::schema(fields_of(schema.root(), avro_columns(schema)),
                         arrow::key_value_metadata({kAvroSchemaKey}, {schema.json()}));
  }

  arrow::FieldVector fields_of(const AvroType& record, const std::vector<AvroType::Field>& fields) {
    open_.push_back(&record);
    arrow::FieldVector result;
    for (const AvroType::Field& field : fields)
      result.push_back(field_of(field.label, *field.type));
    open_.pop_back();
    return result;
  }

 private:
  // A named type can be used twice in each of a few levels, for more columns than memory holds.
  static constexpr int kMostFields = 1'000'000;
  static constexpr int kDeepest = 250;

  std::shared_ptr<arrow::Field> field_of(const std::string& name, const AvroType& type) {
    if (++count_ > kMostFields) throw Error("the Avro schema has over a million fields");
    if (++depth_ > kDeepest) throw Error("the Avro schema nests deeper than 250 levels");
    const AvroChoices choices(type);
    TypePtr result = choices.values.empty()       ? arrow::null()
                     : choices.values.size() == 1 ? type_of(*choices.values[0])
                                                  : union_of(choices);
    --depth_;
    return arrow::field(name, std::move(result), choices.null_tag || choices.values.empty());
  }

  TypePtr union_of(const AvroChoices& choices) {
    if (choices.values.size() > arrow::UnionType::kMaxTypeCode) {
      throw Error("a union has over 127 types");
    }
    arrow::FieldVector members;
    for (const AvroType* member : choices.values) {
      members.push_back(field_of(choices.name_of(*member), *member)->WithNullable(true));
    }
    return arrow::sparse_union(members);
  }

  TypePtr type_of(const AvroType& type) {
    switch (type.kind) {
      case Kind::kArray: return arrow::list(field_of("item", *type.items));
      case Kind::kMap: return arrow::map(arrow::utf8(), field_of("value", *type.items));
      case Kind::kRecord:
        if (std::ranges::contains(open_, &type)) return arrow::extension::json();
        return arrow::struct_(fields_of(type, type.fields));
      default: return leaf_type_(type);
    }
  }

  TypePtr (*leaf_type_)(const AvroType&);
  std::vector<const AvroType*> open_;
  int count_ = 0;
  int depth_ = 0;
};

/// What a union tells its unnamed branches apart by; empty for a named type.
std::string_view branch_kind(const arrow::DataType& type) {
  if (const Leaf* leaf = leaf_of(type)) return leaf->name;
  if (const Leaf* leaf = leaf_of(type, originals())) return leaf->name;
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
    const Leaf* const leaf = leaf_of(type);
    if (leaf != nullptr && leaf->logical.empty() && labelled.empty()) return json_string(name);
    return "{" + attributes_of(type, name, hint) + labelled + "}";
  }

  std::string attributes_of(const arrow::DataType& type, const std::string& name,
                            const std::string& hint) {
    if (const Leaf* leaf = leaf_of(type)) {
      return fmt::format(R"("type":"{}")", name) +
             (leaf->logical.empty() ? "" : fmt::format(R"(,"logicalType":"{}")", leaf->logical));
    }
    if (leaf_of(type, originals()) != nullptr) {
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

AvroChoices::AvroChoices(const AvroType& type) : is_union(type.kind == Kind::kUnion) {
  for (int tag = 0; const AvroType* branch : is_union ? type.branches : std::vector{&type}) {
    if (branch->kind == Kind::kNull) {
      null_tag = tag++;
    } else {
      values.push_back(branch);
      tags.push_back(tag++);
    }
  }
}

std::string AvroChoices::name_of(const AvroType& member) const {
  const bool is_clear = std::ranges::count(values, member.short_name(), &AvroType::short_name) == 1;
  return member.label.value_or(std::string(is_clear ? member.short_name() : member.name));
}

std::string avro_name(std::string_view name) {
  std::string legal = name.empty() || is_digit(name[0]) ? "_" : "";
  for (const char c : name) {
    const bool is_legal = is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    if ((c & 0xC0) != 0x80) legal += is_legal ? c : '_';
  }
  return legal;
}

TypePtr arrow_leaf_type(const AvroType& type) {
  if (type.kind == Kind::kEnum) return arrow::dictionary(arrow::int32(), arrow::utf8());
  if (is_decimal(type)) {
    return type.precision > arrow::Decimal128Type::kMaxPrecision
               ? arrow::decimal256(type.precision, type.scale)
               : arrow::decimal128(type.precision, type.scale);
  }
  if (type.kind == Kind::kBytes && type.logical == "big-decimal") return arrow::utf8();
  if (type.kind == Kind::kFixed) {
    if (type.logical == "uuid" && type.size == 16) return arrow::extension::uuid();
    if (type.logical == "duration" && type.size == 12) return arrow::month_day_nano_interval();
    return arrow::fixed_size_binary(type.size);
  }
  return std::ranges::find_if(leaves(),
                              [&](const Leaf& leaf) {
                                return leaf.kind == type.kind &&
                                       (leaf.logical.empty() || leaf.logical == type.logical);
                              })
      ->type;
}

TypePtr original_leaf_type(const AvroType& type) {
  if (type.original.empty() || !type.logical.empty()) return arrow_leaf_type(type);
  const auto found = std::ranges::find_if(originals(), [&](const Leaf& leaf) {
    return leaf.kind == type.kind && type_text(*leaf.type) == type.original;
  });
  return found == originals().end() ? arrow_leaf_type(type) : found->type;
}

std::vector<AvroType::Field> avro_columns(const AvroSchema& schema) {
  const AvroType& root = schema.root();
  if (root.kind == Kind::kRecord) return root.fields;
  return {{.name = "value", .label = "value", .type = &root}};
}

TypePtr arrow_record_type(const AvroType& record) {
  return arrow::struct_(ToArrow().fields_of(record, record.fields));
}

SchemaPtr arrow_schema_of(const AvroSchema& schema) { return ToArrow().schema_of(schema); }

SchemaPtr original_schema_of(const AvroSchema& schema) {
  return ToArrow(original_leaf_type).schema_of(schema);
}

bool avro_holds(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::STRUCT:
    case Type::LIST: return true;
    case Type::MAP: return type.field(0)->type()->field(0)->type()->id() == Type::STRING;
    case Type::SPARSE_UNION: return holds_union(static_cast<const arrow::UnionType&>(type));
    case Type::FIXED_SIZE_BINARY: return type.byte_width() > 0;
    default: return is_plain_decimal(type) || leaf_of(type) != nullptr;
  }
}

bool avro_names(const arrow::DataType& type) {
  const bool has_json_keys =
      type.id() == Type::MAP && is_json(*type.field(0)->type()->field(0)->type());
  return has_json_keys || avro_holds(type) || leaf_of(type, originals()) != nullptr;
}

std::optional<std::string> avro_text_of(const arrow::Schema& schema) {
  if (!schema.metadata() || !schema.metadata()->Contains(kAvroSchemaKey)) return std::nullopt;
  return *schema.metadata()->Get(kAvroSchemaKey);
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
