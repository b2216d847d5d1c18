#include "formats/protobuf/decoder.h"

#include <arrow/array.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/strings.h"
#include "decant/error.h"
#include "formats/protobuf/plan.h"
#include "formats/protobuf/times.h"
#include "formats/protobuf/wire.h"
#include "schema/protobuf_schema.h"
#include "schema/stored_types.h"
#include "values/print.h"

namespace decant::protobuf {
namespace {

using records::Column;
using Step = Action::Step;

/// libprotobuf would keep the low 32 bits, which are another number.
[[noreturn, gnu::cold]] void refuse_wide(const Action& action, uint64_t number) {
  throw Error(fmt::format("field {} ({}) has 32 bits in the schema, and the record has {}",
                          action.field->facts.number.value_or(0), in_quotes(action.field->name),
                          static_cast<int64_t>(number)),
              "give it 64 bits in the schema");
}

template <Step kStep>
[[gnu::always_inline]] inline const char* decode_number(const Action& action, const char* at,
                                                        size_t slot) {
  Column& column = *action.column;
  if constexpr (kStep == Step::kFixed32) {
    column.put(slot, load<uint32_t>(at));
    return at + 4;
  } else if constexpr (kStep == Step::kFixed64) {
    column.put(slot, load<uint64_t>(at));
    return at + 8;
  } else {
    const uint64_t number = read_number(at);
    if constexpr (kStep == Step::kBool) {
      column.put(slot, number != 0);
    } else if constexpr (kStep == Step::kInt64 || kStep == Step::kSInt64) {
      column.put(slot, kStep == Step::kInt64 ? static_cast<int64_t>(number) : from_zigzag(number));
    } else {
      // Some writers give a negative int32 five bytes rather than ten.
      const uint64_t below_zero = kStep == Step::kInt32 ? uint64_t{1} << 31 : 0;
      if (number + below_zero > UINT32_MAX + below_zero) refuse_wide(action, number);
      column.put(slot, kStep == Step::kSInt32 ? static_cast<uint32_t>(from_zigzag(number))
                                              : static_cast<uint32_t>(number));
    }
    return at;
  }
}

template <Step kStep>
void decode_packed(const Action& action, const char* at, const char* end, size_t slot) {
  constexpr size_t kWidth = kStep == Step::kFixed32 ? 4 : kStep == Step::kFixed64 ? 8 : 0;
  size_t count = 0;
  if constexpr (kWidth > 0) {
    count = (end - at) / kWidth;
  } else {
    count = std::count_if(at, end, [](char byte) { return (byte & 0x80) == 0; });
  }
  const size_t first = action.list->add_items(slot, count);
  for (size_t i = 0; i < count; ++i) at = decode_number<kStep>(action, at, first + i);
  if (at != end) refuse_damaged("the last of some packed numbers is cut");
}

[[gnu::noinline]] const char* decode_packed(const Action& action, const char* at, const char* end,
                                            size_t slot) {
  const size_t size = read_size(at, end);
  end = at + size;
  switch (action.item_step) {
    case Step::kInt32: decode_packed<Step::kInt32>(action, at, end, slot); break;
    case Step::kUInt32: decode_packed<Step::kUInt32>(action, at, end, slot); break;
    case Step::kSInt32: decode_packed<Step::kSInt32>(action, at, end, slot); break;
    case Step::kInt64: decode_packed<Step::kInt64>(action, at, end, slot); break;
    case Step::kSInt64: decode_packed<Step::kSInt64>(action, at, end, slot); break;
    case Step::kBool: decode_packed<Step::kBool>(action, at, end, slot); break;
    case Step::kFixed32: decode_packed<Step::kFixed32>(action, at, end, slot); break;
    default: decode_packed<Step::kFixed64>(action, at, end, slot);
  }
  return end;
}

/// A message that comes again is merged with the first, which is what joining their bytes does.
const char* keep_message(Column& column, uint64_t tag, const char* at, const char* end,
                         size_t slot) {
  std::string_view bytes;
  if (wire_in(tag) == Wire::kGroup) {
    bytes = take_group(tag, at, end);
  } else {
    const size_t size = read_size(at, end);
    bytes = {std::exchange(at, at + size), size};
  }
  column.text.append_text(bytes);
  column.set_size(slot, column.size_at(slot) + bytes.size());
  column.mark(slot);
  return at;
}

class MessageDecoder final : public records::Decoder {
 public:
  /// For the messages inside a column of `json`, `path` and `depth` say where that lies.
  MessageDecoder(const ProtoMessage& message, const arrow::FieldVector& fields,
                 size_t most_rows = records::kBatchRows, const std::string& path = {},
                 int depth = 0)
      : Decoder(fields, most_rows),
        depth_(depth),
        plan_(message, row(), path,
              [this](Column& column, const ProtoMessage& inner, const std::string& own_path) {
                column.convert = [this, &inner, own_path](arrow::ArrayData& kept) {
                  to_json(kept, inner, own_path);
                };
              }) {}

 private:
  const char* decode(const char* at, const char* end, size_t slot) override {
    decode_fields(plan_.root(), at, end, slot);
    return end;
  }
  const char* decode_framed(const char* at, const char* end, size_t slot) override {
    const size_t size = read_size(at, end);
    decode_fields(plan_.root(), at, at + size, slot);
    return at + size;
  }

  void decode_fields(const MessagePlan& plan, const char* at, const char* end, size_t slot) {
    // A copy, since any store of a value might change the plan as far as the compiler knows.
    const std::span near = plan.near;
    while (at < end) {
      const uint64_t tag = read_short(at);
      const Action& action = tag < near.size() ? *near[tag] : plan.far_action(tag);
      at = decode_value(plan, action, tag, at, end, action.is_plain ? slot : prepare(action, slot));
    }
    if (at > end) refuse_damaged("a value runs past the end of its message");
  }

  /// The slot for a value that is an item, or that replaces another member of its oneof.
  static size_t prepare(const Action& action, size_t slot) {
    if (action.list != nullptr) return action.list->add_items(slot);
    Column* const last = std::exchange(*action.chosen, action.column);
    if (last != nullptr && last != action.column && last->has(slot)) last->clear(slot);
    return slot;
  }

  [[gnu::always_inline]] const char* decode_value(const MessagePlan& plan, const Action& action,
                                                  uint64_t tag, const char* at, const char* end,
                                                  size_t slot) {
    switch (action.step) {
      case Step::kInt32: return decode_number<Step::kInt32>(action, at, slot);
      case Step::kUInt32: return decode_number<Step::kUInt32>(action, at, slot);
      case Step::kSInt32: return decode_number<Step::kSInt32>(action, at, slot);
      case Step::kInt64: return decode_number<Step::kInt64>(action, at, slot);
      case Step::kSInt64: return decode_number<Step::kSInt64>(action, at, slot);
      case Step::kBool: return decode_number<Step::kBool>(action, at, slot);
      case Step::kFixed32: return decode_number<Step::kFixed32>(action, at, slot);
      case Step::kFixed64: return decode_number<Step::kFixed64>(action, at, slot);
      case Step::kBytes: {
        const size_t size = read_size(at, end);
        action.column->put_bytes(slot, at, size);
        return at + size;
      }
      case Step::kMessage: {
        const size_t size = read_size(at, end);
        if (action.marks) action.column->mark(slot);
        decode_fields(*action.inner, at, at + size, slot);
        return at + size;
      }
      case Step::kPacked: return decode_packed(action, at, end, slot);
      case Step::kSeconds:
      case Step::kNanos:
        store(&action.column->slots[slot * sizeof(Time) + (action.step == Step::kNanos ? 8 : 0)],
              read_number(at));
        return at;
      case Step::kSkipVarint: read_number(at); return at;
      case Step::kSkipFixed64: return at + 8;
      case Step::kSkipSized: {
        const size_t size = read_size(at, end);
        return at + size;
      }
      default: return decode_rare(plan, action, tag, at, end, slot);
    }
  }

  [[gnu::noinline]] const char* decode_rare(const MessagePlan& plan, const Action& action,
                                            uint64_t tag, const char* at, const char* end,
                                            size_t slot) {
    if (action.step == Step::kKept) return keep_message(*action.column, tag, at, end, slot);
    if (action.step == Step::kGroup) {
      const std::string_view inside = take_group(tag, at, end);
      if (action.marks) action.column->mark(slot);
      decode_fields(*action.inner, inside.data(), inside.data() + inside.size(), slot);
      return at;
    }
    at = skip_value(tag, at, end);
    if (action.step == Step::kOther) count_unknown(plan, tag);
    return at;
  }

  /// A known field of another wire type has a value, so it must not read as absent.
  void count_unknown(const MessagePlan& plan, uint64_t tag) {
    const int32_t number = number_in(tag);
    const auto same = plan.actions.lower_bound(tag_of(number, Wire::kVarint));
    if (same == plan.actions.end() || number_in(same->first) != number) {
      return unknown_fields().add(plan.path, number);
    }
    constexpr std::array kWires{"a varint", "64 bits", "a run of bytes", "a group", "", "32 bits"};
    const ProtoField& field = *std::ranges::find(
        plan.message->fields, number, [](const ProtoField& own) { return own.facts.number; });
    throw Error(fmt::format("field {} ({}) of {} is {} in the schema, and the record has {}",
                            number, in_quotes(field.name), plan.message->name, field.facts.wire,
                            kWires.at(tag & 7)),
                "check that the schema and --message are those of the data");
  }

  /// One more level of the message is decoded like any table, and printed; and so on down.
  void to_json(arrow::ArrayData& kept, const ProtoMessage& message, const std::string& path) {
    const auto count = static_cast<size_t>(kept.length - kept.GetNullCount());
    if (count == 0) return;
    if (depth_ == kDeepestMessage) refuse_depth();
    const arrow::FieldVector fields = shallow_fields(message);
    MessageDecoder inner(message, fields, std::min(count, records::kBatchRows), path, depth_ + 1);
    inner.lie_inside(*this);
    const auto* const offsets = kept.GetValues<int32_t>(1);
    Buffer<int32_t> ends;
    Bytes text;
    ends.push(0);
    const auto print_until = [&](int64_t end) {
      const Printed printed(arrow::MakeArray(inner.finish()), Style::kJson);
      for (size_t next = 0; std::ssize(ends) <= end; ends.push(static_cast<int32_t>(text.size()))) {
        if (kept.IsValid(std::ssize(ends) - 1)) text.append_text(printed[next++]);
      }
      require_short_json(text.size());
    };
    for (int64_t i = 0; i < kept.length; ++i) {
      if (kept.IsNull(i)) continue;
      if (inner.is_full()) print_until(i);
      inner.add({kept.GetValues<char>(2) + offsets[i], kept.GetValues<char>(2) + offsets[i + 1]});
    }
    print_until(kept.length);
    unknown_fields().add(inner.unknown_fields());
    kept.buffers = {kept.buffers[0], ends.finish(), text.finish()};
  }

  int depth_;
  Plan plan_;
};

class Delimited final : public records::Protocol {
 public:
  explicit Delimited(const Definition& definition) : proto(ProtoSchema::of(definition)) {
    stored = stored_schema_of(*proto);
    schema = with_restored_types(*stored, protobuf_holds);
  }

  [[nodiscard]] size_t measure(std::string_view bytes) const override {
    const char* at = bytes.data();
    if (bytes.size() < kLongestVarint && !take_varint(bytes)) return bytes.size() + 1;
    const char* const start = at;
    const uint64_t size = read_short(at);
    return std::min<uint64_t>(size, INT64_MAX) + (at - start);
  }

  [[nodiscard]] std::unique_ptr<records::Decoder> make_decoder(
      const arrow::FieldVector& fields) const override {
    return std::make_unique<MessageDecoder>(proto->root(), fields);
  }

  [[nodiscard]] std::string diagnose(std::string_view file) const override {
    try {
      MessageDecoder whole(proto->root(), stored->fields(), 1);
      whole.add(file);
      if (!whole.unknown_fields().empty()) return {};
    } catch (const Error&) {
      return {};
    }
    return "the file looks like a single message; decant reads streams, in which each message "
           "follows its length as a varint";
  }

  std::shared_ptr<const ProtoSchema> proto;
};

}  // namespace

std::shared_ptr<const records::Protocol> protocol(const Definition& definition) {
  // The files of a table mostly share one.
  thread_local std::shared_ptr<const Delimited> latest;
  if (!latest || latest->proto->definition != definition) {
    latest = std::make_shared<Delimited>(definition);
  }
  return latest;
}

}  // namespace decant::protobuf
