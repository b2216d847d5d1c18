#include "formats/pickle/stored.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/check.h"
#include "core/offsets.h"
#include "formats/allowance.h"
#include "formats/pickle/graph.h"
#include "formats/pickle/instances.h"
#include "schema/carry.h"
#include "schema/stored_types.h"
#include "values/calendar.h"
#include "values/type_text.h"

namespace decant::pickle {
namespace {

using arrow::Type;
using Items = std::span<const Object>;

constexpr std::string_view kNotePrefix = "decant:schema:";

DataPtr build(Items objects, const TypePtr& type);

[[noreturn]] void refuse_misfit(const arrow::DataType& type) {
  refuse_damaged("a value does not fit its stored type, " + type_text(type));
}

Object checked(Object value, const arrow::Field& field) {
  if (value.is_none() && !field.nullable() && field.type()->id() != Type::NA)
    refuse_damaged("a value is None, and its stored field says that none is");
  return value;
}

/// `convert` gives an integer of any width, which must fit the type's.
template <class Convert>
std::shared_ptr<arrow::Buffer> integers(Items objects, const arrow::DataType& type,
                                        Convert convert) {
  const int width = type.byte_width();
  const bool is_unsigned = arrow::is_unsigned_integer(type.id());
  const __int128 least = is_unsigned ? 0 : -(__int128{1} << (8 * width - 1));
  const __int128 end = least + (__int128{1} << 8 * width);
  Bytes values;
  char* out = values.extend(objects.size() * width);
  for (const Object object : objects) {
    const __int128 value = object.is_none() ? 0 : convert(object);
    if (value < least || value >= end) refuse_misfit(type);
    store(std::exchange(out, out + width), static_cast<uint64_t>(value));
  }
  return values.finish();
}

__int128 integer_of(Object number) {
  if (!number.is(Kind::kBigInt)) return number.integer();
  const std::string_view bytes = number.payload(Kind::kBigInt);
  return bytes.size() == 9 && bytes[8] == 0 ? load<uint64_t>(bytes.data()) : __int128{1} << 64;
}

/// A time that Python has no object for is there as its count.
std::shared_ptr<arrow::Buffer> times(Items objects, const arrow::DataType& type) {
  const auto [kind, nanos_per_tick] = python_time_of(type);
  return integers(objects, type, [&](Object time) -> __int128 {
    if (time.is(Kind::kInt)) return time.integer();
    const MomentCell& moment = time.moment(kind);
    if (kind == Kind::kDate) return moment.seconds / kSecondsPerDay;
    return __int128{moment.seconds} * (kNanosPerSecond / nanos_per_tick) +
           static_cast<int64_t>(moment.size) / nanos_per_tick;
  });
}

template <class T, class Convert>
std::shared_ptr<arrow::Buffer> converted(Items objects, Convert convert) {
  Buffer<T> values;
  for (const Object object : objects) values.push(object.is_none() ? T{} : convert(object));
  return values.finish();
}

/// `add` appends an object's bytes or items, and returns how many there are by then.
template <class Add>
std::shared_ptr<arrow::Buffer> offsets(Items objects, Add add) {
  Buffer<int32_t> ends;
  ends.push(0);
  for (const Object object : objects) {
    const size_t end = object.is_none() ? ends.back() : add(object);
    check_offset(end);
    ends.push(static_cast<int32_t>(end));
  }
  return ends.finish();
}

void add_strings(Items objects, Kind kind, arrow::ArrayData& strings) {
  Bytes all;
  Bytes storage;
  strings.buffers.push_back(offsets(objects, [&](Object object) {
    all.append_text(kind == Kind::kBytes ? object.bytes(storage) : object.payload(kind));
    return all.size();
  }));
  strings.buffers.push_back(all.finish());
}

/// Throws unless each is None, a dict with these keys, or a map's entry as a tuple.
void check_records(Items records, const arrow::FieldVector& fields) {
  const Object* known = nullptr;
  for (const Object record : records) {
    if (record.is_none() || record.is(Kind::kTuple) ||
        (record.keys().data() == known && record.keys().size() == fields.size())) {
      continue;
    }
    if (!std::ranges::equal(record.keys(), fields, {}, &Object::text, &arrow::Field::name))
      refuse_damaged("a dict's keys are not those of the stored schema");
    known = record.keys().data();
  }
}

DataPtr build_field(Items records, size_t place, const arrow::Field& field) {
  Buffer<Object> values;
  for (const Object record : records) {
    if (record.is_none()) {
      values.push({});
    } else {
      values.push(checked(record.is(Kind::kTuple) ? record[place] : record.values()[place], field));
    }
  }
  return build(values, field.type());
}

void add_values(Items objects, arrow::ArrayData& data) {
  const arrow::DataType& type = *data.type;
  arrow::BufferVector& buffers = data.buffers;
  switch (type.id()) {
    case Type::BOOL: {
      BitmapBuilder bits;
      for (const Object object : objects) bits.append(object.is_true() ? 1 : 0, 1);
      return buffers.push_back(bits.finish());
    }
    case Type::FLOAT:
      return buffers.push_back(
          converted<float>(objects, [](Object real) { return static_cast<float>(real.real()); }));
    case Type::DOUBLE:
      return buffers.push_back(converted<double>(objects, [](Object real) { return real.real(); }));
    case Type::EXTENSION: return buffers.push_back(converted<Uuid>(objects, uuid_of));
    case Type::STRING: return add_strings(objects, Kind::kText, data);
    case Type::BINARY: return add_strings(objects, Kind::kBytes, data);
    case Type::STRUCT:
      check_records(objects, type.fields());
      for (const auto& field : type.fields())
        data.child_data.push_back(build_field(objects, data.child_data.size(), *field));
      return;
    case Type::LIST:
    case Type::MAP: {
      Buffer<Object> items;
      buffers.push_back(offsets(objects, [&](Object list) {
        for (const Object item : list.items()) items.push(checked(item, *type.field(0)));
        return items.size();
      }));
      return data.child_data.push_back(build(items, type.field(0)->type()));
    }
    default:
      buffers.push_back(arrow::is_integer(type.id()) ? integers(objects, type, integer_of)
                                                     : times(objects, type));
  }
}

DataPtr build(Items objects, const TypePtr& type) {
  const int64_t length = std::ssize(objects);
  if (type->id() == Type::NA) return arrow::ArrayData::Make(type, length, {nullptr}, length);
  const bool is_decimal = arrow::is_decimal(type->id());
  DataPtr data = arrow::ArrayData::Make(is_decimal ? arrow::utf8() : type, length, {nullptr}, 0);
  Buffer<uint8_t> is_valid;
  std::ranges::transform(objects, is_valid.extend(length),
                         [](Object object) { return !object.is_none(); });
  set_validity(*data, is_valid);
  if (!is_decimal) {
    add_values(objects, *data);
    return data;
  }
  add_strings(objects, Kind::kDecimal, *data);
  return recast(arrow::MakeArray(data), type)->data();
}

}  // namespace

bool holds(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::EXTENSION: return is_uuid(type);
    case Type::DECIMAL128:
    case Type::DECIMAL256: return is_plain_decimal(type);
    case Type::NA:
    case Type::BOOL:
    case Type::FLOAT:
    case Type::DOUBLE:
    case Type::STRING:
    case Type::BINARY:
    case Type::DATE32:
    case Type::TIME32:
    case Type::TIME64:
    case Type::TIMESTAMP:
    case Type::DURATION:
    case Type::LIST:
    case Type::MAP:
    case Type::STRUCT: return true;
    default: return arrow::is_integer(type.id());
  }
}

PythonTime python_time_of(const arrow::DataType& type) {
  const auto in = [](Kind kind, arrow::TimeUnit::type unit) {
    return PythonTime{kind, kNanosPerSecond / ticks_per_second(unit)};
  };
  switch (type.id()) {
    case Type::DATE32: return {Kind::kDate, kSecondsPerDay * kNanosPerSecond};
    case Type::TIMESTAMP:
      return in(Kind::kDateTime, static_cast<const arrow::TimestampType&>(type).unit());
    case Type::DURATION:
      return in(Kind::kTimeDelta, static_cast<const arrow::DurationType&>(type).unit());
    default: return in(Kind::kTime, static_cast<const arrow::TimeType&>(type).unit());
  }
}

std::string schema_note(const arrow::Schema& schema) {
  return std::string(kNotePrefix) +
         encode_entry({arrow::field("rows", arrow::struct_(schema.fields()), schema.metadata())});
}

SchemaPtr stored_schema(Object preface) {
  if (!preface.is(Kind::kTuple) || preface.items().empty() || !preface[0].is(Kind::kText) ||
      !preface[0].text().starts_with(kNotePrefix)) {
    return nullptr;
  }
  const SchemaPtr entry = decode_entry(preface[0].text().substr(kNotePrefix.size()));
  if (!entry || entry->num_fields() != 1) return nullptr;
  const arrow::Field& rows = *entry->field(0);
  if (rows.type()->id() != Type::STRUCT || !carried_type(rows.type(), holds)->Equals(rows.type())) {
    return nullptr;
  }
  return arrow::schema(rows.type()->fields(), rows.metadata());
}

Rows stored_rows(Object list, const SchemaPtr& stored) {
  const SchemaPtr schema = with_restored_types(*stored, holds);
  return {schema, std::ssize(list.items()), [=](Range& range, std::span<const int> places) {
            const Items rows = list.items().subspan(range.first, range.count);
            if (!std::ranges::all_of(rows, [](Object row) { return row.is(Kind::kDict); }))
              refuse_damaged("a row is no dict");
            if (Allowance::is_kept()) {
              for (const Object row : rows) Allowance::spend(weight_of(row));
            }
            check_records(rows, stored->fields());
            arrow::ArrayDataVector columns;
            for (const int i : places) {
              columns.push_back(in_column(schema->field(i)->name(), [&] {
                const ArrayPtr values = arrow::MakeArray(build_field(rows, i, *stored->field(i)));
                return recast(values, schema->field(i)->type())->data();
              }));
            }
            return columns;
          }};
}

}  // namespace decant::pickle
