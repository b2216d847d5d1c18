#include "formats/hive/parser.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <simdutf.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "core/offsets.h"
#include "core/strings.h"
#include "formats/hive/table.h"
#include "values/column_parser.h"
#include "values/copy_cells.h"
#include "values/moment.h"

namespace decant {
namespace {

/// A bit for each cell that is absent or null, and any bits after the last.
HiveParser::Bits nulls_among(const Cells& cells, const std::vector<std::string>& nulls) {
  if (nulls.size() == 1 && nulls[0].size() <= sizeof(uint64_t)) {
    return find_nulls(cells, nulls[0]).parsed;
  }
  HiveParser::Bits bits{};
  for (size_t i = 0; i < cells.count; ++i) {
    const Marks cell = cells.marks_of(i);
    const bool is_null = cell.end == cell.before || std::ranges::contains(nulls, cells[i]);
    bits[i / 64] |= uint64_t{is_null} << (i % 64);
  }
  return bits;
}

Marks* copy_marks(const Cells cells, Buffer<Marks>& copy) {
  Marks* const marks = copy.reset(cells.count);
  for (size_t i = 0; i < cells.count; ++i) marks[i] = cells.marks_of(i);
  return marks;
}

void require_room(const Bytes& bytes, const Cells& cells) {
  size_t size = bytes.size();
  for (size_t i = 0; i < cells.count; ++i) size += cells[i].size();
  check_offset(size);
}

/// Numbers, bools and times, by the parsers that CSV uses.
class ScalarParser final : public HiveParser {
 public:
  ScalarParser(const TypePtr& type, const HiveReading& reading, Fit fit)
      : HiveParser(type, reading), fit_(fit) {
    TypePtr written = type;
    if (type->id() == arrow::Type::TIMESTAMP && fit == Fit::kExact) {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(*type);
      is_instant_ = !timestamp.timezone().empty();
      written = arrow::timestamp(timestamp.unit());
    }
    // Java before 19 does not always print the nearest digits, only ones that give the value back.
    const bool is_float = arrow::is_floating(type->id());
    parser_ = make_parser(declared_plan(written, reading.rules, is_float ? Fit::kRounded : fit));
  }

  void append(const Cells& raw, HiveMisfits& misfits) override {
    Cells cells = without_nulls(raw, Null::kEmpty);
    if (is_instant_) cells = without_zones(cells);
    failed_.clear();
    parser_->append(cells, failed_);
    for (const size_t i : failed_) misfits.push_back({i, problem_of(raw[i])});
  }

  DataPtr finish() override {
    DataPtr array = parser_->finish();
    array->type = type();
    return array;
  }

 private:
  [[nodiscard]] bool is_blank_null() const override { return true; }

  Cells without_zones(const Cells& cells) {
    Marks* const marks = copy_marks(cells, zoneless_);
    for (size_t i = 0; i < cells.count; ++i) {
      if (cells[i].size() < 10) continue;  // It is no time, and must not become empty.
      if (cells[i].ends_with(" UTC")) marks[i].end -= 4;
      if (cells[i].ends_with('Z')) marks[i].end -= 1;
    }
    return cells_at(cells.text, zoneless_);
  }

  [[nodiscard]] Problem problem_of(std::string_view text) const {
    Problem problem = misfit_problem(*type(), fit_, text);
    if (type()->id() != arrow::Type::TIMESTAMP || fit_ != Fit::kExact) return problem;
    const std::optional<Moment> moment = scan_moment(text, {}, DateOrder::kUnknown);
    if (moment && (moment->traits & (Moment::kNanos | Moment::kBeyondNanos)) == Moment::kNanos) {
      problem.hint = "timestamp(9) in the schema keeps nanoseconds";
    } else if (is_instant_) {
      problem.hint = "only times in UTC are read; string in the schema keeps any other as text";
    }
    return problem;
  }

  Fit fit_;
  bool is_instant_ = false;
  std::unique_ptr<ColumnParser> parser_;
  std::vector<size_t> failed_;
  Buffer<Marks> zoneless_;
};

class StringParser final : public HiveParser {
 public:
  StringParser(const TypePtr& type, const HiveReading& reading) : HiveParser(type, reading) {
    offsets_.push(0);
  }

  void append(const Cells& raw, HiveMisfits& misfits) override {
    const Cells cells = without_nulls(raw, Null::kEmpty);
    keep_validity(cells.count);
    require_room(bytes_, cells);
    const size_t start = bytes_.size();
    int32_t* const ends = offsets_.extend(cells.count);
    copy_cells(cells, bytes_, ends);
    const std::optional<char> escape = dialect().escape;
    if (escape && bytes_.bytes().substr(start).contains(*escape)) unescape(cells, start, ends);
    // Lines were checked as they were read.
    if (type()->id() == arrow::Type::STRING && !dialect().has_lines) {
      check_utf8(cells, start, ends, misfits);
    }
  }

  DataPtr finish() override {
    DataPtr array = finish_with({offsets_.finish(), bytes_.finish()});
    offsets_.push(0);
    return array;
  }

 private:
  void unescape(const Cells& cells, size_t start, int32_t* ends) {
    const char escape = dialect().escape.value_or('\0');
    char* out = bytes_.data() + start;
    for (size_t i = 0; i < cells.count; ++i) {
      out = put_unescaped(out, cells[i], escape);
      ends[i] = static_cast<int32_t>(out - bytes_.data());
    }
    bytes_.end_at(out);
  }

  void check_utf8(const Cells& cells, size_t start, const int32_t* ends, HiveMisfits& misfits) {
    const std::string_view text = bytes_.bytes().substr(start);
    if (simdutf::validate_ascii(text.data(), text.size())) return;
    // In valid text, a value is whole unless the next one starts inside a character.
    const auto cuts = [&](int32_t end) {
      return std::cmp_less(end, bytes_.size()) && (bytes_[end] & 0xC0) == 0x80;
    };
    if (simdutf::validate_utf8(text.data(), text.size()) &&
        std::none_of(ends, ends + cells.count, cuts)) {
      return;
    }
    for (size_t i = 0; i < cells.count; start = ends[i++]) {
      if (simdutf::validate_utf8(bytes_.data() + start, ends[i] - start)) continue;
      misfits.push_back({i,
                         {.reason = "this string is not UTF-8",
                          .hint = "--cast COLUMN=binary reads its bytes",
                          .text = std::string(cells[i].substr(0, 1024))}});
    }
  }

  Buffer<int32_t> offsets_;
  Bytes bytes_;
};

/// Base64; or, as in Hive, the bytes themselves where they have a character that base64 lacks.
class BinaryParser final : public HiveParser {
 public:
  BinaryParser(const TypePtr& type, const HiveReading& reading) : HiveParser(type, reading) {
    offsets_.push(0);
  }

  void append(const Cells& raw, HiveMisfits& misfits) override {
    constexpr std::string_view kAlphabet =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_= \t\r\n";
    const Cells cells = without_nulls(raw, Null::kEmpty);
    keep_validity(cells.count);
    require_room(bytes_, cells);
    for (size_t i = 0; i < cells.count; ++i) {
      const std::string_view text = cells[i];
      const simdutf::result decoded = simdutf::base64_to_binary(
          text.data(), text.size(), bytes_.room(text.size()), simdutf::base64_default_or_url);
      if (decoded.error == simdutf::SUCCESS) {
        bytes_.advance(decoded.count);
      } else if (text.find_first_not_of(kAlphabet) != std::string_view::npos) {
        bytes_.append_text(text);
      } else {
        misfits.push_back({i,
                           {.reason = "this value is not whole base64",
                            .hint = "string in the schema reads it as it is",
                            .text = std::string(text.substr(0, 1024))}});
      }
      offsets_.push(static_cast<int32_t>(bytes_.size()));
    }
  }

  DataPtr finish() override {
    DataPtr array = finish_with({offsets_.finish(), bytes_.finish()});
    offsets_.push(0);
    return array;
  }

 private:
  Buffer<int32_t> offsets_;
  Bytes bytes_;
};

}  // namespace

Cells HiveParser::without_nulls(const Cells& cells, Null as) {
  const Bits nulls = nulls_among(cells, dialect().nulls);
  const int32_t gap = as == Null::kEmpty ? 1 : 0;
  marks_.clear();
  for (size_t first = 0; first < cells.count; first += 64) {
    const uint64_t all = low_bits(cells.count - first);
    valid_[first / 64] = all & ~nulls[first / 64];
    if (valid_[first / 64] == all) continue;
    Marks* const marks = marks_.empty() ? copy_marks(cells, marks_) : marks_.data();
    for_each_bit(all & nulls[first / 64],
                 [=](size_t i) { marks[first + i].end = marks[first + i].before + gap; });
  }
  return marks_.empty() ? cells : cells_at(cells.text, marks_);
}

void HiveParser::keep_validity(size_t count) {
  for (size_t i = 0; i < count; i += 64) {
    validity_.append(valid_[i / 64], std::min<size_t>(64, count - i));
  }
}

DataPtr HiveParser::finish_with(arrow::BufferVector buffers, arrow::ArrayDataVector children) {
  const int64_t length = validity_.size();
  const int64_t nulls = validity_.clear_bits();
  auto bitmap = validity_.finish();
  buffers.insert(buffers.begin(), nulls == 0 ? nullptr : std::move(bitmap));
  return arrow::ArrayData::Make(type_, length, std::move(buffers), std::move(children), nulls);
}

void HiveParser::refuse_nulls(const Cells& cells, const Bits& among, const Problem& problem,
                              HiveMisfits& misfits) const {
  const bool checks_blanks = is_blank_null();
  for (size_t first = 0; first < cells.count; first += 64) {
    const uint64_t wanted = among[first / 64] & low_bits(cells.count - first);
    uint64_t nulls = wanted & ~valid_[first / 64];
    for_each_bit(checks_blanks ? wanted & ~nulls : 0,
                 [&](size_t i) { nulls |= uint64_t{trim(cells[first + i]).empty()} << i; });
    for_each_bit(nulls, [&](size_t i) { misfits.push_back({first + i, problem}); });
  }
}

bool is_null_unless_parsed(const arrow::DataType& type) {
  return arrow::is_primitive(type.id()) || arrow::is_decimal(type.id());
}

char* put_unescaped(char* out, std::string_view text, char escape) {
  for (size_t at = 0; (at = text.find(escape)) < text.size() - 1 && !text.empty();) {
    const char next = text[at + 1];
    std::memmove(out, text.data(), at);
    out[at] = next;
    if (next == 'n' || next == 'r') out[at] = next == 'n' ? '\n' : '\r';
    out += at + 1;
    text.remove_prefix(at + 2);
  }
  std::memmove(out, text.data(), text.size());
  return out + text.size();
}

HiveParserPtr make_hive_leaf_parser(const arrow::Field& field, const HiveReading& reading,
                                    Fit fit) {
  const TypePtr& type = field.type();
  const bool is_binary = type->id() == arrow::Type::BINARY;
  const bool is_raw = is_binary && field.metadata() && field.metadata()->Contains(kRawBytesKey);
  if (type->id() == arrow::Type::STRING || is_raw) {
    return std::make_unique<StringParser>(type, reading);
  }
  if (is_binary) return std::make_unique<BinaryParser>(type, reading);
  return std::make_unique<ScalarParser>(type, reading, fit);
}

}  // namespace decant
