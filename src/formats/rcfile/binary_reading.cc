#include "formats/rcfile/binary_reading.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <algorithm>
#include <vector>

#include "decant/error.h"
#include "formats/hadoop/writable.h"
#include "formats/weight.h"

namespace decant::rcfile {
namespace {

using arrow::Type;
using hadoop::read_vint;

/// How many bytes the value at `at` claims to take inside another. It reads a Buffer's slack.
uint64_t claimed_size(Type::type type, const char* const start) {
  const char* at = start;
  int64_t more = 0;
  switch (type) {
    case Type::BOOL:
    case Type::INT8: return 1;
    case Type::INT16: return 2;
    case Type::FLOAT: return 4;
    case Type::DOUBLE: return 8;
    case Type::INT32:
    case Type::INT64:
    case Type::DATE32: read_vint(at); break;
    case Type::TIMESTAMP:
      at += 4;
      if ((*start & 0x80) != 0 && read_vint(at) < 0) read_vint(at);
      break;
    case Type::DECIMAL128: read_vint(at); [[fallthrough]];
    case Type::STRING:
    case Type::BINARY: more = read_vint(at); break;
    default: return uint64_t{4} + hadoop::load_big<uint32_t>(at);
  }
  return more < 0 ? UINT64_MAX : static_cast<uint64_t>(more) + (at - start);
}

/// The cells of a field, which are found in its parent's and then read like any column.
struct Inner {
  explicit Inner(const arrow::Field& own) : field(&own), id(own.type()->id()) {}

  const arrow::Field* field;
  Type::type id;
  Buffer<Cell> cells;
};

/// Takes one value apart.
class Splitter {
 public:
  Splitter(const ColumnCells& column, size_t row, const arrow::DataType& type, Depth depth)
      : column_(column),
        row_(row),
        type_(type),
        at_(column[row].data() + (depth == Depth::kNested ? 4 : 0)),
        end_(column[row].data() + column[row].size()) {}

  [[nodiscard]] bool is_at_end() const { return at_ == end_; }
  void require(bool holds) const {
    if (!holds) refuse_cell(column_, row_, type_);
  }

  const char* take_bytes(uint64_t count) {
    require(std::cmp_less_equal(count, end_ - at_));
    return std::exchange(at_, at_ + count);
  }

  int32_t take_count() {
    const int64_t count = read_vint(at_);
    require(at_ <= end_ && count >= 0 && count <= INT32_MAX);
    return static_cast<int32_t>(count);
  }

  void take_value(bool is_present, Inner& inner) {
    if (!is_present && !inner.field->nullable()) refuse_null(*inner.field);
    const uint64_t size = is_present ? claimed_size(inner.id, at_) : 0;
    const auto at = static_cast<uint32_t>(take_bytes(size) - column_.bytes);
    inner.cells.push({.at = at, .size = static_cast<uint32_t>(size)});
  }

 private:
  [[noreturn]] void refuse_null(const arrow::Field& field) const {
    throw Error(Problem{.reason = type_.id() == Type::MAP && field.name() == "key"
                                      ? "a map has a null key, which Arrow's maps cannot hold"
                                      : "a field is null, and its type allows no null",
                        .row = row_ + 1});
  }

  const ColumnCells& column_;
  size_t row_;
  const arrow::DataType& type_;
  const char* at_;
  const char* end_;
};

std::vector<Inner> inners_of(const arrow::FieldVector& fields) {
  std::vector<Inner> inners;
  inners.reserve(fields.size());
  for (const auto& field : fields) inners.emplace_back(*field);
  return inners;
}

arrow::ArrayDataVector read_inners(ColumnCells column, std::span<const Inner> inners, Fit fit) {
  arrow::ArrayDataVector arrays;
  for (const Inner& inner : inners) {
    column.cells = inner.cells;
    arrays.push_back(read_binary(column, inner.field->type(), fit, Depth::kNested));
  }
  return arrays;
}

/// Lists, and maps, whose entries are two values each.
DataPtr read_lists(const ColumnCells& column, const TypePtr& type, Fit fit, Depth depth) {
  const bool is_map = type->id() == Type::MAP;
  std::vector<Inner> inners = inners_of(is_map ? type->field(0)->type()->fields() : type->fields());
  const int64_t weight = item_weight(*type->field(0)->type());
  Buffer<int32_t> offsets;
  offsets.push(0);
  for (size_t row = 0; row < column.size(); ++row) {
    if (!column[row].empty()) {
      Splitter list(column, row, *type, depth);
      const int32_t count = list.take_count();
      const size_t values = count * inners.size();
      const char* const bits = list.take_bytes((values + 7) / 8);
      Allowance::spend(count, weight);
      for (size_t i = 0; i < values; ++i)
        list.take_value((bits[i / 8] >> i % 8 & 1) != 0, inners[is_map ? i % 2 : 0]);
      list.require(list.is_at_end() && std::in_range<int32_t>(inners[0].cells.size()));
    }
    offsets.push(static_cast<int32_t>(inners[0].cells.size()));
  }
  DataPtr array = array_for(column, type);
  try {
    array->child_data = read_inners(column, inners, fit);
  } catch (Error& error) {
    if (std::optional<int64_t>& row = error.problem().row)
      row = std::ranges::lower_bound(offsets, *row) - offsets.begin();
    throw;
  }
  if (is_map) {
    array->child_data = {arrow::ArrayData::Make(type->field(0)->type(), offsets.back(), {nullptr},
                                                std::move(array->child_data), 0)};
  }
  array->buffers.push_back(offsets.finish());
  return array;
}

/// Fields that were added to the type later are null, as in Hive.
DataPtr read_structs(const ColumnCells& column, const TypePtr& type, Fit fit, Depth depth) {
  std::vector<Inner> inners = inners_of(type->fields());
  for (size_t row = 0; row < column.size(); ++row) {
    if (column[row].empty()) {
      for (Inner& inner : inners) inner.cells.push({});
      continue;
    }
    Splitter fields(column, row, *type, depth);
    uint8_t bits = 0;
    for (size_t i = 0; i < inners.size(); ++i, bits >>= 1) {
      if (i % 8 == 0 && !fields.is_at_end()) bits = *fields.take_bytes(1);
      fields.take_value((bits & 1) != 0, inners[i]);
    }
    fields.require(bits == 0 && fields.is_at_end());
  }
  DataPtr array = array_for(column, type);
  array->child_data = read_inners(column, inners, fit);
  return array;
}

/// A null union is a null of its first member.
DataPtr read_unions(const ColumnCells& column, const TypePtr& type, Fit fit, Depth depth) {
  const std::vector<int8_t>& codes = static_cast<const arrow::UnionType&>(*type).type_codes();
  std::vector<Inner> members = inners_of(type->fields());
  Buffer<int8_t> chosen;
  for (size_t row = 0; row < column.size(); ++row) {
    uint8_t tag = 0;
    if (!column[row].empty()) {
      Splitter value(column, row, *type, depth);
      tag = *value.take_bytes(1);
      value.require(tag < members.size());
      value.take_value(!value.is_at_end(), members[tag]);
      value.require(value.is_at_end());
    }
    chosen.push(codes[tag]);
    for (Inner& member : members) {
      if (member.cells.size() == row) member.cells.push({});
    }
  }
  return arrow::ArrayData::Make(type, std::ssize(column.cells), {nullptr, chosen.finish()},
                                read_inners(column, members, fit), 0);
}

}  // namespace

DataPtr read_binary(const ColumnCells& cells, const TypePtr& type, Fit fit, Depth depth) {
  switch (type->id()) {
    case Type::LIST:
    case Type::MAP: return read_lists(cells, type, fit, depth);
    case Type::STRUCT: return read_structs(cells, type, fit, depth);
    case Type::SPARSE_UNION: return read_unions(cells, type, fit, depth);
    default: return read_binary_leaves(cells, type, fit, depth);
  }
}

}  // namespace decant::rcfile
