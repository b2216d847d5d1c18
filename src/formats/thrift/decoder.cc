#include "formats/thrift/decoder.h"

#include <arrow/array.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "decant/error.h"
#include "formats/thrift/wire.h"
#include "schema/carry.h"
#include "schema/thrift_schema.h"

namespace decant::thrift {
namespace {

using Kind = ThriftType::Kind;
using records::Column;

/// A place in the records, and where its values go.
struct Node {
  enum class Step : uint8_t {
    kBool,
    kByte,
    kI16,
    kI32,
    kI64,
    kDouble,
    kBytes,
    kUuid,
    kStruct,
    kList,
    kMap,
    kRecursion,  ///< A struct inside itself, whose bytes are kept for another decoder.
    kUnwanted,
  };

  [[nodiscard]] const Node* field(int16_t id) const {
    if (static_cast<size_t>(id) < by_id.size()) [[likely]]
      return by_id[id];
    const auto found = std::ranges::lower_bound(children, id, {}, &Node::id);
    return found != children.end() && found->id == id ? &*found : nullptr;
  }

  Step step = Step::kUnwanted;
  uint8_t code = 0;
  int16_t id = 0;
  Column* column = nullptr;
  std::vector<const Node*> by_id;  // For the low ids.
  std::vector<Node> children;      // Fields in order of id; or items; or keys and values.
  const ThriftType* type = nullptr;
  std::string path;
};

using Step = Node::Step;

Step step_of(Kind kind) {
  switch (kind) {
    case Kind::kBool: return Step::kBool;
    case Kind::kByte: return Step::kByte;
    case Kind::kI16: return Step::kI16;
    case Kind::kI32:
    case Kind::kEnum: return Step::kI32;
    case Kind::kI64: return Step::kI64;
    case Kind::kDouble: return Step::kDouble;
    case Kind::kString:
    case Kind::kBinary: return Step::kBytes;
    case Kind::kUuid: return Step::kUuid;
    case Kind::kList:
    case Kind::kSet: return Step::kList;
    case Kind::kMap: return Step::kMap;
    default: return Step::kStruct;
  }
}

template <class Wire>
class StructDecoder final : public records::Decoder {
 public:
  StructDecoder(const ThriftType& record, const arrow::FieldVector& fields, bool is_framed,
                const std::string& path, size_t most_rows = records::kBatchRows)
      : Decoder(fields, most_rows), root_(bind(record, &row(), path)), is_framed_(is_framed) {}

 private:
  Node bind(const ThriftType& type, Column* column, const std::string& path) {
    Node node{.code = code_of<Wire>(type.kind), .column = column, .type = &type, .path = path};
    if (column == nullptr) return node;
    node.step = step_of(type.kind);
    if (type.kind == Kind::kMap) {
      column->drops_repeated_keys = false;
      std::vector<Column>& entry = column->children[0].children;
      node.children.push_back(bind(*type.key, &entry.at(0), path));
      node.children.push_back(bind_item(*type.items, entry.at(1), path));
    } else if (type.has_items()) {
      node.children.push_back(bind_item(*type.items, column->children[0], path));
    } else if (type.has_fields() && column->layout == Column::Layout::kBytes) {
      node.step = Step::kRecursion;
      column->convert = [this, &type, path](arrow::ArrayData& data) { as_json(type, path, data); };
    } else if (type.has_fields()) {
      std::map<int32_t, Column*> wanted;
      for (Column& child : column->children) wanted[child.facts.number.value_or(0)] = &child;
      for (const ThriftType::Field& field : type.fields) {
        const std::string own = path.empty() ? field.name : path + "." + field.name;
        node.children.emplace_back(bind(*field.type, wanted[field.id], own)).id = field.id;
      }
      index(node);
    }
    return node;
  }

  /// A box's one field goes where the box would.
  Node bind_item(const ThriftType& type, Column& column, const std::string& path) {
    if (!type.is_box) return bind(type, &column, path);
    Node box{.step = Step::kStruct, .code = Wire::kStruct, .type = &type, .path = path};
    box.children.emplace_back(bind(*type.fields[0].type, &column, path)).id = type.fields[0].id;
    index(box);
    return box;
  }

  static void index(Node& node) {
    std::ranges::sort(node.children, {}, &Node::id);
    for (const Node& child : node.children) {
      if (child.id < 0 || std::cmp_greater(child.id, 64 + 4 * node.children.size())) continue;
      node.by_id.resize(child.id + 1);
      node.by_id.back() = &child;
    }
  }

  [[noreturn, gnu::cold]] static void refuse_type(const Node& node, uint8_t code) {
    throw Error(Problem{.reason = fmt::format("the record has the type {} here, and the schema {}",
                                              code_name<Wire>(code), node.type->text()),
                        .hint = "give the schema that it was written with, or leave the field out "
                                "with --select",
                        .column = node.path});
  }

  /// As in Thrift's libraries, the last of a field's values counts.
  static Column& emptied(const Node& node, size_t slot) {
    if (node.column->has(slot)) [[unlikely]]
      node.column->clear(slot);
    node.column->mark(slot);
    return *node.column;
  }

  [[gnu::always_inline]] const char* read_value(const Node& node, const char* at, const char* end,
                                                size_t slot) {
    Column* const column = node.column;
    switch (node.step) {
      case Step::kBool: column->put<uint8_t>(slot, Wire::flag(at)); return at;
      case Step::kByte: column->put(slot, *at); return at + 1;
      case Step::kI16: column->put(slot, Wire::template integer<int16_t>(at)); return at;
      case Step::kI32: column->put(slot, Wire::template integer<int32_t>(at)); return at;
      case Step::kI64: column->put(slot, Wire::template integer<int64_t>(at)); return at;
      case Step::kDouble: column->put(slot, Wire::real(at)); return at;
      case Step::kUuid: column->put(slot, load<Uuid>(at)); return at + kUuidBytes;
      case Step::kBytes: {
        const int64_t claimed = Wire::size(at);
        const size_t size = checked_size(claimed, at, end);
        column->put_bytes(slot, at, size);
        return at + size;
      }
      case Step::kStruct:
        if (column != nullptr) emptied(node, slot);
        return read_fields(node, at, end, slot);
      case Step::kList:
      case Step::kMap: return read_items(node, at, end, slot);
      case Step::kRecursion: {
        const char* const after = skip_struct<Wire>(at, end, 0);
        column->put_bytes(slot, at, after - at);
        return after;
      }
      case Step::kUnwanted: break;
    }
    std::unreachable();
  }

  const char* read_items(const Node& node, const char* at, const char* end, size_t slot) {
    const bool is_map = node.step == Step::kMap;
    const ItemsHead head = is_map ? Wire::map(at) : Wire::list(at);
    const size_t count = checked_size(head.count, at, end);
    Column& column = emptied(node, slot);
    if (count == 0) return at;
    const Node& item = node.children.back();
    if (head.item != item.code) refuse_type(item, head.item);
    if (is_map && head.key != node.children[0].code) refuse_type(node.children[0], head.key);
    const size_t first = column.add_items(slot, count);
    for (size_t i = first; i < first + count; ++i) {
      for (const Node& part : node.children) {
        require_byte(at, end);
        at = read_value(part, at, end, i);
      }
    }
    return at;
  }

  const char* read_fields(const Node& node, const char* at, const char* end, size_t slot) {
    for (int16_t id = 0;;) {
      require_byte(at, end);
      const FieldHead head = Wire::field(at, id);
      if (head.code == 0) return at;
      const Node* const field = node.field(id);
      if (field == nullptr || field->step == Step::kUnwanted) {
        at = skip_field<Wire>(head.code, at, end, 0);
        if (field == nullptr) unknown_fields().add(node.path, id);
      } else if (head.code != field->code) {
        refuse_type(*field, head.code);
      } else if (Wire::kIsCompact && head.code == Wire::kBool) {
        field->column->put<uint8_t>(slot, head.is_true);
      } else {
        at = read_value(*field, at, end, slot);
      }
    }
  }

  const char* decode(const char* at, const char* end, size_t slot) override {
    try {
      return read_fields(root_, at, end, slot);
    } catch (const Cut&) {
      refuse_damaged("its fields go on past its end");
    }
  }

  const char* decode_framed(const char* at, const char* end, size_t slot) override {
    if (!is_framed_) return decode(at, end, slot);
    const auto size = Binary::integer<uint32_t>(at);
    if (decode(at, at + size, slot) != at + size) refuse_damaged("it ends before its frame does");
    return at + size;
  }

  /// Decodes one more level of a struct inside itself.
  void as_json(const ThriftType& type, const std::string& path, arrow::ArrayData& data) {
    const auto* const offsets = data.GetValues<int32_t>(1);
    const char* const bytes = data.GetValues<char>(2, 0);
    if (offsets[data.length] == 0) return;
    const auto inner = std::make_unique<StructDecoder>(
        type, thrift_fields(type), false, path, std::min<size_t>(data.length, records::kBatchRows));
    inner->lie_inside(*this);
    Buffer<int32_t> ends;
    Bytes text;
    ends.push(0);
    for (int64_t first = 0, next = 0; first < data.length;) {
      for (; next < data.length && !inner->is_full(); ++next) {
        if (offsets[next + 1] > offsets[next])
          inner->add({bytes + offsets[next], bytes + offsets[next + 1]});
      }
      const ArrayPtr texts =
          inner->is_empty() ? nullptr : recast(arrow::MakeArray(inner->finish()), arrow::utf8());
      for (int64_t i = 0; first < next; ++first) {
        if (offsets[first + 1] > offsets[first])
          text.append_text(static_cast<const arrow::StringArray&>(*texts).GetView(i++));
        require_short_json(text.size());
        ends.push(static_cast<int32_t>(text.size()));
      }
    }
    unknown_fields().add(inner->unknown_fields());
    data.buffers[1] = ends.finish();
    data.buffers[2] = text.finish();
  }

  Node root_;
  bool is_framed_;
};

}  // namespace

template <class Wire>
std::unique_ptr<records::Decoder> make_decoder(const ThriftType& record,
                                               const arrow::FieldVector& fields, bool is_framed) {
  return std::make_unique<StructDecoder<Wire>>(record, fields, is_framed, "");
}

template std::unique_ptr<records::Decoder> make_decoder<Binary>(const ThriftType&,
                                                                const arrow::FieldVector&, bool);
template std::unique_ptr<records::Decoder> make_decoder<Compact>(const ThriftType&,
                                                                 const arrow::FieldVector&, bool);

}  // namespace decant::thrift
