#include "formats/ion/rows.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>

#include <cmath>

#include "decant/error.h"
#include "formats/ion/binary_emitter.h"
#include "formats/ion/convention.h"
#include "formats/ion/text_cursor.h"
#include "formats/ion/text_emitter.h"

namespace decant::ion {
namespace {

using Id = arrow::Type;

template <class T>
T value_at(const char* values, int64_t at) {
  return load<T>(values + at * static_cast<int64_t>(sizeof(T)));
}

bool says(const Note* note, Type type) {
  return note != nullptr && !note->is_null && note->type == type;
}

/// Returns false, and changes nothing, unless only zeros are lost.
bool rescale(Number& number, int64_t scale) {
  Number less = number;
  if (less.is_zero()) less.scale = scale;
  for (; less.scale > scale && less.is_long() && less.digits.back() == '0'; --less.scale)
    less.digits.remove_suffix(1);
  for (; less.scale > scale && !less.is_long() && less.magnitude % 10 == 0; --less.scale)
    less.magnitude /= 10;
  if (less.scale == scale) number = less;
  return less.scale == scale;
}

/// A note that the value has outgrown is passed over.
void follow(const Note& note, Timestamp& time) {
  if (note.offset && time.offset && std::abs(*note.offset) < Timestamp::kMinutesPerDay) {
    time.offset = *note.offset;
  }
  if (note.precision == Timestamp::Precision::kMinute && time.seconds % 60 == 0 &&
      time.nanos == 0) {
    time.precision = Timestamp::Precision::kMinute;
    time.digits = 0;
  } else if (note.digits && *note.digits >= 0 && *note.digits <= 9) {
    const int own = std::exchange(time.digits, static_cast<int>(*note.digits));
    if (time.nanos % time.last_digit_nanos() != 0) time.digits = own;
  }
}

}  // namespace

template <class Emitter>
void RowPrinter<Emitter>::Column::bind(const arrow::ArrayData& array) {
  data = &array;
  offset = array.offset;
  validity = array.MayHaveNulls() ? array.GetValues<uint8_t>(0, 0) : nullptr;
  values = array.buffers.size() > 1 ? array.GetValues<char>(1, 0) : nullptr;
  for (Column& child : children) child.bind(*array.child_data[child.source]);
}

template <class Emitter>
bool RowPrinter<Emitter>::Column::is_null(int64_t index) const {
  const int64_t at = offset + index;
  if (id == Id::SPARSE_UNION) return member_at(at).is_null(at);
  return id == Id::NA || (validity != nullptr && !arrow::bit_util::GetBit(validity, at));
}

template <class Emitter>
auto RowPrinter<Emitter>::Column::member_at(int64_t at) const -> const Column& {
  return children[static_cast<const arrow::UnionType&>(*data->type)
                      .child_ids()[value_at<uint8_t>(values, at)]];
}

template <class Emitter>
std::string_view RowPrinter<Emitter>::Column::bytes_at(int64_t at) const {
  const char* const bytes = data->GetValues<char>(2, 0);
  return {bytes + value_at<int32_t>(values, at), bytes + value_at<int32_t>(values, at + 1)};
}

template <class Emitter>
RowPrinter<Emitter>::RowPrinter(const arrow::Schema& stored, Emitter& emitter, Bytes& out)
    : emitter_(emitter),
      out_(out),
      notes_(notes_column(stored)),
      has_bare_values_(has_bare_values(stored)),
      has_own_symbols_(notes_ >= 0) {
  if (notes_ >= 0 && stored.field(notes_)->type()->id() != Id::STRING) {
    throw Error(Problem{.reason = "Ion's notes must be strings",
                        .hint = "--rename gives the column another name",
                        .column = kNotesColumn});
  }
  plan(row_, stored.fields(), notes_);
}

template <class Emitter>
void RowPrinter<Emitter>::plan(Column& column, const arrow::FieldVector& fields, int leaving) {
  std::unordered_map<std::string_view, int> uses;
  for (const auto& field : fields) ++uses[field->name()];
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (i == leaving) continue;
    const arrow::DataType& type = *fields[i]->type();
    // Among fields of one name, only the order tells which is which.
    Column child{.id = type.id(),
                 .source = i,
                 .name = fields[i]->name(),
                 .keeps_nulls = uses[fields[i]->name()] > 1};
    if (column.id == Id::STRUCT) {
      emitter_.name({.text = child.name});
      child.emitted_name = out_.bytes();
      out_.clear();
    }
    if (arrow::is_decimal(child.id))
      child.scale = static_cast<const arrow::DecimalType&>(type).scale();
    if (child.id == Id::TIMESTAMP) {
      child.scale = 3 * static_cast<const arrow::TimestampType&>(type).unit();
      child.is_instant = !static_cast<const arrow::TimestampType&>(type).timezone().empty();
    }
    has_own_symbols_ |= child.id == Id::MAP;
    plan(child, type.fields());
    column.children.push_back(std::move(child));
  }
}

template <class Emitter>
void RowPrinter<Emitter>::print(const arrow::RecordBatch& batch) {
  require_few_row_values(batch);
  for (Column& column : row_.children) column.bind(*batch.column_data()[column.source]);
  Column notes{.id = Id::NA};
  if (notes_ >= 0) {
    notes.id = Id::STRING;
    notes.bind(*batch.column_data()[notes_]);
  }
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    const Note* note =
        notes.is_null(row) ? nullptr : &cache_.parse(notes.bytes_at(notes.offset + row));
    if (has_bare_values_ && note != nullptr) note = note->inside(kValueColumn);
    const size_t start = out_.size();
    print_value(has_bare_values_ ? row_.children[0] : row_, row, note);
    if (out_.size() - start > kLongestRecord) {
      throw Error(Problem{.reason = "the value would be longer than 256 MB", .row = row + 1});
    }
    load_.end_row();
    emitter_.end_row();
  }
}

template <class Emitter>
void RowPrinter<Emitter>::print_value(const Column& column, int64_t index, const Note* note) {
  const bool is_annotated = note != nullptr && !note->annotations.empty();
  const size_t mark = is_annotated ? emitter_.begin_annotated(note->annotations) : 0;
  if (column.is_null(index)) {
    emitter_.null(note != nullptr && note->is_null ? note->type : Type::kNull);
  } else {
    print_bare(column, index, note);
  }
  if (is_annotated) emitter_.end_annotated(mark);
}

template <class Emitter>
void RowPrinter<Emitter>::print_bare(const Column& column, int64_t index, const Note* note) {
  const int64_t at = column.offset + index;
  switch (column.id) {
    case Id::BOOL:
      return emitter_.boolean(
          arrow::bit_util::GetBit(reinterpret_cast<const uint8_t*>(column.values), at));
    case Id::INT64: return emitter_.integer(Number::of(value_at<int64_t>(column.values, at)));
    case Id::FLOAT: return emitter_.real(value_at<float>(column.values, at));
    case Id::DOUBLE: {
      const auto value = value_at<double>(column.values, at);
      const bool is_integer =
          says(note, Type::kInt) && std::abs(value) <= 0x1p53 && std::trunc(value) == value;
      return is_integer ? emitter_.integer(Number::of(static_cast<int64_t>(value)))
                        : emitter_.real(value);
    }
    case Id::DECIMAL128:
    case Id::DECIMAL256: return print_decimal(column, at, note);
    case Id::DATE32: return print_date(value_at<int32_t>(column.values, at), note);
    case Id::TIMESTAMP: return print_timestamp(column, value_at<int64_t>(column.values, at), note);
    case Id::STRING: return print_text(column.bytes_at(at), note);
    case Id::BINARY:
      return emitter_.bytes(says(note, Type::kClob) ? Type::kClob : Type::kBlob,
                            column.bytes_at(at));
    case Id::SPARSE_UNION: return print_bare(column.member_at(at), at, note);
    case Id::STRUCT: return print_fields(column, at, note);
    default: return print_items(column, at, note);
  }
}

template <class Emitter>
void RowPrinter<Emitter>::print_fields(const Column& column, int64_t at, const Note* note) {
  const size_t mark = emitter_.begin(Type::kStruct);
  for (const Column& field : column.children) {
    const Note* const inner = note == nullptr ? nullptr : note->inside(field.name);
    if (inner == nullptr && !field.keeps_nulls && field.is_null(at)) continue;
    load_.add_text(field.name.size());
    if (inner != nullptr && inner->name) {
      emitter_.name(*inner->name);
    } else {
      out_.append_text(field.emitted_name);
    }
    if (inner == nullptr && !field.keeps_nulls) {
      print_bare(field, at, nullptr);
    } else {
      print_value(field, at, inner);
    }
    emitter_.end_child(Type::kStruct);
  }
  emitter_.end(Type::kStruct, mark);
}

template <class Emitter>
void RowPrinter<Emitter>::print_items(const Column& column, int64_t at, const Note* note) {
  const Type type = column.id == Id::MAP      ? Type::kStruct
                    : says(note, Type::kSexp) ? Type::kSexp
                                              : Type::kList;
  const Column& items = column.children[0];
  const auto first = value_at<int32_t>(column.values, at);
  const auto end = value_at<int32_t>(column.values, at + 1);
  const size_t mark = emitter_.begin(type);
  for (int64_t i = first; i < end; ++i) {
    const Note* const inner = note == nullptr ? nullptr : note->inside(std::to_string(i - first));
    if (type == Type::kStruct) {
      const Column& keys = items.children[0];
      const Symbol key{.text = keys.bytes_at(keys.offset + items.offset + i)};
      emitter_.name(load_.spelled(inner != nullptr ? inner->name.value_or(key) : key));
      print_value(items.children[1], items.offset + i, inner);
    } else {
      print_value(items, i, inner);
    }
    emitter_.end_child(type);
  }
  emitter_.end(type, mark);
}

template <class Emitter>
void RowPrinter<Emitter>::print_decimal(const Column& column, int64_t at, const Note* note) {
  const bool is_narrow = column.id == Id::DECIMAL128;
  const __int128 narrow = is_narrow ? value_at<__int128>(column.values, at) : 0;
  Number number = Number::of(static_cast<int64_t>(narrow), column.scale);
  std::string digits;
  if (!is_narrow || narrow != static_cast<int64_t>(narrow)) {
    const auto* const bytes = reinterpret_cast<const uint8_t*>(column.values);
    digits = is_narrow ? arrow::Decimal128(bytes + 16 * at).ToIntegerString()
                       : arrow::Decimal256(bytes + 32 * at).ToIntegerString();
    number.negative = digits.starts_with('-');
    number.set_digits(std::string_view(digits).substr(number.negative ? 1 : 0));
  }
  if (note == nullptr) return emitter_.decimal(number);
  if (says(note, Type::kInt) && rescale(number, 0)) return emitter_.integer(number);
  if (note->scale) rescale(number, *note->scale);
  number.negative |= note->is_negative && number.is_zero();
  emitter_.decimal(number);
}

template <class Emitter>
void RowPrinter<Emitter>::print_far_time(std::string_view kind, const Number& count,
                                         const Note* note) {
  if (note != nullptr && !note->annotations.empty())
    refuse("a time outside the years 1 to 9999 cannot have annotations");
  const size_t mark = emitter_.begin_annotated({{{.text = kind}}});
  kind == kFarDate ? emitter_.integer(count) : emitter_.decimal(count);
  emitter_.end_annotated(mark);
}

template <class Emitter>
void RowPrinter<Emitter>::print_date(int32_t days, const Note* note) {
  using enum Timestamp::Precision;
  Timestamp time{.seconds = days * kSecondsPerDay, .precision = kDay};
  if (!Timestamp::has_year_of(time.seconds))
    return print_far_time(kFarDate, Number::of(days), note);
  if (note != nullptr && note->precision && *note->precision < kDay) {
    const CivilDate date = civil_date(days);
    if (date.day == 1 && (date.month == 1 || note->precision == kMonth))
      time.precision = *note->precision;
  }
  emitter_.timestamp(time);
}

template <class Emitter>
void RowPrinter<Emitter>::print_timestamp(const Column& column, int64_t ticks, const Note* note) {
  const int64_t per_second = ticks_per_second(static_cast<arrow::TimeUnit::type>(column.scale / 3));
  Timestamp time{.seconds = floor_divide(ticks, per_second), .digits = column.scale};
  time.nanos = static_cast<int32_t>(floor_remainder(ticks, per_second)) * time.last_digit_nanos();
  if (column.is_instant) time.offset = 0;
  if (note != nullptr) follow(*note, time);
  if (Timestamp::has_year_of(time.local_seconds())) return emitter_.timestamp(time);
  print_far_time(column.is_instant ? kFarInstant : kFarTimestamp, Number::of(ticks, column.scale),
                 note);
}

template <class Emitter>
void RowPrinter<Emitter>::print_text(std::string_view text, const Note* note) {
  if (says(note, Type::kSymbol)) return emitter_.symbol({.text = text});
  if (note == nullptr || !note->is_literal) return emitter_.bytes(Type::kString, text);
  try {
    read_lone_value(text, [&](TextCursor& cursor, const Value& value) {
      if (!value.annotations.empty()) refuse("it has annotations");
      copy_value(cursor, value, emitter_);
    });
  } catch (const Error& error) {
    throw Error(Problem{.reason = "a value that is noted as Ion's text cannot be written: " +
                                  error.problem().reason,
                        .text = std::string(text)});
  }
}

template class RowPrinter<TextEmitter>;
template class RowPrinter<BinaryEmitter>;

}  // namespace decant::ion
