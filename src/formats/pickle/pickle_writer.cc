// A list of dicts, in protocol 4. The header memoizes every key and class, and nothing else is, so
// a row is the same bytes wherever it stands.

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>

#include <bit>
#include <set>
#include <unordered_map>

#include "core/strings.h"
#include "formats/pickle/opcodes.h"
#include "formats/pickle/pickle.h"
#include "formats/pickle/stored.h"
#include "formats/text/text_writer.h"
#include "schema/precision.h"
#include "values/calendar.h"
#include "values/print.h"

namespace decant::pickle {
namespace {

using arrow::Type;

constexpr size_t kLongestInteger = 11;
constexpr size_t kLongestSize = 5;
constexpr size_t kLongestObject = 64;

template <class T>
char* put(char* out, Opcode code, T operand) {
  *out = code;
  store(out + 1, operand);
  return out + 1 + sizeof(T);
}

char* put_codes(char* out, std::string_view codes) { return std::ranges::copy(codes, out).out; }

char* put_integer(char* out, std::integral auto value) {
  if (std::in_range<uint8_t>(+value)) return put(out, kBinInt1, static_cast<uint8_t>(value));
  if (std::in_range<uint16_t>(+value)) return put(out, kBinInt2, static_cast<uint16_t>(value));
  if (std::in_range<int32_t>(+value)) return put(out, kBinInt, static_cast<int32_t>(value));
  const uint8_t size = std::in_range<int64_t>(+value) ? 8 : 9;
  store(put(out, kLong1, size), static_cast<__int128>(value));
  return out + 2 + size;
}

char* put_size(char* out, size_t size, bool is_text) {
  if (size <= UINT8_MAX)
    return put(out, is_text ? kShortBinUnicode : kShortBinBytes, static_cast<uint8_t>(size));
  return put(out, is_text ? kBinUnicode : kBinBytes, static_cast<uint32_t>(size));
}

std::string text_codes(std::string_view text) {
  std::array<char, kLongestSize> size{};
  return std::string(size.data(), put_size(size.data(), text.size(), true)) + std::string(text);
}

/// What the header memoizes. Each call gives the opcode that fetches it.
class Vocabulary {
 public:
  std::string text(std::string_view text) { return fetch(text_codes(text)); }
  std::string global(std::string_view module, std::string_view name) {
    return fetch(text_codes(module) + text_codes(name) + char{kStackGlobal});
  }
  std::string utc() {
    return fetch(
        global("datetime", "timezone") + global("datetime", "timedelta") +
        std::string{kBinInt1, 0, kBinInt1, 0, kBinInt1, 0, kTuple3, kReduce, kTuple1, kReduce});
  }
  [[nodiscard]] const std::string& definitions() const { return definitions_; }

 private:
  std::string fetch(const std::string& definition) {
    const auto [entry, is_new] = numbers_.try_emplace(definition, numbers_.size());
    if (is_new) definitions_ += definition + char{kMemoize};
    const uint32_t number = entry->second;
    std::array<char, kLongestSize> codes{};
    return {codes.data(), number <= UINT8_MAX
                              ? put(codes.data(), kBinGet, static_cast<uint8_t>(number))
                              : put(codes.data(), kLongBinGet, number)};
  }

  std::unordered_map<std::string, uint32_t> numbers_;
  std::string definitions_;
};

/// A time that Python's classes cannot hold exactly is written as its count.
class TimePrinter final : public Printer {
 public:
  TimePrinter(const Setting& setting, const arrow::DataType& type, Vocabulary& vocabulary)
      : Printer(setting), time_(python_time_of(type)), is_wide_(type.byte_width() == 8) {
    const Kind kind = time_.kind;
    before_ = vocabulary.global("datetime", kind == Kind::kDate       ? "date"
                                            : kind == Kind::kTime     ? "time"
                                            : kind == Kind::kDateTime ? "datetime"
                                                                      : "timedelta");
    const bool has_zone = kind == Kind::kDateTime &&
                          !static_cast<const arrow::TimestampType&>(type).timezone().empty();
    after_ = has_zone ? vocabulary.utc() + char{kTuple2}
                      : std::string{kind == Kind::kTimeDelta ? kTuple3 : kTuple1};
    after_ += char{kReduce};
  }

 private:
  void print_values(const Selection& values) override {
    const auto write = [&](char* out, int64_t ticks) {
      char* const end = put_object(out, ticks);
      return end != nullptr ? end : put_integer(out, ticks);
    };
    is_wide_ ? each_value<int64_t>(values, kLongestObject, write)
             : each_value<int32_t>(values, kLongestObject, write);
  }

  char* put_object(char* out, int64_t ticks) const {
    const int64_t ticks_per_day = kSecondsPerDay * kNanosPerSecond / time_.nanos_per_tick;
    const int64_t days = floor_divide(ticks, ticks_per_day);
    const int64_t nanos = floor_remainder(ticks, ticks_per_day) * time_.nanos_per_tick;
    constexpr int64_t kMostDays = 999'999'999;
    if (nanos % 1000 != 0 || days < -kMostDays || days > kMostDays) return nullptr;
    const int64_t seconds = nanos / kNanosPerSecond;
    const int64_t micros = nanos % kNanosPerSecond / 1000;
    out = put_codes(out, before_);
    if (time_.kind == Kind::kTimeDelta)
      return put_codes(put_integer(put_integer(put_integer(out, days), seconds), micros), after_);

    char* const packed = out + 2;
    char* end = packed;
    const auto pack = [&](auto... bytes) { ((*end++ = static_cast<char>(bytes)), ...); };
    if (time_.kind != Kind::kTime) {
      const CivilDate date = civil_date(days);
      if (date.year < 1 || date.year > 9999) return nullptr;
      pack(date.year >> 8, date.year, date.month, date.day);
    } else if (days != 0) {
      return nullptr;
    }
    if (time_.kind != Kind::kDate)
      pack(seconds / 3600, seconds / 60 % 60, seconds % 60, micros >> 16, micros >> 8, micros);
    put(out, kShortBinBytes, static_cast<uint8_t>(end - packed));
    return put_codes(end, after_);
  }

  PythonTime time_;
  bool is_wide_;
  std::string before_;
  std::string after_;
};

class LeafPrinter final : public Printer {
 public:
  LeafPrinter(const Setting& setting, const TypePtr& type, Vocabulary& vocabulary)
      : Printer(setting), id_(type->id()) {
    if (arrow::is_decimal(id_)) {
      digits_ = make_text_printer(type, Style::kPlain);
      before_ = vocabulary.global("decimal", "Decimal");
      after_ = {kTuple1, kReduce};
    } else if (is_uuid(*type)) {
      before_ = vocabulary.global("uuid", "UUID") + std::string{kEmptyTuple, kNewObj, kEmptyDict};
      before_ += vocabulary.text("int") + std::string{kLong1, sizeof(Uuid) + 1};
      after_ = {0, kSetItem, kBuild};
    }
  }

 private:
  template <class T>
  void numbers(const Selection& values) {
    each_value<T>(values, kLongestInteger, [](char* out, T value) {
      if constexpr (std::integral<T>) {
        return put_integer(out, value);
      } else {
        return put(out, kBinFloat, std::byteswap(std::bit_cast<uint64_t>(double{value})));
      }
    });
  }

  void strings(const Selection& values) {
    const Pieces texts = digits_ ? digits_->print(values) : strings_.of(values);
    each(values, texts.bytes + values.count * (before_.size() + kLongestSize + after_.size()),
         [&](char* out, size_t i, int64_t) {
           out = put_size(put_codes(out, before_), texts[i].size(), id_ != Type::BINARY);
           return put_codes(put_piece(out, texts[i]), after_);
         });
  }

  void print_values(const Selection& values) override {
    switch (id_) {
      case Type::BOOL:
        return each(values, values.count,
                    [bits = values.array->buffers[1]->data()](char* out, size_t, int64_t at) {
                      *out = arrow::bit_util::GetBit(bits, at) ? kNewTrue : kNewFalse;
                      return out + 1;
                    });
      case Type::INT8: return numbers<int8_t>(values);
      case Type::INT16: return numbers<int16_t>(values);
      case Type::INT32: return numbers<int32_t>(values);
      case Type::INT64: return numbers<int64_t>(values);
      case Type::UINT8: return numbers<uint8_t>(values);
      case Type::UINT16: return numbers<uint16_t>(values);
      case Type::UINT32: return numbers<uint32_t>(values);
      case Type::UINT64: return numbers<uint64_t>(values);
      case Type::FLOAT: return numbers<float>(values);
      case Type::DOUBLE: return numbers<double>(values);
      case Type::EXTENSION:
        return each_value<Uuid>(values, kLongestObject, [&](char* out, const Uuid& uuid) {
          return put_codes(std::ranges::reverse_copy(uuid, put_codes(out, before_)).out, after_);
        });
      default: strings(values);
    }
  }

  Type::type id_;
  std::string before_;
  std::string after_;
  PrinterPtr digits_;
  StringPieces strings_;
};

class ItemsPrinter final : public ListPrinter {
 public:
  using ListPrinter::ListPrinter;

 private:
  void print_values(const Selection& lists) override {
    each_list(lists, 3, [](char* out, int32_t /*count*/, auto put_items) {
      out = put_items(put(out, kEmptyList, kMark));
      *out = kAppends;
      return out + 1;
    });
  }
};

std::string dict_start() { return {kEmptyDict, kMark}; }

PrinterPtr make_printer(const TypePtr& type, const std::string& prefix, Vocabulary& vocabulary);

/// The first begins with `opening`.
std::vector<PrinterPtr> make_field_printers(const arrow::FieldVector& fields, std::string opening,
                                            Vocabulary& vocabulary) {
  std::vector<PrinterPtr> printers;
  std::set<std::string_view> names;
  for (const auto& field : fields) {
    if (!names.insert(field->name()).second) {
      throw Error("a dict cannot have the key " + in_quotes(field->name()) + " twice",
                  "give the columns different names");
    }
    const std::string prefix = std::exchange(opening, {}) + vocabulary.text(field->name());
    printers.push_back(make_printer(field->type(), prefix, vocabulary));
  }
  return printers;
}

PrinterPtr make_printer(const TypePtr& type, const std::string& prefix, Vocabulary& vocabulary) {
  const Setting setting{.prefix = prefix, .null = prefix + char{kNone}};
  switch (type->id()) {
    case Type::STRUCT:
      return make_struct_printer({prefix + dict_start(), setting.null},
                                 make_field_printers(type->fields(), "", vocabulary),
                                 std::string{kSetItems});
    case Type::LIST:
      return std::make_unique<ItemsPrinter>(setting,
                                            make_printer(type->field(0)->type(), "", vocabulary));
    case Type::MAP: {  // Pairs, since a dict would lose a repeated key, and refuse some.
      std::vector<PrinterPtr> pair;
      for (const auto& field : type->field(0)->type()->fields())
        pair.push_back(make_printer(field->type(), "", vocabulary));
      return std::make_unique<ItemsPrinter>(
          setting, make_struct_printer({}, std::move(pair), std::string{kTuple2}));
    }
    default:
      if (arrow::is_temporal(type->id()) || type->id() == Type::DURATION)
        return std::make_unique<TimePrinter>(setting, *type, vocabulary);
      return std::make_unique<LeafPrinter>(setting, type, vocabulary);
  }
}

PrintRows make_row_printer(const arrow::Schema& schema, Vocabulary& vocabulary) {
  return joined_rows(make_field_printers(schema.fields(), dict_start(), vocabulary),
                     std::string{schema.num_fields() == 0 ? kEmptyDict : kSetItems, kAppend});
}

}  // namespace

std::unique_ptr<Writer> create(const WriteRequest& request) {
  Vocabulary vocabulary;
  make_row_printer(*request.stored, vocabulary);
  return make_text_writer(
      request, {.make_printer =
                    [schema = request.stored] {
                      Vocabulary same;
                      return PrintRows([print = make_row_printer(*schema, same)](
                                           const arrow::RecordBatch& batch, Bytes& out) mutable {
                        require_precision(batch);
                        print(batch, out);
                      });
                    },
                .header = std::string{kProto, 4, kMark} + text_codes(schema_note(*request.stored)) +
                          vocabulary.definitions() + std::string{kTuple, kPop, kEmptyList},
                .trailer = {kStop}});
}

}  // namespace decant::pickle
