#include "schema/promotion.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <initializer_list>
#include <vector>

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
      is(kUnsigned, {kFloat, kDouble}) || is(kFloat, {kDouble}) ||
      is(kString, {kBytes, kUuid, kJson}) || is(kBytes, {kString}) || is(kUuid, {kString}) ||
      ((is(kUuid, {kFixed}) || is(kFixed, {kUuid})) && source_width == target_width)) {
    return Promotion::kPromoted;
  }
  const bool gains = (source == kInt || source == kLong) &&
                     (arrow::is_temporal(to.type()->id()) || to.type()->id() == Type::DURATION);
  const bool loses = (target == kInt || target == kLong) && from.avro != nullptr &&
                     arrow::is_temporal(from.type()->id());
  return (gains || loses) && source_width <= target_width ? Promotion::kTicks : Promotion::kNone;
}

bool means_the_same(const arrow::DataType& from, const Declared& to, bool may_drop_unit) {
  if (to.repeats != nullptr || to.is_enum()) return false;
  if (to.children.empty()) {
    const Type::type id = to.type()->id();
    return from.Equals(to.type()) || id == Type::STRING || (id == Type::INT64 && may_drop_unit);
  }
  return std::ranges::equal(from.fields(), to.children,
                            [&](const auto& field, const Declared& child) {
                              return means_the_same(*field->type(), child, may_drop_unit);
                            });
}

std::optional<int> nearest_branch(const Declared& from, const Declared& to) {
  const Type::type id = from.type()->id();
  std::vector<Type::type> wanted;
  if (arrow::is_numeric(id) || arrow::is_decimal(id)) {
    wanted = {Type::DOUBLE,     Type::FLOAT, Type::DECIMAL256,
              Type::DECIMAL128, Type::INT64, Type::INT32};
  } else if (id == Type::DATE32 || id == Type::TIMESTAMP) {
    wanted = {Type::TIMESTAMP, Type::DATE32};
  }
  wanted.push_back(id == Type::STRING ? Type::FIXED_SIZE_BINARY : Type::STRING);
  for (const Type::type kind : wanted) {
    const auto found = std::ranges::find(
        to.children, kind, [](const Declared& branch) { return branch.type()->id(); });
    if (found != to.children.end()) return static_cast<int>(found - to.children.begin());
  }
  return std::nullopt;
}

}  // namespace decant
