#include "formats/parquet/repairs.h"

#include <arrow/array/data.h>
#include <parquet/metadata.h>

#include "core/check.h"
#include "formats/parquet/footer.h"
#include "formats/parquet/leaf_reader.h"
#include "values/calendar.h"
#include "values/coded.h"
#include "values/number.h"

namespace decant {
namespace {

using parquet::schema::GroupNode;
using parquet::schema::Node;
using parquet::schema::NodePtr;

const GroupNode& as_group(const Node& node) { return static_cast<const GroupNode&>(node); }

bool has_optional_key(const GroupNode& group) {
  if (!group.logical_type()->is_map() || group.field_count() != 1 || !group.field(0)->is_group()) {
    return false;
  }
  const GroupNode& entries = as_group(*group.field(0));
  return entries.field_count() == 2 && entries.field(0)->is_optional();
}

/// A copy, because a node knows its parent.
NodePtr copy_with_lists(const Node& node, bool is_entries) {
  if (node.is_primitive()) {
    const auto& leaf = static_cast<const parquet::schema::PrimitiveNode&>(node);
    return parquet::schema::PrimitiveNode::Make(leaf.name(), leaf.repetition(), leaf.logical_type(),
                                                leaf.physical_type(), leaf.type_length(),
                                                leaf.field_id());
  }
  const GroupNode& group = as_group(node);
  const bool becomes_list = has_optional_key(group);

  parquet::schema::NodeVector fields;
  for (int i = 0; i < group.field_count(); ++i) {
    fields.push_back(copy_with_lists(*group.field(i), becomes_list));
  }
  auto type = becomes_list ? parquet::LogicalType::List() : group.logical_type();
  if (is_entries || !type->is_nested()) type = nullptr;
  return GroupNode::Make(group.name(), group.repetition(), fields, type, group.field_id());
}

bool has_optional_keys(const Node& node) {
  if (node.is_primitive()) return false;
  bool found = has_optional_key(as_group(node));
  for (int i = 0; i < as_group(node).field_count(); ++i)
    found |= has_optional_keys(*as_group(node).field(i));
  return found;
}

}  // namespace

std::shared_ptr<parquet::FileMetaData> with_readable_maps(
    std::shared_ptr<parquet::FileMetaData> metadata) {
  const Node& root = *metadata->schema()->schema_root();
  if (!has_optional_keys(root)) return metadata;
  parquet::SchemaDescriptor layout;
  layout.Init(copy_with_lists(root, false));
  const FooterFrame frame(layout, metadata->key_value_metadata());
  const std::string footer = frame.before + std::string(kNoRowGroups) + frame.after;
  auto size = static_cast<uint32_t>(footer.size());
  return parquet::FileMetaData::Make(footer.data(), &size);
}

void Int96Units::scan(const ChunkPlace& chunk, const parquet::ColumnDescriptor& column,
                      int64_t rows, Allowance& allowance) {
  constexpr int64_t kBatch = 4096;
  LeafReader reader(chunk, column, arrow::fixed_size_binary(sizeof(parquet::Int96)));
  for (int64_t first = 0; first < rows; first += kBatch) {
    allowance.begin_batch(1);  // It cannot go back, so the batch has a row's limit.
    DataPtr values = reader.read(first, Picks::all(std::min(rows - first, kBatch)));
    if (is_coded(*values)) values = decoded(*values);
    for (const auto& value : std::span(values->GetValues<parquet::Int96>(1), values->length)) {
      const Int128 time = int96_nanos(value);
      nanos &= time == static_cast<int64_t>(time);
      micros &= int96_micros(value).has_value();
    }
  }
}

}  // namespace decant
