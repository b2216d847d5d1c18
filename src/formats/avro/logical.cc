#include "formats/avro/logical.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>

#include <arrow/util/decimal.h>
#include <fmt/format.h>

#include "core/check.h"
#include "formats/avro/binary.h"
#include "formats/avro/decoder.h"
#include "formats/validate.h"
#include "schema/avro_types.h"
#include "schema/carry.h"

#include "core/offsets.h"
#include "values/number.h"
#include "values/print.h"
#include "values/print_scalars.h"

namespace decant::avro {
namespace {

using arrow::ArrayData;
using arrow::Type;
using Kind = AvroType::Kind;

/// Calls `visit(i, bytes)` for the values that are not null.
template <class Visit>
void for_each_value(const ArrayData& raw, const AvroType& type, Visit visit) {
  const bool is_fixed = type.kind == Kind::kFixed;
  const char* const bytes = raw.GetValues<char>(is_fixed ? 1 : 2);
  const auto* const offsets = raw.GetValues<int32_t>(1);
  for (int64_t i = 0; i < raw.length; ++i) {
    if (raw.IsNull(i)) continue;
    visit(i, is_fixed ? std::string_view(bytes + i * type.size, type.size)
                      : std::string_view(bytes + offsets[i], bytes + offsets[i + 1]));
  }
}

/// Fills a slot of the array's own width by `convert(bytes, slot)`.
template <class Convert>
DataPtr to_fixed(DataPtr raw, const AvroType& type, Convert convert) {
  const size_t width = raw->type->byte_width();
  Bytes values;
  values.fill(raw->length * width, 0);
  for_each_value(*raw, type, [&](int64_t i, std::string_view bytes) {
    convert(bytes, std::span(&values[i * width], width));
  });
  raw->buffers = {raw->buffers[0], values.finish()};
  return raw;
}

/// Writes each value's text by `convert(bytes)`.
template <class Convert>
DataPtr to_strings(DataPtr raw, const AvroType& type, Convert convert) {
  Buffer<int32_t> offsets;
  Bytes text;
  offsets.push(0);
  const auto fill_to = [&](int64_t i) {
    check_offset(text.size());
    offsets.fill(i + 1 - offsets.size(), static_cast<int32_t>(text.size()));
  };
  for_each_value(*raw, type, [&](int64_t i, std::string_view bytes) {
    fill_to(i);
    text.append_text(convert(bytes));
  });
  fill_to(raw->length);
  raw->buffers = {raw->buffers[0], offsets.finish(), text.finish()};
  return raw;
}

void read_duration(std::string_view bytes, std::span<char> out) {
  const auto [months, days, milliseconds] = load<std::array<uint32_t, 3>>(bytes.data());
  if (!std::in_range<int32_t>(months | days)) {
    throw Error("a duration has more months or days than an interval holds");
  }
  store(out.data(), std::array{months, days});
  store(out.data() + 8, int64_t{milliseconds} * 1'000'000);
}

/// Each value has a scale of its own, so only text holds them all.
std::string big_decimal_text(std::string_view bytes) {
  if (bytes.empty()) return "0";
  const char* at = bytes.data();
  const size_t size = read_size(at, bytes.data() + bytes.size());
  std::array<char, 32> integer;
  read_big_endian({at, size}, integer);
  at += size;
  const int64_t scale = read_long(at);
  if (at != bytes.data() + bytes.size() || !std::in_range<int32_t>(scale))
    refuse_damaged("a big-decimal is not one");
  std::string text =
      arrow::Decimal256(reinterpret_cast<const uint8_t*>(integer.data())).ToIntegerString();
  constexpr int64_t kMostZeros = 100;
  if (scale < 0 || scale > kMostZeros) return fmt::format("{}E{:+}", text, -scale);
  const size_t digits = text.size();
  text.resize(digits + scale + 2);
  return {text.data(), place_point(text.data(), text.data() + digits, static_cast<int>(scale))};
}

DataPtr with_symbols(DataPtr codes, const AvroType& type) {
  arrow::StringBuilder symbols;
  check(symbols.AppendValues(type.symbols));
  codes->dictionary = unwrap(symbols.Finish())->data();
  return codes;
}

DataPtr parse_uuids(DataPtr raw, const AvroType& type) {
  return to_fixed(std::move(raw), type, [](std::string_view text, std::span<char> out) {
    const std::optional<Uuid> uuid = parse_uuid(text);
    if (!uuid) {
      throw Error(Problem{.reason = "a string is marked as a UUID, and is not one",
                          .hint = "--cast COLUMN=string reads it as it is",
                          .text = std::string(text)});
    }
    store(out.data(), *uuid);
  });
}

/// One more level of the record is decoded like any table, and printed; and so on down.
DataPtr recursion_as_json(DataPtr raw, const AvroType& record) {
  const TypePtr type = arrow_record_type(record);
  Decoder decoder(record.fields, type->fields(), raw->length + 1, raw->buffers[2]->size());
  std::vector<std::string> texts;
  const auto print_rows = [&] {
    const ArrayPtr rows = arrow::MakeArray(decoder.finish());
    const Printed printed(recast(rows, carried_type(type, holds_as_text)), Style::kJson);
    for (int64_t i = 0; i < rows->length(); ++i) texts.emplace_back(printed[i]);
  };
  for_each_value(*raw, record, [&](int64_t /*i*/, std::string_view bytes) {
    int64_t rows = 1;
    decoder.add(bytes, rows);
    if (decoder.is_full()) print_rows();
  });
  if (!decoder.is_empty()) print_rows();
  return to_strings(std::move(raw), record, [next = texts.begin()](std::string_view) mutable {
    return std::move(*next++);
  });
}

std::string uuid_text(std::string_view bytes) {
  std::array<char, kLongestScalar> text;
  return {text.data(), print_uuid(text.data(), reinterpret_cast<const uint8_t*>(bytes.data()))};
}

}  // namespace

DataPtr with_meaning(DataPtr raw, const AvroType& type) {
  const Type::type id = raw->type->id();
  if (type.kind == Kind::kEnum) return with_symbols(std::move(raw), type);
  if (arrow::is_decimal(id)) return to_fixed(std::move(raw), type, read_big_endian);
  if (id == Type::INTERVAL_MONTH_DAY_NANO) return to_fixed(std::move(raw), type, read_duration);
  if (id == Type::STRING && type.kind == Kind::kBytes)
    return to_strings(std::move(raw), type, big_decimal_text);
  if (id == Type::STRING && type.kind == Kind::kFixed)
    return to_strings(std::move(raw), type, uuid_text);
  if (id == Type::STRING) require_utf8(*raw);
  if (id != Type::EXTENSION || type.kind == Kind::kFixed) return raw;
  return type.kind == Kind::kString ? parse_uuids(std::move(raw), type)
                                    : recursion_as_json(std::move(raw), type);
}

}  // namespace decant::avro
