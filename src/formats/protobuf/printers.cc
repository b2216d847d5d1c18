#include "formats/protobuf/printers.h"

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <fmt/format.h>

#include <map>

#include "core/check.h"
#include "core/strings.h"
#include "formats/protobuf/leaf_printers.h"
#include "formats/records/map_keys.h"
#include "schema/carry.h"
#include "schema/protobuf_schema.h"
#include "values/piece_strings.h"

namespace decant::protobuf {
namespace {

using Presence = Numbered::Presence;
using Role = ProtoMessage::Role;

std::vector<PrinterPtr> make_printers(const ProtoMessage& message, const arrow::FieldVector& fields,
                                      int depth);

/// A reader would keep only the last member of a oneof that is set.
class Oneofs {
 public:
  explicit Oneofs(const ProtoMessage& message) : message_(message) {
    for (size_t i = 0; i < message.fields.size(); ++i) {
      if (const std::string& name = message.fields[i].facts.oneof; !name.empty())
        members_[name].push_back(i);
    }
  }

  /// `values_of(i)` gives field `i` of some rows.
  template <class ValuesOf>
  void require_one(size_t count, ValuesOf values_of) {
    for (const auto& [name, members] : members_) {
      set_.assign(count, nullptr);
      for (const size_t member : members) mark(values_of(member), message_.fields[member]);
    }
  }

 private:
  void mark(const Selection& values, const ProtoField& field) {
    const uint8_t* const validity = values.array->GetValues<uint8_t>(0, 0);
    values.for_each([&](size_t i, int64_t at) {
      if (validity != nullptr && !arrow::bit_util::GetBit(validity, at)) return;
      if (const ProtoField* const other = std::exchange(set_[i], &field)) {
        throw Error(fmt::format("{} and {} both have a value, and the oneof {} holds only one",
                                in_quotes(other->name), in_quotes(field.name),
                                in_quotes(field.facts.oneof)));
      }
    });
  }

  const ProtoMessage& message_;
  std::map<std::string_view, std::vector<size_t>> members_;
  std::vector<const ProtoField*> set_;
};

/// A struct's fields, one after the other.
class FieldsPrinter final : public Printer {
 public:
  FieldsPrinter(const ProtoMessage& message, const arrow::FieldVector& fields, int depth)
      : Printer({}), fields_(make_printers(message, fields, depth), ""), oneofs_(message) {}

 private:
  void print_values(const Selection& values) override {
    oneofs_.require_one(values.count, [&](size_t i) { return values.child(i); });
    for (size_t i = 0; i < fields_.size(); ++i) fields_.print(i, values.child(i));
    each(values, fields_.bytes(values.count),
         [&](char* out, size_t i, int64_t) { return fields_.put_row(out, i); });
  }

  Joiner fields_;
  Oneofs oneofs_;
};

/// JSON text is read as one more level of the message, and so on down. A key that it lacks is a
/// field that is absent.
class JsonPrinter final : public Printer {
 public:
  JsonPrinter(const ProtoMessage& message, int depth)
      : Printer({}), message_(message), depth_(depth) {}

 private:
  void print_values(const Selection& values) override {
    if (depth_ == kDeepestMessage) refuse_depth();
    const ArrayPtr strings = strings_of_pieces(strings_.of(values), values.count);
    arrow::FieldVector fields = shallow_fields(message_);
    for (size_t i = 0; auto& field : fields) {
      field = field->WithNullable(message_.fields[i++].facts.presence != Presence::kRequired);
    }
    const auto count = static_cast<int64_t>(values.count);
    const ArrayPtr rows = recast(strings, arrow::struct_(fields));
    // Not kept, since a tree has ever more paths.
    FieldsPrinter inner(message_, fields, depth_ + 1);
    const Pieces pieces = inner.print(Selection::of(*rows->data(), 0, count));
    each(values, pieces.bytes,
         [&](char* out, size_t i, int64_t) { return put_piece(out, pieces[i]); });
  }

  const ProtoMessage& message_;
  int depth_;
  StringPieces strings_;
};

/// A tag and a size before each of `inside`'s pieces, or a group's tags around it.
class MessagePrinter final : public Printer {
 public:
  MessagePrinter(const Setting& setting, const ProtoField& field, PrinterPtr inside)
      : Printer(setting),
        is_group_(field.kind == ProtoField::Kind::kGroup),
        tag_(field.facts.number.value_or(0), wire_of(field.kind)),
        end_tag_(field.facts.number.value_or(0), Wire::kGroupEnd),
        inside_(std::move(inside)) {}

 private:
  char* put(char* out, std::string_view inside) const {
    out = tag_.put(out);
    return is_group_ ? end_tag_.put(put_piece(out, inside))
                     : put_piece(put_varint(out, inside.size()), inside);
  }

  void print_values(const Selection& values) override {
    const Pieces pieces = inside_->print(values);
    each(values, pieces.bytes + values.count * kLongestHead,
         [&](char* out, size_t i, int64_t) { return put(out, pieces[i]); });
  }

  bool is_group_;
  Tag tag_;
  Tag end_tag_;
  PrinterPtr inside_;
};

class RepeatedPrinter final : public ListPrinter {
 public:
  RepeatedPrinter(const Setting& setting, const ProtoField& field, PrinterPtr items)
      : ListPrinter(setting, std::move(items)), field_(field) {}

 private:
  static void require_unique_keys(const Selection& maps) {
    const auto* const offsets = maps.array->GetValues<int32_t>(1, 0);
    maps.for_each([&](size_t, int64_t at) {
      if (records::replaced_entries(*maps.array->child_data[0], offsets + at, 1).empty()) return;
      throw Error("a map has a key twice, and Protobuf's readers keep only the last");
    });
  }

  void print_values(const Selection& lists) override {
    if (field_.message != nullptr && field_.message->role == Role::kMapEntry)
      require_unique_keys(lists);
    if (!field_.is_packed) {
      return each_list(lists, 0, [](char* out, int32_t, auto put_items) { return put_items(out); });
    }
    const Tag tag(field_.facts.number.value_or(0), Wire::kSized);
    each_list(lists, kLongestHead, [&](char* out, int32_t count, auto put_items) {
      return count == 0 ? out : put_sized(tag.put(out), put_items);
    });
  }

  const ProtoField& field_;
};

PrinterPtr make_printer(const ProtoField& field, const arrow::Field& column, bool is_entry,
                        int depth);

PrinterPtr make_inside_printer(const ProtoMessage& message, const arrow::Field& column, int depth) {
  const arrow::DataType& type = *column.type();
  const bool is_time = message.role == Role::kTimestamp || message.role == Role::kDuration;
  if (is_time) return make_time_printer(message.role == Role::kTimestamp);
  if (message.role == Role::kBox) {
    return make_printer(message.fields[0], *column.WithNullable(false), false, depth);
  }
  if (type.id() != arrow::Type::STRUCT) return std::make_unique<JsonPrinter>(message, depth);
  return std::make_unique<FieldsPrinter>(message, type.fields(), depth);
}

/// For one value. It may be left out for a null, unless it `has_place`, as an item does.
PrinterPtr make_value_printer(const ProtoField& field, const arrow::Field& column, bool has_place,
                              int depth) {
  Setting setting;
  if (column.nullable() && !has_place) setting.null = "";
  if (field.message == nullptr) {
    const Tag tag(field.facts.number.value_or(0), wire_of(field.kind));
    return make_leaf_printer(setting, field, field.is_packed ? Tag() : tag,
                             !has_place && field.facts.presence == Presence::kImplicit);
  }
  if (column.nullable() && has_place) {  // Only an empty box can stand for null there.
    const int32_t number = field.facts.number.value_or(0);
    Bytes empty;
    append_varint(tag_of(number, wire_of(field.kind)), empty);
    append_varint(field.kind == ProtoField::Kind::kGroup ? tag_of(number, Wire::kGroupEnd) : 0,
                  empty);
    setting.null = empty.bytes();
  }
  return std::make_unique<MessagePrinter>(setting, field,
                                          make_inside_printer(*field.message, column, depth));
}

PrinterPtr make_printer(const ProtoField& field, const arrow::Field& column, bool is_entry,
                        int depth) {
  if (!field.is_repeated) {
    const bool has_place = is_entry || field.facts.presence == Presence::kRequired;
    return make_value_printer(field, column, has_place, depth);
  }
  return std::make_unique<RepeatedPrinter>(
      Setting{.null = column.nullable() ? std::optional("") : std::nullopt}, field,
      make_value_printer(field, *column.type()->field(0), /*has_place=*/true, depth));
}

std::vector<PrinterPtr> make_printers(const ProtoMessage& message, const arrow::FieldVector& fields,
                                      int depth) {
  std::vector<PrinterPtr> printers;
  printers.reserve(fields.size());
  for (const auto& field : fields) {
    printers.push_back(make_printer(message.fields.at(printers.size()), *field,
                                    message.role == Role::kMapEntry, depth));
  }
  return printers;
}

}  // namespace

PrintRows delimited_rows(const ProtoMessage& message, const arrow::FieldVector& columns) {
  return [joiner = Joiner(make_printers(message, columns, 0), ""), oneofs = Oneofs(message),
          rows = Bytes()](const arrow::RecordBatch& batch, Bytes& out) mutable {
    oneofs.require_one(batch.num_rows(), [&](size_t i) {
      return Selection::of(*batch.column_data()[i], 0, batch.num_rows());
    });
    rows.clear();
    size_t start = 0;
    joiner.append_rows(batch, rows, [&] {
      const std::string_view row = rows.bytes().substr(std::exchange(start, rows.size()));
      out.end_at(put_piece(put_varint(out.room(kLongestVarint + row.size()), row.size()), row));
    });
  };
}

}  // namespace decant::protobuf
