#include "schema/avro_leaves.h"

#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/type.h>

#include <algorithm>

namespace decant {

using arrow::TimeUnit;
using Kind = AvroType::Kind;

const std::vector<AvroLeaf>& avro_leaves() {
  static const std::vector<AvroLeaf> kLeaves{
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

const std::vector<AvroLeaf>& avro_originals() {
  static const std::vector<AvroLeaf> kOriginals{
      {Kind::kString, "string", "", arrow::extension::json()},
      {Kind::kLong, "long", "", arrow::time64(TimeUnit::NANO)},
      {Kind::kLong, "long", "", arrow::duration(TimeUnit::SECOND)},
      {Kind::kLong, "long", "", arrow::duration(TimeUnit::MILLI)},
      {Kind::kLong, "long", "", arrow::duration(TimeUnit::MICRO)},
      {Kind::kLong, "long", "", arrow::duration(TimeUnit::NANO)},
  };
  return kOriginals;
}

const AvroLeaf* find_avro_leaf(const arrow::DataType& type, const std::vector<AvroLeaf>& among) {
  const auto found =
      std::ranges::find_if(among, [&](const AvroLeaf& leaf) { return leaf.type->Equals(type); });
  return found == among.end() ? nullptr : &*found;
}

}  // namespace decant
