#include "schema/promotion.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <initializer_list>

namespace decant {
namespace {

using arrow::Type;

enum class Family : uint8_t {
  kInt,
  kLong,
  kUnsigned,  // Too wide for an int.
  kFloat,
  kDouble,
  kDecimal,
  kString,
  kBytes,
  kFixed,
  kEnum,
  kUuid,
  kJson,
  kDate,
  kTime,
  kInstant,
  kLocalTime,
  kOther,
};
using enum Family;

Family family_of(const Declared& declared) {
  const arrow::DataType& type = *declared.type();
  if (declared.is_enum()) return kEnum;
  if (is_uuid(type)) return kUuid;
  if (is_json(type)) return kJson;
  if (arrow::is_decimal(type.id())) return kDecimal;
  if (arrow::is_integer(type.id()) && value_bits(type) < 32) return kInt;
  switch (type.id()) {
    case Type::INT64: return kLong;
    case Type::UINT32:
    case Type::UINT64: return kUnsigned;
    case Type::HALF_FLOAT:
    case Type::FLOAT: return kFloat;
    case Type::DOUBLE: return kDouble;
    case Type::STRING: return kString;
    case Type::BINARY: return kBytes;
    case Type::FIXED_SIZE_BINARY: return kFixed;
    case Type::DATE32:
    case Type::DATE64: return kDate;
    case Type::TIME32:
    case Type::TIME64: return kTime;
    case Type::TIMESTAMP:
      return static_cast<const arrow::TimestampType&>(type).timezone().empty() ? kLocalTime
                                                                               : kInstant;
    default: return kOther;
  }
}

}  // namespace

Promotion promotion(const Declared& from, const Declared& to) {
  const Family source = family_of(from);
  const Family target = family_of(to);
  const auto is = [&](Family one, std::initializer_list<Family> others) {
    return source == one && std::ranges::contains(others, target);
  };
  const int source_width = from.type()->byte_width();
  const int target_width = to.type()->byte_width();

  if (source == target) {
    const bool differs = source == kFixed
                             ? source_width != target_width
                             : source == kOther && from.type()->id() != to.type()->id();
    return differs ? Promotion::kNone : Promotion::kSameKind;
  }
  if (is(kUnsigned, {kLong})) return Promotion::kSameKind;
  if (from.avro == nullptr &&
      (is(kUnsigned, {kInt, kDecimal}) || is(kString, {kEnum}) || is(kBytes, {kFixed}) ||
       is(kFixed, {kBytes}) || is(kJson, {kString}))) {
    return Promotion::kByValue;
  }
  if (is(kLong, {kInt})) return Promotion::kNarrowing;
  if (is(kInt, {kLong, kFloat, kDouble}) || is(kLong, {kFloat, kDouble}) ||
      is(kUnsigned, {kFloat, kDouble}) || is(kFloat, {kDouble}) || is(kString, {kBytes, kUuid}) ||
      is(kBytes, {kString}) || is(kUuid, {kString}) ||
      ((is(kUuid, {kFixed}) || is(kFixed, {kUuid})) && source_width == target_width)) {
    return Promotion::kPromoted;
  }
  const bool gains = (source == kInt || source == kLong) && arrow::is_temporal(to.type()->id());
  const bool loses = (target == kInt || target == kLong) && from.avro != nullptr &&
                     arrow::is_temporal(from.type()->id());
  return (gains || loses) && source_width <= target_width ? Promotion::kTicks : Promotion::kNone;
}

}  // namespace decant
