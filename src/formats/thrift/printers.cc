#include "formats/thrift/printers.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/check.h"
#include "core/strings.h"
#include "formats/thrift/leaf_printer.h"
#include "formats/thrift/wire.h"
#include "schema/carry.h"
#include "schema/thrift_schema.h"
#include "values/coded.h"
#include "values/declared.h"
#include "values/piece_strings.h"

namespace decant::thrift {
namespace {

using Kind = ThriftType::Kind;

template <class Wire>
PrinterPtr make_printer(const ThriftType& type, const Setting& setting);

/// The fields of structs, side by side. A null is an empty piece. The compact protocol has the step
/// from the last field that is there in a piece's first byte, so that is filled in on joining.
template <class Wire>
class Fields {
 public:
  explicit Fields(const ThriftType& type) : type_(type) {
    for (size_t i = 0; const ThriftType::Field& field : type.fields) {
      const bool is_nullable = field.presence != ThriftType::Field::Presence::kRequired;
      members_.push_back(
          {.field = &field,
           .place = i++,
           .printer = make_printer<Wire>(
               *field.type, {.prefix = head_of(field),
                             .null = is_nullable ? std::optional("") : std::nullopt})});
    }
    std::ranges::sort(members_, {}, [](const Member& member) { return member.field->id; });
  }

  /// `values_of(place)` gives a field's values. Returns how many bytes `put` needs for them all.
  template <class ValuesOf>
  size_t print(size_t rows, ValuesOf values_of) {
    size_t bytes = rows;
    columns_.clear();
    for (Member& member : members_) {
      const Pieces pieces = in_column(
          member.field->name, [&] { return member.printer->print(values_of(member.place)); });
      columns_.emplace_back(pieces.text.data(), pieces.spans.data(), member.field->id);
      bytes += pieces.bytes + (Wire::kIsCompact ? rows * kLongestId : 0);
    }
    if (type_.kind == Kind::kUnion) require_one_member(rows);
    return bytes;
  }

  char* put(char* out, size_t row) const {
    int last = 0;
    for (const Column& column : columns_) {
      const Span span = column.spans[row];
      const std::string_view piece(column.text + span.at, span.size);
      if constexpr (Wire::kIsCompact) {
        if (span.size == 0) continue;
        const int step = column.id - std::exchange(last, column.id);
        if (step < 1 || step > 15) [[unlikely]] {
          *out = piece[0];
          out = put_piece(Wire::put_integer(out + 1, column.id), piece.substr(1));
        } else {
          char* const start = std::exchange(out, put_piece(out, piece));
          *start = static_cast<char>(piece[0] | step << 4);
        }
      } else {
        out = put_piece(out, piece);
      }
    }
    *out = 0;
    return out + 1;
  }

 private:
  static constexpr size_t kLongestId = 3;

  struct Member {
    const ThriftType::Field* field;
    size_t place;
    PrinterPtr printer;
  };
  struct Column {
    const char* text;
    const Span* spans;
    int id;
  };

  static std::string head_of(const ThriftType::Field& field) {
    const auto code = static_cast<char>(code_of<Wire>(field.type->kind));
    if (!Wire::kIsCompact)
      return {code, static_cast<char>(field.id >> 8), static_cast<char>(field.id)};
    return code == Wire::kBool ? std::string() : std::string{code};  // A bool is its own code.
  }

  void require_one_member(size_t rows) const {
    for (size_t row = 0; row < rows; ++row) {
      const auto set = std::ranges::count_if(
          columns_, [row](const Column& column) { return column.spans[row].size > 0; });
      if (set == 1) continue;
      throw Error(fmt::format("the union {} takes one member, and a value has {}",
                              in_quotes(type_.name), set));
    }
  }

  const ThriftType& type_;
  std::vector<Member> members_;
  std::vector<Column> columns_;
};

/// Its fields' printers are made on first use, since a struct may lie inside itself.
template <class Wire>
class StructPrinter final : public Printer {
 public:
  StructPrinter(const ThriftType& type, const Setting& setting, bool is_box)
      : Printer(setting), type_(type), is_box_(is_box) {}

 private:
  void print_values(const Selection& values) override {
    if (!fields_) fields_ = std::make_unique<Fields<Wire>>(type_);
    if (is_box_ || values.array->type->id() == arrow::Type::STRUCT) return print_structs(values);
    const Descent descent;
    const ArrayPtr structs = parse_level(values);
    print_structs(Selection::of(*structs->data(), 0, structs->length()));
  }

  void print_structs(const Selection& values) {
    const size_t bytes = fields_->print(
        values.count, [&](size_t place) { return is_box_ ? values : values.child(place); });
    each(values, bytes, [&](char* out, size_t i, int64_t /*at*/) { return fields_->put(out, i); });
  }

  /// Where a struct lies inside itself it is JSON text, which is read as one more level.
  ArrayPtr parse_level(const Selection& values) {
    if (!level_) {
      // A field with a default may be absent there too.
      arrow::FieldVector fields = thrift_fields(type_);
      for (size_t i = 0; auto& field : fields) {
        field = field->WithNullable(type_.fields[i++].presence !=
                                    ThriftType::Field::Presence::kRequired);
      }
      level_ = arrow::struct_(fields);
    }
    const ArrayPtr strings = strings_of_pieces(strings_.of(values), values.count);
    return recast(recast(strings, level_), carried_type(level_, thrift_holds));
  }

  const ThriftType& type_;
  bool is_box_;
  std::unique_ptr<Fields<Wire>> fields_;
  TypePtr level_;
  StringPieces strings_;
};

template <class Wire>
PrinterPtr make_item_printer(const ThriftType& type) {
  if (!type.is_box) return make_printer<Wire>(type, {});
  return std::make_unique<StructPrinter<Wire>>(type, Setting{.null = std::string(1, '\0')}, true);
}

template <class Wire>
class ItemsPrinter final : public ListPrinter {
 public:
  ItemsPrinter(const ThriftType& type, const Setting& setting)
      : ListPrinter(setting, items_of(type)), type_(type) {}

 private:
  static PrinterPtr items_of(const ThriftType& type) {
    if (type.key == nullptr) return make_item_printer<Wire>(*type.items);
    std::vector<PrinterPtr> entry;
    entry.push_back(make_printer<Wire>(*type.key, {}));
    entry.push_back(make_item_printer<Wire>(*type.items));
    return make_struct_printer({}, std::move(entry), "");
  }

  void print_values(const Selection& lists) override {
    const uint8_t item = code_of<Wire>(type_.items->kind);
    const uint8_t key = type_.key == nullptr ? 0 : code_of<Wire>(type_.key->kind);
    each_list(lists, kLongestHead, [=](char* out, int32_t count, auto put_items) {
      return put_items(key == 0 ? Wire::put_list(out, item, count)
                                : Wire::put_map(out, key, item, count));
    });
  }

  const ThriftType& type_;
};

template <class Wire>
PrinterPtr make_printer(const ThriftType& type, const Setting& setting) {
  if (type.has_fields()) return std::make_unique<StructPrinter<Wire>>(type, setting, false);
  if (type.has_items()) return std::make_unique<ItemsPrinter<Wire>>(type, setting);
  return make_leaf_printer<Wire>(type, setting);
}

}  // namespace

template <class Wire>
PrintRows record_printer(const ThriftType& record) {
  return [&record, fields = Fields<Wire>(record)](const arrow::RecordBatch& batch,
                                                  Bytes& out) mutable {
    arrow::ArrayDataVector columns = batch.column_data();
    for (size_t i = 0; i < columns.size(); ++i) {
      // An entry of a dictionary that no row uses must not be refused.
      const Kind kind = record.fields[i].type->kind;
      if (kind > Kind::kBinary && is_coded(*columns[i])) columns[i] = decoded(*columns[i]);
    }
    // Few enough for the pieces to stay in the second-level cache.
    const int64_t step = std::clamp<int64_t>(8192 / (batch.num_columns() + 1), 128, 1024);
    for (int64_t first = 0; first < batch.num_rows(); first += step) {
      const int64_t rows = std::min(step, batch.num_rows() - first);
      char* at = out.room(fields.print(
          rows, [&](size_t place) { return Selection::of(*columns[place], first, rows); }));
      for (int64_t row = 0; row < rows; ++row) at = fields.put(at, row);
      out.end_at(at);
    }
  };
}

template PrintRows record_printer<Binary>(const ThriftType&);
template PrintRows record_printer<Compact>(const ThriftType&);

}  // namespace decant::thrift
