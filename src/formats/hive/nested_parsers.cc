#include <arrow/array/data.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "core/check.h"
#include "core/strings.h"
#include "formats/hive/parser.h"
#include "values/column_parser.h"

namespace decant {
namespace {

HiveParserPtr make_parser_at(const arrow::Field& field, HiveReading& reading, size_t level,
                             Fit fit);

char delimiter_at(const HiveDialect& dialect, size_t level) {
  if (level >= dialect.delimiters.size()) {
    throw Error(fmt::format("the type needs more than Hive's {} delimiters", level));
  }
  return dialect.delimiters[level];
}

/// A field inside a nested value, with its rule about nulls.
class Member {
 public:
  Member(const arrow::Field& field, HiveReading& reading, size_t level)
      : parser_(make_parser_at(field, reading, level, Fit::kExact)) {
    if (!field.nullable()) if_null_ = missing_problem({});
  }

  void refuse_nulls_as(Problem problem) { if_null_ = std::move(problem); }

  /// `present` are the cells that do not lie in a null.
  void append(const Cells& cells, const HiveParser::Bits& present, HiveMisfits& misfits) {
    parser_->append(cells, misfits);
    if (if_null_) parser_->refuse_nulls(cells, present, *if_null_, misfits);
  }
  DataPtr finish() { return parser_->finish(); }

 private:
  HiveParserPtr parser_;
  std::optional<Problem> if_null_;
};

arrow::ArrayDataVector finish_all(std::span<Member> members) {
  arrow::ArrayDataVector arrays;
  for (Member& member : members) arrays.push_back(member.finish());
  return arrays;
}

std::vector<Member> members_of(const arrow::DataType& type, HiveReading& reading, size_t level) {
  std::vector<Member> members;
  for (const auto& field : type.fields()) members.emplace_back(*field, reading, level);
  return members;
}

class StructParser final : public HiveParser {
 public:
  StructParser(const TypePtr& type, HiveReading& reading, size_t level)
      : HiveParser(type, reading),
        reading_(reading),
        grid_(type->num_fields(), delimiter_at(dialect(), level), dialect().escape, false),
        members_(members_of(*type, reading, level + 1)) {}

  void append(const Cells& raw, HiveMisfits& misfits) override {
    const Cells cells = without_nulls(raw, Null::kAbsent);
    keep_validity(cells.count);
    grid_.cut(cells);
    reading_.has_short_structs |= grid_.has_short();
    for (const auto [cell, count] : grid_.overfull()) {
      // A delimiter after a lone field keeps its null apart from a null struct.
      const Marks second = grid_.parts().part(cell, 1);
      if (count == 2 && second.end == second.before + 1) continue;
      misfits.push_back(
          {cell,
           {.reason = fmt::format("the struct has {} fields, not {}", count, members_.size()),
            .text = std::string(utf8_prefix(cells[cell], 1024))}});
    }
    for (size_t i = 0; i < members_.size(); ++i)
      members_[i].append(grid_.field(i), valid(), misfits);
  }

  DataPtr finish() override { return finish_with({}, finish_all(members_)); }

 private:
  HiveReading& reading_;
  FieldGrid grid_;
  std::vector<Member> members_;
};

/// A map's entries. The first delimiter ends the key, and without one the value is null.
class EntryParser final : public HiveParser {
 public:
  EntryParser(const TypePtr& type, HiveReading& reading, size_t level)
      : HiveParser(type, reading),
        grid_(2, delimiter_at(dialect(), level), dialect().escape, /*last_takes_rest=*/true),
        members_(members_of(*type, reading, level + 1)) {
    members_[0].refuse_nulls_as(
        {.reason = "a map's key is null", .hint = "string in the schema keeps the map as text"});
  }

  void append(const Cells& cells, HiveMisfits& misfits) override {
    grid_.cut(cells);
    for (size_t i = 0; i < 2; ++i) members_[i].append(grid_.field(i), kEveryCell, misfits);
  }

  DataPtr finish() override {
    arrow::ArrayDataVector children = finish_all(members_);
    // Arrow aborts on a null key, even in a row that is about to be set aside.
    children[0]->buffers[0] = nullptr;
    children[0]->null_count = 0;
    return arrow::ArrayData::Make(type(), children[0]->length, {nullptr}, children, 0);
  }

 private:
  FieldGrid grid_;
  std::vector<Member> members_;
};

/// Lists and maps.
class ListParser final : public HiveParser {
 public:
  ListParser(const TypePtr& type, HiveReading& reading, size_t level)
      : HiveParser(type, reading),
        delimiter_(delimiter_at(dialect(), level)),
        item_bytes_(8 * count_arrays(type->fields())),
        takes_lone_null_(is_null_unless_parsed(*type->field(0)->type())) {
    const arrow::Field& item = *type->field(0);
    if (type->id() == arrow::Type::MAP) {
      parser_ = std::make_unique<EntryParser>(item.type(), reading, level + 1);
    } else {
      parser_ = make_parser_at(item, reading, level + 1, Fit::kExact);
      if (!item.nullable()) if_null_ = missing_problem({});
    }
    offsets_.push(0);
  }

  void append(const Cells& raw, HiveMisfits& misfits) override {
    const Cells cells = without_nulls(raw, Null::kEmpty);
    keep_validity(cells.count);
    const int32_t start = offsets_.back();
    const std::span<const int32_t> ends = find_items(cells);
    const Cells items = cells_at(cells.text, items_);
    const size_t own = misfits.size();
    for (size_t first = 0; first < items.count; first += kRun) {
      const Cells run = items.slice(first, std::min(kRun, items.count - first));
      const size_t known = misfits.size();
      parser_->append(run, misfits);
      if (if_null_) parser_->refuse_nulls(run, kEveryCell, *if_null_, misfits);
      for (HiveMisfit& misfit : std::span(misfits).subspan(known)) {
        const auto item = static_cast<int32_t>(start + first + misfit.cell);
        misfit.cell = std::ranges::upper_bound(ends, item) - ends.begin();
      }
      // One for each list is enough, however long it is.
      const auto repeats = std::ranges::unique(misfits.begin() + static_cast<ptrdiff_t>(own),
                                               misfits.end(), {}, &HiveMisfit::cell);
      misfits.erase(repeats.begin(), repeats.end());
    }
  }

  DataPtr finish() override {
    DataPtr array = finish_with({offsets_.finish()}, {parser_->finish()});
    offsets_.push(0);
    text_bytes_ = 0;
    return array;
  }

 private:
  /// Returns the offsets at which these lists end.
  std::span<const int32_t> find_items(const Cells& cells) {
    split_cells(cells, delimiter_, dialect().escape, parts_);
    const int32_t start = offsets_.back();
    if (!std::in_range<int32_t>(start + parts_.marks.size())) {
      throw Error("the lists of one batch have over two billion items");
    }
    Marks* const first = items_.reset(parts_.marks.size());
    int32_t* const ends = offsets_.extend(cells.count);
    Marks* out = first;
    for (size_t i = 0; i < cells.count; ++i) {
      const std::string_view text = cells[i];
      const size_t count = text.empty() ? 0 : parts_.count(i);
      for (size_t j = 0; j < count; ++j) out[j] = parts_.part(i, j);
      // `\N` alone would be a null list.
      if (takes_lone_null_ && count == 1 && (text == "NULL" || text == "null")) *out = kAbsent;
      out += count;
      text_bytes_ += text.size();
      ends[i] = start + static_cast<int32_t>(out - first);
    }
    items_.end_at(out);
    // An empty item is a null in each field of a struct.
    check_expansion("the lists here", text_bytes_, offsets_.back() * item_bytes_);
    return {ends, cells.count};
  }

  char delimiter_;
  size_t item_bytes_;
  size_t text_bytes_ = 0;  // Of the batch.
  bool takes_lone_null_;
  HiveParserPtr parser_;
  std::optional<Problem> if_null_;
  Parts parts_;
  Buffer<Marks> items_;
  Buffer<int32_t> offsets_;
};

/// The member's number, a delimiter, and its value. A null union is a null of the first member.
class UnionParser final : public HiveParser {
 public:
  UnionParser(const TypePtr& type, HiveReading& reading, size_t level)
      : HiveParser(type, reading),
        grid_(2, delimiter_at(dialect(), level), dialect().escape, /*last_takes_rest=*/true),
        members_(members_of(*type, reading, level + 1)) {}

  void append(const Cells& raw, HiveMisfits& misfits) override {
    const Cells cells = without_nulls(raw, Null::kAbsent);
    grid_.cut(cells);
    const std::vector<int8_t>& codes = static_cast<const arrow::UnionType&>(*type()).type_codes();
    std::array<size_t, kRun> tags{};
    for (size_t i = 0; i < cells.count; ++i) {
      const std::optional<size_t> tag = is_valid(i) ? tag_of(i) : 0;
      if (!tag) {
        misfits.push_back({i,
                           {.reason = "this value does not start with one of the union's tags",
                            .text = std::string(utf8_prefix(cells[i], 1024))}});
      }
      tags[i] = tag.value_or(0);
      codes_.push(codes[tags[i]]);
    }
    const Cells values = grid_.field(1);
    Marks* const chosen = chosen_.reset(cells.count);
    for (size_t member = 0; member < members_.size(); ++member) {
      for (size_t i = 0; i < cells.count; ++i) {
        chosen[i] = tags[i] == member ? values.marks_of(i) : kAbsent;
      }
      members_[member].append(cells_at(cells.text, chosen_), {}, misfits);
    }
  }

  DataPtr finish() override {
    const int64_t length = std::ssize(codes_);
    return arrow::ArrayData::Make(type(), length, {nullptr, codes_.finish()}, finish_all(members_),
                                  0);
  }

 private:
  [[nodiscard]] std::optional<size_t> tag_of(size_t cell) const {
    const std::string_view text = grid_.field(0)[cell];
    size_t tag = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), tag);
    const bool is_tag = error == std::errc() && end == text.end() && tag < members_.size();
    return is_tag && grid_.parts().count(cell) > 1 ? std::optional(tag) : std::nullopt;
  }

  FieldGrid grid_;
  std::vector<Member> members_;
  Buffer<int8_t> codes_;
  Buffer<Marks> chosen_;
};

HiveParserPtr make_parser_at(const arrow::Field& field, HiveReading& reading, size_t level,
                             Fit fit) {
  const TypePtr& type = field.type();
  switch (type->id()) {
    case arrow::Type::LIST:
    case arrow::Type::MAP: return std::make_unique<ListParser>(type, reading, level);
    case arrow::Type::STRUCT: return std::make_unique<StructParser>(type, reading, level);
    case arrow::Type::SPARSE_UNION: return std::make_unique<UnionParser>(type, reading, level);
    default: return make_hive_leaf_parser(field, reading, fit);
  }
}

}  // namespace

HiveParserPtr make_hive_parser(const arrow::Field& column, HiveReading& reading, Fit fit) {
  return in_column(column.name(), [&] { return make_parser_at(column, reading, 1, fit); });
}

}  // namespace decant
