#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "core/buffer.h"
#include "schema/avro_schema.h"
#include "values/types.h"

namespace decant::avro {

/// One field of any depth while rows are decoded: what to do with its bytes, and what they came to.
///
/// Its arrays start as zeros, which stand for null, and a value goes straight to its slot. So
/// nothing is done for the fields below a null, or for a union's other members.
struct Column {
  enum class Step : uint8_t {
    kInt,
    kLong,
    kEnum,
    kBoolean,
    kFloat,
    kDouble,
    kFixed,
    kBytes,
    kRecord,
    kItems,
    kUnion,
    kRecursion,  ///< A record inside itself. Its bytes are kept, and decoded in `finish`.
    kSkip,
    // The usual cases of kSkip.
    kSkipLong,
    kSkipFixed,
    kSkipBytes,
  };

  /// Without a `field`, the values are skipped.
  Column(const AvroType& type, std::shared_ptr<arrow::Field> field);
  /// A record that is never null.
  Column(const std::vector<AvroType::Field>& members, const arrow::FieldVector& fields);

  /// The memory that one slot takes, with those of the fields inside.
  [[nodiscard]] size_t slot_bytes() const;
  /// Makes room for at least this many slots.
  void reserve(size_t wanted);
  /// For items: makes room for more, and spends the thread's Allowance on them.
  void grow();
  /// Hands the first `length` slots over, and holds none afterwards. `present` has a flag for each
  /// slot if a field above is nullable.
  DataPtr finish(size_t length, const uint8_t* present = nullptr);

  Step step = Step::kSkip;
  bool is_optional = false;  ///< A union of null and one other type, whose tag takes one byte.
  bool items_are_empty = false;
  char value_tag = 0;
  uint32_t width = 0;  ///< Of a slot: a value, or the size of one, or a union's member.
  Bytes slots;
  Buffer<uint8_t> valid;  ///< Empty unless the field is nullable.
  Bytes text;
  std::vector<Column> children;
  size_t item_count = 0;
  size_t capacity = 0;
  std::vector<int> member_of_tag;  ///< -1 for null.
  const AvroType* type = nullptr;
  std::shared_ptr<arrow::Field> field;

 private:
  void plan_union(const AvroType& union_type);
  void plan_value();
  void plan_skip();
  DataPtr finish_raw(size_t length, const uint8_t* present);
};

}  // namespace decant::avro
