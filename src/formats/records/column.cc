#include "formats/records/column.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/type.h>

#include <algorithm>
#include <map>

#include "core/check.h"
#include "formats/records/map_keys.h"
#include "formats/validate.h"
#include "schema/carry.h"
#include "values/coded.h"
#include "values/declared.h"
#include "values/spread.h"
#include "values/take.h"

namespace decant::records {
namespace {

using arrow::Type;
using Presence = Numbered::Presence;
using Symbol = Numbered::Symbol;

/// Whether a slot lacks its value though the struct around it is there.
bool lacks_any(const uint8_t* valid, const uint8_t* present, size_t length) {
  if (present == nullptr) return std::memchr(valid, 0, length) != nullptr;
  uint8_t lacking = 0;
  for (size_t i = 0; i < length; ++i) lacking |= present[i] & (valid[i] ^ 1);
  return lacking != 0;
}

DataPtr string_array(std::span<const Symbol> symbols) {
  Buffer<int32_t> offsets;
  Bytes text;
  offsets.push(0);
  for (const Symbol& symbol : symbols) {
    text.append_text(symbol.name);
    offsets.push(static_cast<int32_t>(text.size()));
  }
  return arrow::ArrayData::Make(arrow::utf8(), std::ssize(symbols),
                                {nullptr, offsets.finish(), text.finish()}, 0);
}

}  // namespace

Column::Column(std::shared_ptr<arrow::Field> own_field)
    : width(4), field(std::move(own_field)), facts(numbered_of(*field)) {
  const TypePtr type = storage_type(field->type());
  for (const auto& inner : type->fields()) children.emplace_back(inner);
  if (!facts.symbols.empty()) {
    // Of several names for one number, the first counts.
    std::ranges::stable_sort(facts.symbols, {}, &Symbol::number);
    const auto aliases = std::ranges::unique(facts.symbols, {}, &Symbol::number);
    facts.symbols.erase(aliases.begin(), aliases.end());
  } else if (type->id() == Type::STRUCT) {
    layout = Layout::kStruct;
    width = 0;
  } else if (arrow::is_list_like(type->id())) {
    layout = Layout::kItems;
    drops_repeated_keys = type->id() == Type::MAP;
  } else if (arrow::is_binary_like(type->id())) {
    layout = Layout::kBytes;
  } else {
    width = type->id() == Type::BOOL ? 1 : type->byte_width();
  }
}

void Column::clear(size_t slot) {
  valid[slot] = 0;
  switch (layout) {
    case Layout::kFixed: std::memset(slots.data() + slot * width, 0, width); return;
    case Layout::kStruct:
      for (Column& child : children) child.clear(slot);
      return;
    case Layout::kBytes: text.truncate(text.size() - size_at(slot)); break;
    case Layout::kItems:
      for (uint32_t i = 0; i < size_at(slot); ++i) children[0].clear(--item_count);
  }
  set_size(slot, 0);
}

Column* Column::child_numbered(int32_t number) {
  const auto found = std::ranges::find_if(
      children, [number](const Column& child) { return child.facts.number == number; });
  return found == children.end() ? nullptr : &*found;
}

size_t Column::slot_bytes() const {
  size_t bytes = width + 1 + facts.default_json.value_or("").size();
  if (!facts.symbols.empty()) {
    bytes += std::ranges::max(facts.symbols, {}, [](const Symbol& own) {
               return own.name.size();
             }).name.size();
  }
  if (layout == Layout::kItems) return bytes;
  for (const Column& child : children) bytes += child.slot_bytes();
  return bytes;
}

void Column::draw_on(size_t& bytes) {
  allowance = &bytes;
  if (layout == Layout::kItems) item_bytes = children[0].slot_bytes();
  for (Column& child : children) child.draw_on(bytes);
}

void Column::refuse_items() {
  throw Error("the lists of a record would take over 256 MB in memory");
}

void Column::grow_items(size_t count) {
  const size_t needed = item_count + count;
  Column& items = children[0];
  items.reserve(std::clamp(2 * items.capacity + 16, needed, needed + *allowance / item_bytes));
}

void Column::reserve(size_t wanted) {
  if (layout == Layout::kBytes) text.room(0);
  // One more, since offsets are.
  slots.fill((wanted + 1) * width - slots.size(), 0);
  valid.fill(wanted - valid.size(), 0);
  capacity = wanted;
  if (layout == Layout::kItems) return;
  for (Column& child : children) child.reserve(wanted);
}

void Column::finish_children(arrow::ArrayData& data, size_t length, const uint8_t* present) {
  for (Column& child : children) {
    try {
      data.child_data.push_back(child.finish(length, present));
    } catch (Error& error) {
      std::string& path = error.problem().column;
      if (layout == Layout::kStruct) path = child.field->name() + (path.empty() ? "" : ".") + path;
      error.problem().row.reset();
      throw;
    }
  }
}

DataPtr Column::finish_values(size_t length, const uint8_t* present) {
  auto data = arrow::ArrayData::Make(field->type(), static_cast<int64_t>(length), {nullptr}, 0);
  if (facts.presence != Presence::kImplicit) present = valid.data();
  // Under a null, a field that is not nullable is zero or empty, unless that is no value.
  if (field->nullable() || (convert && present != nullptr)) {
    const PackedFlags bits = pack_flags({present, length});
    data->null_count = data->length - bits.set;
    if (data->null_count > 0) data->buffers[0] = bits.bitmap;
  }
  if (layout == Layout::kStruct) {
    finish_children(*data, length, present);
  } else if (layout == Layout::kItems) {
    data->buffers.push_back(sum_sizes(slots, length, item_count));
    children[0].reserve(std::max(item_count, children[0].capacity));
    finish_children(*data, std::exchange(item_count, 0), nullptr);
    if (drops_repeated_keys) drop_repeated_keys(*data);
  } else if (layout == Layout::kBytes) {
    data->buffers.push_back(sum_sizes(slots, length, text.size()));
    data->buffers.push_back(text.finish());
    if (!convert) require_utf8(*data);
  } else if (data->type->id() == Type::BOOL) {
    data->buffers.push_back(pack_flags({reinterpret_cast<uint8_t*>(slots.data()), length}).bitmap);
  } else {
    slots.truncate(length * width);
    data->buffers.push_back(slots.finish());
  }
  if (convert) convert(*data);
  return facts.symbols.empty() ? data : with_names(data);
}

DataPtr Column::with_names(const DataPtr& numbers) {
  if (!names_) names_ = string_array(facts.symbols);
  const std::span<const Symbol> known = facts.symbols;
  std::vector<Symbol> others;
  std::map<int32_t, int32_t> other_codes;
  auto* const values = numbers->GetMutableValues<int32_t>(1);
  for (int64_t i = 0; i < numbers->length; ++i) {
    int32_t& value = values[i];
    if (static_cast<size_t>(value) < known.size() && known[value].number == value) continue;
    const auto symbol = std::ranges::lower_bound(known, value, {}, &Symbol::number);
    if (symbol != known.end() && symbol->number == value) {
      value = static_cast<int32_t>(symbol - known.begin());
    } else if (!has(i) && facts.presence != Presence::kImplicit) {
      value = 0;
    } else {
      const auto [code, is_new] = other_codes.emplace(value, known.size() + others.size());
      if (is_new) others.push_back({value, std::to_string(value)});
      value = code->second;
    }
  }
  numbers->type = arrow::int32();
  if (!others.empty()) others.insert_range(others.begin(), known);
  const DataPtr coded = as_coded(*numbers, others.empty() ? names_ : string_array(others));
  return may_be_coded && others.empty() && !facts.default_json ? coded : decoded(*coded);
}

DataPtr Column::with_default(const DataPtr& data) const {
  const TypePtr& type = field->type();
  const ArrayPtr value = recast(
      parse_json_value(facts.default_json.value_or("null"), carried_type(type, holds_as_text)),
      type);
  Buffer<int32_t> positions;
  const auto length = static_cast<int32_t>(data->length);
  for (int32_t i = 0; i < length; ++i) positions.push(has(i) ? i : length);
  return take(unwrap(arrow::Concatenate({arrow::MakeArray(data), value}))->data(), positions);
}

DataPtr Column::finish(size_t length, const uint8_t* present) {
  const bool needs_value = facts.presence == Presence::kRequired || facts.default_json;
  const bool lacks_value = needs_value && length > 0 && lacks_any(valid.data(), present, length);
  if (lacks_value && !facts.default_json) {
    throw Error("the record lacks a field that the schema requires");
  }
  DataPtr data = finish_values(length, present);
  if (lacks_value) data = with_default(data);
  slots.clear();
  valid.clear();
  capacity = 0;
  return data;
}

}  // namespace decant::records
