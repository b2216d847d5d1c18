#include "formats/sequencefile/maps.h"

#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "decant/error.h"
#include "formats/hadoop/writable.h"
#include "formats/sequencefile/record_reader.h"
#include "schema/carry.h"
#include "values/row_values.h"

namespace decant::sequencefile {
namespace {

using enum Writable::Kind;
using hadoop::load_big;

/// Goes through one map after another.
class MapCursor {
 public:
  /// Returns how many entries the map claims.
  int32_t begin(std::string_view map) {
    rest_ = map;
    classes_.clear();
    for (int left = take_byte(); left > 0; --left) {
      const int8_t id = take_byte();
      classes_.emplace_back(id, take(load_big<uint16_t>(take(2).data())));
    }
    const auto count = load_big<int32_t>(take(4).data());
    if (count < 0) refuse();
    return count;
  }

  /// Empty for a standard class that decant does not know.
  std::string_view take_class() {
    const int8_t id = take_byte();
    const auto own = std::ranges::find(classes_, id, [](const auto& pair) { return pair.first; });
    return own != classes_.end() ? own->second : standard_class(id);
  }

  std::string_view take_value(Writable::Kind kind) {
    const char* at = rest_.data();
    int64_t size = 0;
    switch (kind) {
      case kVInt:
      case kVLong: hadoop::read_vint(at); break;
      case kText: size = hadoop::read_vint(at); break;
      case kBytes: size = load_big<int32_t>(std::exchange(at, at + 4)); break;
      case kOldText: size = load_big<uint16_t>(std::exchange(at, at + 2)); break;
      default: size = static_cast<int64_t>(width_of(kind).value_or(0));
    }
    if (size < 0) refuse();
    return take(static_cast<size_t>(size) + (at - rest_.data()));
  }

  void end() const {
    if (!rest_.empty()) refuse();
  }

 private:
  [[noreturn]] static void refuse() {
    throw Error("the record here is damaged: its map's entries do not fill its bytes exactly");
  }
  std::string_view take(size_t size) {
    if (size > rest_.size()) refuse();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  int8_t take_byte() { return load<int8_t>(take(1).data()); }

  std::string_view rest_;
  std::vector<std::pair<int8_t, std::string_view>> classes_;
};

/// Calls `on_entry(cursor)` to take each entry, and `on_end()` after each map.
template <class OnEntry, class OnEnd>
void for_each_entry(const Cells& cells, OnEntry on_entry, OnEnd on_end) {
  MapCursor cursor;
  for (size_t i = 0; i < cells.count; ++i) {
    try {
      for (int32_t left = cursor.begin(cells[i]); left > 0; --left) on_entry(cursor);
      cursor.end();
    } catch (Error& error) {
      error.problem().row = i + 1;
      throw;
    }
    on_end();
  }
}

[[noreturn]] void refuse_class(std::string_view found, const Writable& wanted) {
  throw Error(fmt::format("this map holds {}, where the file's first maps hold {}",
                          found.empty() ? "another class" : found, wanted.name),
              "--cast COLUMN=binary reads the maps' bytes");
}

/// The keys or the values of some maps.
struct Items {
  void add(std::string_view bytes) {
    marks.push(marks_in(text, bytes.begin(), bytes.end()));
    rows.push(row);
  }
  [[nodiscard]] DataPtr decode(const Writable& writable) const {
    try {
      return decode_writables(writable, cells_of(text, marks), writable.type());
    } catch (Error& error) {
      std::optional<int64_t>& place = error.problem().row;
      if (place) place = rows[*place - 1];
      throw;
    }
  }

  const char* text;
  int32_t row = 1;
  Buffer<Marks> marks;
  Buffer<int32_t> rows;
};

class MapPrinter final : public ListPrinter {
 public:
  MapPrinter(const Setting& setting, PrinterPtr entries, Bytes classes)
      : ListPrinter(setting, std::move(entries)), classes_(std::move(classes)) {}

 private:
  void print_values(const Selection& maps) override {
    each_list(maps, classes_.size() + 4, [&](char* out, int32_t count, auto put_entries) {
      out = put_piece(out, classes_.bytes());
      store(out, std::byteswap(count));
      return put_entries(out + 4);
    });
  }

  Bytes classes_;
};

}  // namespace

std::optional<Writable> survey_maps(const Writable& maps, const Cells& cells) {
  std::array<std::set<std::string>, 2> classes;
  try {
    const auto note_entry = [&](MapCursor& cursor) {
      for (std::set<std::string>& seen : classes) {
        const Writable found = Writable::named(cursor.take_class());
        // Nothing says where a value of an unknown class ends.
        if (found.kind == kOpaque || found.kind == kMap) throw Error("the class is not known");
        cursor.take_value(found.kind);
        seen.insert(found.name);
      }
    };
    for_each_entry(cells, note_entry, [] {});
  } catch (const Error&) {
    return maps;
  }
  auto& [keys, values] = classes;
  if (keys.empty()) return std::nullopt;
  if (values.size() > 1) values.erase(std::string(kNullClass));
  if (keys.size() > 1 || values.size() > 1) return maps;
  return Writable::named(fmt::format("{}<{},{}>", maps.name, *keys.begin(), *values.begin()));
}

DataPtr decode_maps(const Writable& maps, const Cells& cells) {
  const Writable& key = maps.entry[0];
  const Writable& value = maps.entry[1];
  Items keys{.text = cells.text};
  Items values{.text = cells.text};
  Buffer<int32_t> offsets;
  offsets.push(0);
  Buffer<int32_t> places;  // Of each entry's value, among those that are not null.
  BitmapBuilder has_value;
  const auto add_entry = [&](MapCursor& cursor) {
    if (const std::string_view found = cursor.take_class(); found != key.name) {
      refuse_class(found, key);
    }
    if (std::ssize(places) == kMostRowValues) refuse_row_values();
    keys.add(cursor.take_value(key.kind));
    const std::string_view found = cursor.take_class();
    if (found != value.name && found != kNullClass) refuse_class(found, value);
    places.push(found == value.name ? static_cast<int32_t>(values.marks.size()) : 0);
    has_value.append(found == value.name ? 1 : 0, 1);
    if (found == value.name) values.add(cursor.take_value(value.kind));
  };
  for_each_entry(cells, add_entry, [&] {
    offsets.push(static_cast<int32_t>(places.size()));
    values.row = ++keys.row;
  });

  const int64_t count = has_value.size();
  DataPtr items = values.decode(value);
  if (const int64_t nulls = has_value.clear_bits(); nulls > 0) {
    const DataPtr positions =
        arrow::ArrayData::Make(arrow::int32(), count, {has_value.finish(), places.finish()}, nulls);
    items = take_as(arrow::MakeArray(items), arrow::MakeArray(positions), value.type())->data();
  }
  const TypePtr type = maps.type();
  const DataPtr entries = arrow::ArrayData::Make(type->field(0)->type(), count, {nullptr},
                                                 {keys.decode(key), items}, 0);
  return arrow::ArrayData::Make(type, static_cast<int64_t>(cells.count),
                                {nullptr, offsets.finish()}, {entries}, 0);
}

PrinterPtr make_map_printer(const Writable& maps, const Setting& setting) {
  Bytes classes;
  classes.push(0);
  const auto id_of = [&](const Writable& writable) {
    if (const int8_t id = standard_id(writable.name)) return std::string(1, id);
    const char id = ++classes[0];
    classes.push(id);
    hadoop::append_big(static_cast<uint16_t>(writable.name.size()), classes);
    classes.append_text(writable.name);
    return std::string(1, id);
  };
  const Writable& key = maps.entry[0];
  const Writable& value = maps.entry[1];
  const std::string key_id = id_of(key);
  const std::string value_id = value.name == key.name ? key_id : id_of(value);
  std::vector<PrinterPtr> halves;
  halves.push_back(make_writable_printer(key, {.prefix = key_id}));
  halves.push_back(make_writable_printer(
      value, {.prefix = value_id, .null = std::string(1, standard_id(kNullClass))}));
  return std::make_unique<MapPrinter>(setting, make_struct_printer({}, std::move(halves), ""),
                                      std::move(classes));
}

}  // namespace decant::sequencefile
