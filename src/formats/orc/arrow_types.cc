#include "formats/orc/arrow_types.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <simdutf.h>

#include "core/strings.h"
#include "formats/orc/kernels.h"
#include "formats/orc/proto.h"
#include "formats/orc/timestamps.h"

namespace decant::orc {
namespace {

constexpr int kMostDigits = arrow::Decimal128Type::kMaxPrecision;

/// Hive 0.11 declared no scale: each value has its own.
int largest_scale(const File& file, const Column& column) {
  int64_t largest = 0;
  Buffer<int64_t> scales;
  for (const StripeInformation& information : file.stripes) {
    const StripeFooter stripe(file, information);
    IntegerDecoder stream(file.storage, stripe.extent(column, StreamKind::kSecondary),
                          stripe.columns[column.id].encoding, /*is_signed=*/true);
    while (!stream.at_end()) {
      stream.read_up_to(8 * kLongestRun, scales);
      largest = std::max(largest, shape_of(scales).max);
    }
  }
  return static_cast<int>(std::min<int64_t>(largest, kMostDigits));
}

TypePtr decimal_type(const File& file, const Column& column, bool is_wanted) {
  if (column.precision > kMostDigits || column.scale > kMostDigits) {
    refuse_damaged("a decimal has more than 38 digits", file.footer_offset);
  }
  if (column.precision == 0) {
    return arrow::decimal128(kMostDigits, is_wanted ? largest_scale(file, column) : 0);
  }
  return arrow::decimal128(static_cast<int>(column.precision), static_cast<int>(column.scale));
}

TypePtr timestamp_type(const File& file, const Column& column, bool is_wanted) {
  const auto* const named = std::ranges::find(kUnitNames, column.attribute(kUnitAttribute));
  auto unit = static_cast<arrow::TimeUnit::type>(named - kUnitNames.begin());
  if (named == kUnitNames.end()) {
    unit = is_wanted ? choose_unit(file, column) : arrow::TimeUnit::NANO;
  }
  return arrow::timestamp(unit, column.kind == Kind::kInstant ? "UTC" : "");
}

TypePtr leaf_type(const File& file, const Column& column, bool is_wanted) {
  // Spark keeps the types that Hive lacks in integers.
  const std::string_view in_spark = column.attribute(kSparkTypeAttribute);
  const bool is_interval = in_spark.starts_with("interval");
  switch (column.kind) {
    case Kind::kBoolean: return arrow::boolean();
    case Kind::kByte: return arrow::int8();
    case Kind::kShort: return arrow::int16();
    case Kind::kInt: return is_interval ? arrow::month_interval() : arrow::int32();
    case Kind::kLong:
      if (in_spark == "timestamp_ntz") return arrow::timestamp(arrow::TimeUnit::MICRO);
      return is_interval ? arrow::duration(arrow::TimeUnit::MICRO) : arrow::int64();
    case Kind::kFloat: return arrow::float32();
    case Kind::kDouble: return arrow::float64();
    case Kind::kString:
    case Kind::kVarchar:
    case Kind::kChar: return arrow::utf8();
    case Kind::kDecimal: return decimal_type(file, column, is_wanted);
    case Kind::kDate: return arrow::date32();
    case Kind::kTimestamp:
    case Kind::kInstant: return timestamp_type(file, column, is_wanted);
    default: return arrow::binary();
  }
}

std::string name_of_subtype(const File& file, const Column& column, size_t i) {
  switch (column.kind) {
    case Kind::kStruct: return column.names[i];
    case Kind::kList: return "item";
    case Kind::kMap: return i == 0 ? "key" : "value";
    default: break;
  }
  const Column& member = file.columns[column.subtypes[i]];
  return member.attributes.contains(kMemberAttribute)
             ? std::string(member.attribute(kMemberAttribute))
             : fmt::format("tag_{}", i);
}

TypePtr type_of(File& file, const Column& column, bool is_wanted) {
  arrow::FieldVector fields;
  for (size_t i = 0; i < column.subtypes.size(); ++i) {
    fields.push_back(
        field_of(file, column.subtypes[i], name_of_subtype(file, column, i), is_wanted));
  }
  switch (column.kind) {
    case Kind::kStruct: return arrow::struct_(fields);
    case Kind::kList: return arrow::list(fields[0]);
    case Kind::kMap:
      // ORC lets a key be null, and Arrow does not.
      if (file.columns[column.subtypes[0]].has_null) return arrow::list(arrow::struct_(fields));
      return std::make_shared<arrow::MapType>(fields[0]->WithNullable(false), fields[1]);
    case Kind::kUnion:
      if (fields.size() > INT8_MAX) throw Error("a union has more than 127 members");
      for (auto& member : fields) member = member->WithNullable(true);
      return arrow::sparse_union(fields);
    default: return leaf_type(file, column, is_wanted);
  }
}

}  // namespace

std::shared_ptr<arrow::Field> field_of(File& file, size_t id, const std::string& name,
                                       bool is_wanted) {
  if (!simdutf::validate_utf8(name.data(), name.size())) {
    refuse_damaged("a column's name is not UTF-8", file.footer_offset);
  }
  Column& column = file.columns[id];
  column.type = type_of(file, column, is_wanted);
  return arrow::field(name, column.type, !column.attributes.contains(kNotNullAttribute));
}

bool is_hive_acid(const File& file) {
  constexpr std::array<std::string_view, 6> kNames{"operation", "originaltransaction", "bucket",
                                                   "rowid",     "currenttransaction",  "row"};
  return std::ranges::equal(file.columns[0].names, kNames, equals_ignoring_case);
}

}  // namespace decant::orc
