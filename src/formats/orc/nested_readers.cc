#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <numeric>

#include "core/check.h"
#include "formats/narrowing.h"
#include "formats/orc/column_reader.h"
#include "formats/weight.h"
#include "values/spread.h"

namespace decant::orc {
namespace {

class StructReader final : public ColumnReader {
 public:
  using ColumnReader::ColumnReader;

 private:
  DataPtr read_values(const Presence& values) override {
    DataPtr array = make_array(values, {nullptr});
    for (const auto& child : children) array->child_data.push_back(child->read(values));
    return array;
  }
};

/// The root struct with one of its columns, which is what it gives.
class RowReader final : public ColumnReader {
 public:
  using ColumnReader::ColumnReader;

 private:
  DataPtr read_values(const Presence& values) override { return children[0]->read(values); }
};

/// For maps too, whose keys and values are two columns with no struct around them.
class ListReader final : public ColumnReader {
 public:
  using ColumnReader::ColumnReader;

 private:
  DataPtr read_values(const Presence& values) override {
    Buffer<Stretch> stretches;
    if (item_weight_ == 0) item_weight_ = item_weight(*type->field(0)->type());
    const auto [offsets, total] = read_offsets(lengths_, values, item_weight_, stretches);
    if (total == 0 && !values.picks.is_all()) pass_items(stretches);
    Buffer<int32_t> positions;
    const Picks picks = values.picks.is_all() ? Picks::all(total) : items_of(stretches, positions);
    arrow::ArrayDataVector items;
    for (const auto& child : children) items.push_back(child->read(Presence::all(picks)));
    if (column.type->id() == arrow::Type::MAP && items[0]->null_count > 0) {
      lengths_.refuse("a map's key is null, and the statistics say that none is");
    }
    if (column.kind == Kind::kMap) {
      items = {arrow::ArrayData::Make(type->field(0)->type(), total, {nullptr}, items, 0)};
    }
    DataPtr array = make_array(values, {nullptr, offsets});
    array->child_data = std::move(items);
    return array;
  }

  /// A few at a time, since even those that are passed over take memory.
  void pass_items(std::span<Stretch> stretches) {
    constexpr size_t kMostAtOnce = 65'536;
    size_t left = 0;
    for (Stretch& stretch : stretches) left += std::exchange(stretch.passed, 0);
    while (left > 0) {
      const Picks none = Picks::none(std::min(left, kMostAtOnce));
      for (const auto& child : children) child->read(Presence::all(none));
      left -= none.length();
    }
  }

  Picks items_of(std::span<const Stretch> stretches, Buffer<int32_t>& positions) const {
    size_t length = 0;
    for (const Stretch& stretch : stretches) length += stretch.passed;
    at_byte(lengths_.offset(), [&] { Allowance::spend(std::exchange(length, 0), kSlotWeight); });
    for (const auto [passed, picked] : stretches) {
      length += passed + picked;
      if (length >= INT32_MAX)
        lengths_.refuse("a length is false, or a few rows have too many items");
      int32_t* const own = positions.extend(picked);
      std::iota(own, own + picked, static_cast<int32_t>(length - picked));
    }
    return {length, positions};
  }

  IntegerDecoder& lengths_ = open_integers(StreamKind::kLength, /*is_signed=*/false);
  int64_t item_weight_ = 0;
};

/// Arrow's unions have no nulls of their own, so a null becomes one of the first member.
class UnionReader final : public ColumnReader {
 public:
  using ColumnReader::ColumnReader;

 private:
  DataPtr read_values(const Presence& values) override {
    struct Member {
      int32_t stored = 0;
      Buffer<int32_t> positions;
      Buffer<int32_t> slots;
    };
    Bytes tags;
    tags_.read(values.picks.length(), tags);
    std::vector<Member> picked(children.size());
    for (int32_t done = 0, i = 0; std::cmp_less(done, tags.size()); ++done) {
      const auto tag = static_cast<uint8_t>(tags[done]);
      if (tag >= children.size()) tags_.refuse("a union's tag names no member");
      Member& member = picked[tag];
      if (std::cmp_equal(done, values.picks[i])) {
        member.positions.push(member.stored);
        member.slots.push(values.is_all() ? i : values.slots[i]);
        tags[i++] = tags[done];
      }
      ++member.stored;
    }
    arrow::ArrayDataVector members;
    for (const auto& [stored, positions, slots] : picked) {
      members.push_back(
          children[members.size()]->read({.length = values.length,
                                          .count = static_cast<int32_t>(slots.size()),
                                          .picks = Picks(stored, positions),
                                          .slots = slots,
                                          .bitmap = spread_validity(slots, values.length)}));
    }
    return arrow::ArrayData::Make(column.type, values.length,
                                  {nullptr, spread_as<char>(tags.data(), values)}, members, 0);
  }

  ByteDecoder& tags_ = open<ByteDecoder>(StreamKind::kData);
};

}  // namespace

std::unique_ptr<ColumnReader> make_top_reader(const StripeContext& stripe, const Column& column,
                                              const TypePtr& type) {
  std::unique_ptr<ColumnReader> reader = make_reader(stripe, column, type);
  reader->allow_codes();
  // Where the root is no struct, it is the only column.
  if (column.id == 0) return reader;
  auto rows = std::make_unique<RowReader>(stripe, stripe.file.columns[0]);
  rows->add_child(std::move(reader));
  return rows;
}

std::unique_ptr<ColumnReader> make_reader(const StripeContext& stripe, const Column& column,
                                          const TypePtr& type) {
  std::unique_ptr<ColumnReader> reader;
  switch (column.kind) {
    case Kind::kStruct: reader = std::make_unique<StructReader>(stripe, column); break;
    case Kind::kList:
    case Kind::kMap: reader = std::make_unique<ListReader>(stripe, column); break;
    case Kind::kUnion: reader = std::make_unique<UnionReader>(stripe, column); break;
    default:
      return arrow::is_binary_like(column.type->id()) ? make_string_reader(stripe, column)
                                                      : make_number_reader(stripe, column);
  }
  reader->set_type(type);
  if (type == column.type || column.kind == Kind::kUnion) {
    for (const uint64_t id : column.subtypes) {
      const Column& child = stripe.file.columns[id];
      reader->add_child(make_reader(stripe, child, child.type));
    }
    return reader;
  }
  // A map may be read as a list of structs, but ORC has no column for those.
  const auto holder = [&](const TypePtr& own) {
    return column.kind == Kind::kMap ? own->field(0)->type() : own;
  };
  for (int own = 0; const int i : kept_children(*holder(column.type), *holder(type))) {
    const Column& child = stripe.file.columns[column.subtypes[i]];
    reader->add_child(make_reader(stripe, child, holder(type)->field(own++)->type()));
  }
  return reader;
}

}  // namespace decant::orc
