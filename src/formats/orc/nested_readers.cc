#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/check.h"
#include "formats/orc/column_reader.h"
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

/// A row that is null has a null in every column.
class RowReader final : public ColumnReader {
 public:
  RowReader(const StripeContext& stripe, SchemaPtr fields)
      : ColumnReader(stripe, root_of(stripe.file)), fields_(std::move(fields)) {}

 private:
  /// Where the root is no struct, it is the only column, and rows have no streams of their own.
  static const Column& root_of(const File& file) {
    static const Column kNone{.id = SIZE_MAX};
    return file.columns[0].kind == Kind::kStruct ? file.columns[0] : kNone;
  }

  DataPtr read_values(const Presence& values) override {
    auto array = std::make_shared<arrow::ArrayData>();
    for (int i = 0; i < fields_->num_fields(); ++i) {
      array->child_data.push_back(
          in_column(fields_->field(i)->name(), [&] { return children[i]->read(values); }));
    }
    return array;
  }

  SchemaPtr fields_;
};

/// For maps too, whose keys and values are two columns with no struct around them.
class ListReader final : public ColumnReader {
 public:
  using ColumnReader::ColumnReader;

 private:
  DataPtr read_values(const Presence& values) override {
    const auto [offsets, total] = read_offsets(lengths_, values);
    arrow::ArrayDataVector items;
    for (const auto& child : children) items.push_back(child->read(Presence::all(total)));
    if (column.type->id() == arrow::Type::MAP && items[0]->null_count > 0) {
      lengths_.refuse("a map's key is null, and the statistics say that none is");
    }
    if (column.kind == Kind::kMap) {
      items = {arrow::ArrayData::Make(column.type->field(0)->type(), total, {nullptr}, items, 0)};
    }
    DataPtr array = make_array(values, {nullptr, offsets});
    array->child_data = std::move(items);
    return array;
  }

  IntegerDecoder& lengths_ = open_integers(StreamKind::kLength, /*is_signed=*/false);
};

/// Arrow's unions have no nulls of their own, so a null becomes one of the first member.
class UnionReader final : public ColumnReader {
 public:
  using ColumnReader::ColumnReader;

 private:
  DataPtr read_values(const Presence& values) override {
    Bytes tags;
    tags_.read(values.count, tags);
    std::vector<Buffer<int32_t>> slots(children.size());
    for (int32_t i = 0; i < values.count; ++i) {
      const auto tag = static_cast<uint8_t>(tags[i]);
      if (tag >= children.size()) tags_.refuse("a union's tag names no member");
      slots[tag].push(values.is_all() ? i : values.slots[i]);
    }
    arrow::ArrayDataVector members;
    for (size_t i = 0; i < children.size(); ++i) {
      members.push_back(children[i]->read({.length = values.length,
                                           .count = static_cast<int32_t>(slots[i].size()),
                                           .slots = slots[i],
                                           .bitmap = spread_validity(slots[i], values.length)}));
    }
    return arrow::ArrayData::Make(column.type, values.length,
                                  {nullptr, spread_as<char>(tags.data(), values)}, members, 0);
  }

  ByteDecoder& tags_ = open<ByteDecoder>(StreamKind::kData);
};

}  // namespace

std::unique_ptr<ColumnReader> make_row_reader(const StripeContext& stripe, SchemaPtr fields) {
  return std::make_unique<RowReader>(stripe, std::move(fields));
}

std::unique_ptr<ColumnReader> make_reader(const StripeContext& stripe, const Column& column) {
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
  for (const uint64_t id : column.subtypes) {
    reader->add_child(make_reader(stripe, stripe.file.columns[id]));
  }
  return reader;
}

}  // namespace decant::orc
