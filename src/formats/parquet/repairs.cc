#include "formats/parquet/repairs.h"

#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "core/check.h"
#include "formats/parquet/footer.h"
#include "values/calendar.h"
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

  // The schema is replaced and the rest stays. The row count follows the schema, so the old one
  // ends a field header before the footer starts to differ from one without rows.
  const std::string old_footer = metadata->SerializeToString();
  const std::string without_rows = metadata->Subset({})->SerializeToString();
  const auto parting = std::ranges::mismatch(old_footer, without_rows).in1;
  const std::string footer =
      frame.before + (metadata->num_rows() == 0 ? std::string(kNoRowGroups) + frame.after
                                                : std::string(parting - 1, old_footer.end()));
  auto size = static_cast<uint32_t>(footer.size());
  return parquet::FileMetaData::Make(footer.data(), &size);
}

Int128 int96_nanos(const parquet::Int96& value) {
  constexpr int64_t kJulianDayOf1970 = 2'440'588;
  const int64_t days = int64_t{value.value[2]} - kJulianDayOf1970;
  return Int128{days} * kSecondsPerDay * kNanosPerSecond + load<int64_t>(&value);
}

Int96Units scan_int96(parquet::ParquetFileReader& file, int column) {
  constexpr int kBatch = 4096;
  std::vector<parquet::Int96> values(kBatch);
  std::vector<int16_t> definitions(kBatch);
  std::vector<int16_t> repetitions(kBatch);
  Int96Units units;
  for (int group = 0; group < file.metadata()->num_row_groups(); ++group) {
    const auto reader =
        std::static_pointer_cast<parquet::Int96Reader>(file.RowGroup(group)->Column(column));
    for (int64_t count = 0; reader->HasNext();) {
      reader->ReadBatch(kBatch, definitions.data(), repetitions.data(), values.data(), &count);
      for (const parquet::Int96& value : std::span(values).first(count)) {
        const Int128 nanos = int96_nanos(value);
        units.nanos &= nanos == static_cast<int64_t>(nanos);
        units.micros &= nanos % 1000 == 0 && nanos / 1000 == static_cast<int64_t>(nanos / 1000);
      }
    }
  }
  return units;
}

}  // namespace decant
