#include "formats/weight.h"

#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/ree_util.h>

#include <algorithm>

#include "core/buffer.h"
#include "core/limits.h"
#include "decant/error.h"

namespace decant {
namespace {

using arrow::ArrayData;
using arrow::Type;

/// More than any row may take, and far from overflow.
constexpr double kBoundless = 1e18;

/// As `storage_type`, without a count of references for threads to fight over.
const arrow::DataType* storage_of(const arrow::DataType* type) {
  if (type->id() != Type::EXTENSION) return type;
  return storage_of(static_cast<const arrow::ExtensionType*>(type)->storage_type().get());
}

/// What every value of the type takes. Under a list, Parquet has a slot in every leaf even for an
/// empty one inside.
double even_weight(const arrow::DataType& own, bool is_item) {
  const arrow::DataType& type = *storage_of(&own);
  if (type.id() == Type::DICTIONARY)
    return even_weight(*static_cast<const arrow::DictionaryType&>(type).value_type(), is_item);
  double weight = (is_item ? kSlotWeight : 0) + std::max(type.byte_width(), 0);
  if (type.id() == Type::FIXED_SIZE_LIST) {
    const double size = static_cast<const arrow::FixedSizeListType&>(type).list_size();
    return std::min(weight + size * even_weight(*type.field(0)->type(), true), kBoundless);
  }
  if (!is_item && (arrow::is_list_like(type.id()) || arrow::is_list_view(type.id()))) return weight;
  for (const auto& field : type.fields()) weight += even_weight(*field->type(), is_item);
  return std::min(weight, kBoundless);
}

/// Of integers of any type that are not negative.
int64_t integer_at(const ArrayData& array, int buffer, int width, int64_t at) {
  const char* const bytes = array.GetValues<char>(buffer, at * width);
  switch (width) {
    case 1: return load<uint8_t>(bytes);
    case 2: return load<uint16_t>(bytes);
    case 4: return load<uint32_t>(bytes);
    default: return load<int64_t>(bytes);
  }
}

int32_t longest_string(const ArrayData& strings) {
  const auto* const starts = strings.GetValues<int32_t>(1);
  int32_t longest = 0;
  for (int64_t i = 0; i < strings.length; ++i)
    longest = std::max(longest, starts[i + 1] - starts[i]);
  return longest;
}

class Scales {
 public:
  explicit Scales(double most) : most_(most) {}

  [[nodiscard]] double weight() const { return weight_; }

  void add_rows(const ArrayData& array, int64_t first, int64_t count, bool are_items = false) {
    weight_ += static_cast<double>(count) * even_weight(*array.type, are_items);
    add_uneven(array, first, count);
  }

 private:
  /// `first` is counted from the array's offset.
  void add_uneven(const ArrayData& array, int64_t first, int64_t count) {
    if (count == 0 || weight_ > most_) return;
    first += array.offset;
    const arrow::DataType& type = *storage_of(array.type.get());
    switch (type.id()) {
      case Type::STRING:
      case Type::BINARY:
      case Type::LIST:
      case Type::MAP: return add_by_offsets(array, 4, first, count);
      case Type::LARGE_STRING:
      case Type::LARGE_BINARY:
      case Type::LARGE_LIST: return add_by_offsets(array, 8, first, count);
      case Type::STRING_VIEW:
      case Type::BINARY_VIEW: {
        const auto* const views = array.GetValues<arrow::BinaryViewType::c_type>(1, 0);
        return each_value(array, first, count, [&](int64_t at) { weight_ += views[at].size(); });
      }
      case Type::LIST_VIEW: return add_list_views(array, 4, first, count);
      case Type::LARGE_LIST_VIEW: return add_list_views(array, 8, first, count);
      case Type::FIXED_SIZE_LIST: {
        const int64_t size = static_cast<const arrow::FixedSizeListType&>(type).list_size();
        return add_uneven(*array.child_data[0], first * size, count * size);
      }
      case Type::DICTIONARY: return add_entries(array, type.byte_width(), first, count);
      case Type::RUN_END_ENCODED: return add_runs(array, first, count);
      case Type::DENSE_UNION: {
        const std::vector<int>& members = static_cast<const arrow::UnionType&>(type).child_ids();
        return each_value(array, first, count, [&](int64_t at) {
          add_uneven(*array.child_data[members[integer_at(array, 1, 1, at)]],
                     integer_at(array, 2, 4, at), 1);
        });
      }
      default:
        for (const auto& child : array.child_data) add_uneven(*child, first, count);
    }
  }

  template <class Add>
  void each_value(const ArrayData& array, int64_t first, int64_t count, Add add) {
    const auto* const validity = array.GetValues<uint8_t>(0, 0);
    for (int64_t at = first; at < first + count && weight_ <= most_; ++at) {
      if (validity == nullptr || arrow::bit_util::GetBit(validity, at)) add(at);
    }
  }

  void add_by_offsets(const ArrayData& array, int width, int64_t first, int64_t count) {
    const int64_t start = integer_at(array, 1, width, first);
    const int64_t size = integer_at(array, 1, width, first + count) - start;
    if (array.child_data.empty()) {
      weight_ += static_cast<double>(size);
    } else {
      add_rows(*array.child_data[0], start, size, /*are_items=*/true);
    }
  }

  void add_list_views(const ArrayData& array, int width, int64_t first, int64_t count) {
    each_value(array, first, count, [&](int64_t at) {
      add_rows(*array.child_data[0], integer_at(array, 1, width, at),
               integer_at(array, 2, width, at), /*are_items=*/true);
    });
  }

  void add_entries(const ArrayData& array, int width, int64_t first, int64_t count) {
    constexpr int32_t kShort = 64;
    const ArrayData& entries = *array.dictionary;
    if (arrow::is_primitive(entries.type->id())) return;
    if (arrow::is_binary_like(entries.type->id()) && entries.length <= count) {
      if (const int32_t longest = longest_string(entries); longest <= kShort) {
        weight_ += static_cast<double>(count * longest);
        return;
      }
    }
    each_value(array, first, count,
               [&](int64_t at) { add_uneven(entries, integer_at(array, 1, width, at), 1); });
  }

  void add_runs(const ArrayData& array, int64_t first, int64_t count) {
    const ArrayData& ends = *array.child_data[0];
    const int64_t end = first + count;
    int64_t run = arrow::ree_util::FindPhysicalIndex(arrow::ArraySpan(array), 0, first);
    for (; first < end && weight_ <= most_; ++run) {
      const int64_t next =
          std::min(integer_at(ends, 1, ends.type->byte_width(), ends.offset + run), end);
      Scales one(most_);
      one.add_uneven(*array.child_data[1], run, 1);
      weight_ += one.weight_ * static_cast<double>(next - first);
      first = next;
    }
  }

  double most_;
  double weight_ = 0;
};

/// At least the weight of any one row. It looks at no codes, which every batch would pay for.
double bound_of_a_row(const arrow::RecordBatch& batch, double most) {
  Scales scales(most);
  for (const auto& column : batch.column_data()) {
    const ArrayData& values = column->dictionary ? *column->dictionary : *column;
    scales.add_rows(values, 0, values.length);
  }
  return scales.weight();
}

}  // namespace

int64_t item_weight(const arrow::DataType& type) {
  return static_cast<int64_t>(even_weight(type, /*is_item=*/true));
}

double weight_of_rows(const arrow::RecordBatch& batch, int64_t first, int64_t count, double most) {
  Scales scales(most);
  for (const auto& column : batch.column_data()) scales.add_rows(*column, first, count);
  return scales.weight();
}

CodeScales::CodeScales(const ArrayData& dictionary) {
  if (!arrow::is_binary_like(dictionary.type->id())) return;
  starts_ = dictionary.GetValues<int32_t>(1);
  longest_ = longest_string(dictionary);
}

void HeaviestRow::add(const arrow::RecordBatch& batch) {
  constexpr auto kAlwaysRead = static_cast<double>(kUsualExpansion);
  if (bound_of_a_row(batch, kAlwaysRead) <= kAlwaysRead) return;
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    weight_ = std::max(weight_, weight_of_rows(batch, row, 1, kBoundless));
  }
}

void HeaviestRow::require_readable(size_t stored) const {
  require_readable_size(static_cast<size_t>(std::min(weight_, kBoundless)), stored);
}

void require_readable_size(size_t size, size_t stored) {
  if (size <= most_expanded(stored)) return;
  throw Error(
      "a row of over 256 MB would shrink to under a 256th of its size, and could not be read back",
      "write Feather with --compression none, or use --compression lz4 for a long string");
}

}  // namespace decant
