#include "formats/feather/describe.h"

#include <arrow/extension_type.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/feather.h>
#include <arrow/ipc/reader.h>
#include <arrow/type_traits.h>

#include <map>

#include "core/check.h"
#include "formats/feather/flat_table.h"
#include "formats/feather/version_1.h"
#include "schema/leaves.h"

// Field numbers are those of Arrow's Message.fbs, Schema.fbs and File.fbs.

namespace decant {
namespace {

using arrow::Type;

enum HeaderKind : uint8_t { kSchema = 1, kDictionaryBatch = 2, kRecordBatch = 3 };
constexpr int kVersion5 = 4;

/// A node's length and nulls, or a buffer's offset and size.
using Pair = std::array<int64_t, 2>;

/// One array of a batch.
struct Node {
  size_t leaf;  // That it counts toward: its own, or the first inside it.
  Type::type id;
  int64_t buffers;
};

class Describer {
 public:
  Describer(Source& source, SchemaPtr schema)
      : source_(source), layout_{.schema = std::move(schema), .rows = 0, .unit = "record batch"} {}

  FileLayout describe_file() {
    const int64_t end = size() - 10;
    const int64_t length = load<uint32_t>(read(end, 4).data());
    const std::string bytes = read(end - length, length);
    const FlatTable footer(bytes);
    plan(footer.table(1));
    for (const int blocks : {2, 3}) {
      for (int64_t i = 0; i < footer.size(blocks); ++i) {
        add_message(footer.item<std::array<int64_t, 3>>(blocks, i)[0]);
      }
    }
    layout_.splits = layout_.units > 1;
    return std::move(layout_);
  }

  FileLayout describe_stream() {
    for (std::optional<int64_t> next = 0; next;) next = add_message(*next);
    return std::move(layout_);
  }

 private:
  [[nodiscard]] int64_t size() const { return source_.size().value_or(0); }
  [[nodiscard]] int64_t checked(int64_t bytes) const {
    if (bytes < 0 || bytes > size()) FlatTable::refuse();
    return bytes;
  }
  [[nodiscard]] std::string read(int64_t offset, int64_t length) const {
    return source_.read_text(offset, checked(checked(offset) + checked(length)) - offset);
  }

  void plan(const std::optional<FlatTable>& schema) {
    if (!schema || !nodes_.empty()) FlatTable::refuse();
    for (int i = 0; i < layout_.schema->num_fields(); ++i) {
      plan(schema->table(1, i), layout_.schema->field(i)->type(), /*is_column=*/true);
    }
  }

  void plan(const FlatTable& field, TypePtr type, bool is_column) {
    if (type->id() == Type::EXTENSION) {
      type = static_cast<const arrow::ExtensionType&>(*type).storage_type();
    }
    const Type::type id = type->id();
    // A batch leaves out the validity that these types never have.
    const bool lacks_first = id == Type::NA || id == Type::RUN_END_ENCODED || arrow::is_union(id);
    nodes_.push_back({.leaf = layout_.leaves.size(),
                      .id = id,
                      .buffers = std::ssize(type->layout().buffers) - (lacks_first ? 1 : 0)});
    const std::optional<FlatTable> dictionary = field.table(4);
    if (dictionary) leaf_of_dictionary_[dictionary->number<int64_t>(0)] = layout_.leaves.size();
    for (int i = 0; i < type->num_fields(); ++i) {
      plan(field.table(5, i), type->field(i)->type(), /*is_column=*/false);
      if (id == Type::RUN_END_ENCODED && i == 0) layout_.leaves.pop_back();
    }
    if (type->num_fields() > 0) return;
    LeafLayout leaf{.bytes = 0, .encodings = {dictionary ? "dictionary" : "plain"}};
    leaf.range.add_unknown();
    const size_t count = leaves_of(arrow::Schema({arrow::field("", type)})).size();
    if (is_column && walkable_type(type)->num_fields() == 0) leaf.nulls = 0;
    layout_.leaves.insert(layout_.leaves.end(), count, leaf);
  }

  /// Returns where the next message starts; nothing after the end marker.
  std::optional<int64_t> add_message(int64_t offset) {
    auto length = load<int32_t>(read(offset, 4).data());
    if (length == -1) length = load<int32_t>(read(offset += 4, 4).data());
    if (length == 0) return std::nullopt;
    const std::string bytes = read(offset + 4, length);
    const FlatTable message(bytes);
    const std::optional<FlatTable> header = message.table(2);
    const int64_t body = checked(message.number<int64_t>(3));
    if (!header) FlatTable::refuse();
    switch (message.number<uint8_t>(1)) {
      case kSchema: plan(header); break;
      case kRecordBatch: add_batch(*header, message.number<int16_t>(0)); break;
      case kDictionaryBatch: add_dictionary(*header, body); break;
      default: FlatTable::refuse();
    }
    return offset + 4 + length + body;
  }

  void add_bytes(size_t leaf, int64_t bytes) {
    if (leaf >= layout_.leaves.size()) FlatTable::refuse();
    layout_.leaves[leaf].bytes = sum_of(layout_.leaves[leaf].bytes, checked(bytes));
  }

  void add_dictionary(const FlatTable& dictionary, int64_t bytes) {
    const auto leaf = leaf_of_dictionary_.find(dictionary.number<int64_t>(0));
    if (leaf == leaf_of_dictionary_.end()) return;  // It lies inside another.
    add_bytes(leaf->second, bytes);
    // A batch counts only the nulls among its indices.
    const std::optional<FlatTable> entries = dictionary.table(1);
    if (!entries || entries->item<Pair>(1, 0)[1] > 0) layout_.leaves[leaf->second].nulls.reset();
  }

  void add_batch(const FlatTable& batch, int version) {
    const auto rows = batch.number<int64_t>(0);
    if (rows < 0) FlatTable::refuse();
    layout_.rows = sum_of(layout_.rows, rows);
    ++layout_.units;
    const std::optional<FlatTable> compression = batch.table(3);
    layout_.codecs.insert(!compression                          ? "none"
                          : compression->number<int8_t>(0) == 0 ? "lz4"
                                                                : "zstd");
    int64_t buffer = 0;
    int64_t views = 0;
    for (int64_t i = 0; const Node& node : nodes_) {
      const int64_t nulls = node.id == Type::NA ? rows : batch.item<Pair>(1, i)[1];
      ++i;
      std::optional<int64_t>& all_nulls = layout_.leaves[node.leaf].nulls;
      all_nulls = sum_of(all_nulls, nulls);
      int64_t count = node.buffers + (arrow::is_union(node.id) && version < kVersion5 ? 1 : 0);
      if (arrow::is_binary_view_like(node.id)) count += checked(batch.item<int64_t>(4, views++));
      for (; count > 0; --count) add_bytes(node.leaf, batch.item<Pair>(2, buffer++)[1]);
    }
  }

  Source& source_;
  FileLayout layout_;
  std::vector<Node> nodes_;
  std::map<int64_t, size_t> leaf_of_dictionary_;
};

}  // namespace

FileLayout describe_feather(const std::shared_ptr<Source>& source, const ReadOptions& /*options*/) {
  const std::string head = source->read_text(0, 6);
  const auto file = as_arrow_file(source);
  if (head.starts_with("FEA1")) {
    return {.schema = open_feather_v1(source)->schema(), .codecs = {"none"}};
  }
  if (head == "ARROW1") {
    const SchemaPtr schema = unwrap(arrow::ipc::RecordBatchFileReader::Open(file))->schema();
    return Describer(*source, schema).describe_file();
  }
  const SchemaPtr schema = unwrap(arrow::ipc::RecordBatchStreamReader::Open(file))->schema();
  return Describer(*source, schema).describe_stream();
}

}  // namespace decant
