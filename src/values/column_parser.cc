#include "values/column_parser.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/util.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <simdutf.h>

#include <charconv>

#include "values/copy_cells.h"
#include "values/declared.h"
#include "values/evidence.h"
#include "values/moment.h"
#include "values/number.h"
#include "values/parser_base.h"
#include "values/type_text.h"
#include "values/types.h"

namespace decant {
namespace {

class NullParser final : public ParserBase {
 public:
  using ParserBase::ParserBase;

  void append(const Cells& cells, std::vector<size_t>& misfits) override {
    for (size_t first = 0; first < cells.count; first += 64) {
      convert_each(cells, first, low_bits(cells.count - first), misfits,
                   [](size_t, std::string_view) { return false; });
    }
    length_ += static_cast<int64_t>(cells.count);
  }

  std::shared_ptr<arrow::ArrayData> finish() override {
    const int64_t length = std::exchange(length_, 0);
    return arrow::ArrayData::Make(arrow::null(), length, {nullptr}, length);
  }

 private:
  int64_t length_ = 0;
};

class BoolParser final : public ParserBase {
 public:
  using ParserBase::ParserBase;

  void append(const Cells& cells, std::vector<size_t>& misfits) override {
    // The letters, and below them their count.
    constexpr uint64_t kTrue = 0x65757274'00000004;
    constexpr uint64_t kFalse = 0x65736C6166'000005;
    for (size_t first = 0; first < cells.count; first += 64) {
      const size_t count = std::min<size_t>(64, cells.count - first);
      uint64_t values = 0;
      uint64_t valid = 0;
      uint64_t other = 0;
      // No branch depends on the value, which would be mispredicted half of the time.
      for (size_t i = count; i > 0; --i) {
        const std::string_view text = cells[first + i - 1];
        const uint64_t word = load<uint64_t>(text.data()) << (64 - 8 * (text.size() == 4 ? 4 : 5));
        const uint64_t sized = word | std::min<size_t>(text.size(), 6);
        values += values + (sized == kTrue ? 1 : 0);
        valid += valid + (sized == kFalse ? 1 : 0);
        other += other + (text.empty() ? 0 : 1);
      }
      valid |= values;
      if (plan().rules.syntax == Syntax::kJsonLiteral) other = low_bits(count);

      valid |=
          convert_each(cells, first, other & ~valid, misfits, [&](size_t i, std::string_view text) {
            const std::optional<bool> value = convert(text);
            values |= uint64_t{value == true} << i;
            return value.has_value();
          });
      values_.append(values, count);
      validity().append(valid, count);
    }
  }

  std::shared_ptr<arrow::ArrayData> finish() override { return finish_with(values_.finish()); }

 private:
  [[nodiscard]] std::optional<bool> convert(std::string_view text) const {
    if (plan().fit == Fit::kRounded && (text == "0" || text == "1")) return text == "1";
    return scan_bool(text, plan().rules.syntax);
  }

  BitmapBuilder values_;
};

class StringParser final : public ParserBase {
 public:
  explicit StringParser(ColumnPlan plan) : ParserBase(std::move(plan)) { offsets_.push(0); }

  void append(const Cells& cells, std::vector<size_t>& /*misfits*/) override {
    for (size_t first = 0; first < cells.count; first += ParsedCells::kMost) {
      const size_t count = std::min(ParsedCells::kMost, cells.count - first);
      const ParsedCells copied =
          copy_cells(cells.slice(first, count), bytes_, offsets_.extend(count));
      for (size_t i = 0; i < count; i += 64) {
        validity().append(copied.parsed[i / 64], std::min<size_t>(64, count - i));
      }
    }
    if (plan().evidence != nullptr) plan().evidence->observe(cells, plan().rules);
  }

  std::shared_ptr<arrow::ArrayData> finish() override {
    auto data = finish_with(offsets_.finish(), bytes_.finish());
    offsets_.push(0);
    return data;
  }

 private:
  Buffer<int32_t> offsets_;
  Bytes bytes_;
};

/// Bytes of any length or of a fixed one, from base64.
class BinaryParser final : public ParserBase {
 public:
  explicit BinaryParser(ColumnPlan plan) : ParserBase(std::move(plan)) { offsets_.push(0); }

  void append(const Cells& cells, std::vector<size_t>& misfits) override {
    for (size_t i = 0; i < cells.count; ++i) {
      const std::string_view text = cells[i];
      const size_t start = bytes_.size();
      const bool is_null = cells.is_null(i);
      const simdutf::result decoded =
          simdutf::base64_to_binary(text.data(), text.size(), bytes_.room(text.size()));
      const bool fits = !is_null && decoded.error == simdutf::SUCCESS &&
                        (width_ < 0 || std::cmp_equal(decoded.count, width_));
      if (fits) bytes_.advance(decoded.count);
      if (!fits && !is_null) misfits.push_back(i);
      if (width_ >= 0) bytes_.fill(start + width_ - bytes_.size(), 0);
      offsets_.push(static_cast<int32_t>(bytes_.size()));
      validity().append(fits ? 1 : 0, 1);
    }
  }

  std::shared_ptr<arrow::ArrayData> finish() override {
    auto offsets = offsets_.finish();
    offsets_.push(0);
    return width_ >= 0 ? finish_with(bytes_.finish()) : finish_with(offsets, bytes_.finish());
  }

 private:
  int width_ = plan().type->byte_width();
  Buffer<int32_t> offsets_;
  Bytes bytes_;
};

class UuidParser final : public FixedParser<UuidParser, Uuid> {
 public:
  explicit UuidParser(ColumnPlan plan) : FixedParser(std::move(plan)) {}

  static std::optional<Uuid> convert(std::string_view text) { return parse_uuid(text); }
};

/// Empty unless the zone is what keeps `moment` from the type.
std::string zone_hint(const arrow::DataType& type, const Moment& moment) {
  if (type.id() != arrow::Type::TIMESTAMP) return {};
  const std::string& zone = static_cast<const arrow::TimestampType&>(type).timezone();
  if (((moment.traits & Moment::kZoned) != 0) == !zone.empty()) return {};
  if (zone.empty()) {
    return (moment.traits & Moment::kOffset) != 0
               ? "it has a zone and the type has none, so choose a type with one"
               : "it is in UTC and the type has no zone; --cast to this type drops the zone";
  }
  return zone == "UTC" ? "it has no zone; --cast to this type takes it as UTC"
                       : "it has no zone; --cast to a type with tz=UTC takes it as UTC";
}

/// An option about spelling is named only for text that could not be read.
std::string misfit_hint(const arrow::DataType& type, Fit fit, std::string_view text) {
  std::string hint = fit == Fit::kExact ? "choose another type, or allow rounding with --cast"
                                        : "--cast rounds, but never overflows or drops a value";
  if (type.id() == arrow::Type::TIMESTAMP || arrow::is_date(type.id())) {
    const std::optional<Moment> moment = scan_moment(text, {}, DateOrder::kUnknown);
    if (moment) return zone_hint(type, *moment).empty() ? hint : zone_hint(type, *moment);
    if (!scan_number(text)) return hint + "; --date-format names a date's layout";
    return "--date-format names a date's layout; a count since 1970 needs an Avro schema, and "
           "--cast to int64 as well if it looks like a date";
  }
  const bool has_mark = arrow::is_floating(type.id()) || arrow::is_decimal(type.id());
  return has_mark && !scan_number(text) ? hint + "; --decimal names the decimal mark" : hint;
}

}  // namespace

std::unique_ptr<ColumnParser> make_parser(ColumnPlan plan) {
  if (auto parser = make_declared_parser(plan)) return parser;
  const arrow::Type::type id = plan.type->id();
  if (arrow::is_numeric(id) || arrow::is_decimal(id)) return make_number_parser(std::move(plan));
  if (arrow::is_temporal(id) || id == arrow::Type::DURATION) {
    return make_moment_parser(std::move(plan));
  }
  if (is_uuid(*plan.type)) return std::make_unique<UuidParser>(std::move(plan));
  switch (id) {
    case arrow::Type::NA: return std::make_unique<NullParser>(std::move(plan));
    case arrow::Type::BOOL: return std::make_unique<BoolParser>(std::move(plan));
    case arrow::Type::STRING: return std::make_unique<StringParser>(std::move(plan));
    case arrow::Type::BINARY:
    case arrow::Type::FIXED_SIZE_BINARY: return std::make_unique<BinaryParser>(std::move(plan));
    default: return make_json_cell_parser(plan);
  }
}

ColumnPlan declared_plan(std::shared_ptr<arrow::DataType> type, const TextRules& rules, Fit fit) {
  Spelling spelling{.point = rules.decimal, .grouped = rules.decimal || rules.semicolons};
  if (!spelling.grouped) spelling.point = '.';
  return {.type = std::move(type), .rules = rules, .fit = fit, .spelling = spelling};
}

Problem misfit_problem(const arrow::DataType& type, Fit fit, std::string_view text) {
  return {.reason = "this value does not fit " + type_text(type),
          .hint = misfit_hint(type, fit, text),
          .text = std::string(utf8_prefix(text, 1024))};
}

Problem misfit_problem(const Declared* declared, const arrow::DataType& type, Fit fit,
                       std::string_view text) {
  if (declared == nullptr || declared->avro == nullptr) return misfit_problem(type, fit, text);
  return declared->is_enum() ? symbol_problem(text) : misfit_problem(*declared->type(), fit, text);
}

Problem missing_problem(std::string column) {
  return {.reason = "a value is missing, and the schema says that none may be",
          .hint = "set \"nullable\" to true in the schema",
          .column = std::move(column)};
}

std::shared_ptr<arrow::Array> parse_strings(const arrow::StringArray& strings,
                                            const ColumnPlan& plan) {
  const auto count = static_cast<size_t>(strings.length());
  TextBlock block;
  char* const text = block.prepare(strings.total_values_length() + count);
  std::vector<Marks> marks(count);
  int32_t size = 0;
  for (int64_t i = 0; i < strings.length(); ++i) {
    if (strings.IsNull(i)) continue;
    const std::string_view value = strings.GetView(i);
    text[size] = '"';
    value.copy(text + size + 1, value.size());
    marks[i] = {.before = size, .end = size + 1 + static_cast<int32_t>(value.size())};
    size = marks[i].end;
  }
  block.seal(size);

  const Cells cells{
      .text = text, .marks = reinterpret_cast<int32_t*>(marks.data()), .count = count};
  const auto parser = make_parser(plan);
  std::vector<size_t> misfits;
  parser->append(cells, misfits);
  if (!misfits.empty()) {
    Problem problem = misfit_problem(plan.declared, *plan.type, plan.fit, cells[misfits[0]]);
    problem.row = misfits[0] + 1;
    throw Error(std::move(problem));
  }
  return arrow::MakeArray(parser->finish());
}

}  // namespace decant
