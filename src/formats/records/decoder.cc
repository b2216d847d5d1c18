#include "formats/records/decoder.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "formats/pieces.h"
#include "formats/text/text_inputs.h"
#include "schema/carry.h"
#include "schema/column_choice.h"

namespace decant::records {
namespace {

constexpr size_t kBatchBytes = size_t{4} << 20;
constexpr size_t kBatchItemBytes = 32 * kBatchBytes;

/// The most memory that one item of any list inside takes.
size_t widest_item(const Column& column) {
  size_t bytes = column.layout == Column::Layout::kItems ? column.children[0].slot_bytes() : 1;
  for (const Column& child : column.children) bytes = std::max(bytes, widest_item(child));
  return bytes;
}

/// Such a default would not fit its type once that is pruned.
bool has_nested_default(const arrow::Field& field) {
  const arrow::FieldVector& inner = field.type()->fields();
  return !inner.empty() &&
         (numbered_of(field).default_json ||
          std::ranges::any_of(inner, [](const auto& own) { return has_nested_default(*own); }));
}

/// Protobuf's times reach further than nanoseconds do, so they are decoded in the unit of a cast.
TypePtr with_units_of(const arrow::Field& own, const TypePtr& cast) {
  const TypePtr& type = own.type();
  if (type->id() != cast->id()) return type;
  if (type->num_fields() == 0) {
    if (numbered_of(own).wire != "message") return type;
    if (type->id() != arrow::Type::TIMESTAMP)
      return type->id() == arrow::Type::DURATION ? cast : type;
    return arrow::timestamp(static_cast<const arrow::TimestampType&>(*cast).unit(), "UTC");
  }
  const bool is_map = type->id() == arrow::Type::MAP;
  const arrow::FieldVector& fields = (is_map ? type->field(0)->type() : type)->fields();
  const arrow::FieldVector& others = (is_map ? cast->field(0)->type() : cast)->fields();
  if (fields.size() != others.size()) return type;
  return with_children(type, [&, i = size_t{0}](const TypePtr&) mutable {
    const size_t place = i++;
    return with_units_of(*fields[place], others[place]->type());
  });
}

}  // namespace

void UnknownFields::add(std::string_view path, int32_t number, int64_t count) {
  constexpr size_t kMostKept = 1000;
  auto numbers = counts_.find(path);
  const bool is_new = numbers == counts_.end() || !numbers->second.contains(number);
  if (is_new && size_++ >= kMostKept) return;
  if (numbers == counts_.end()) numbers = counts_.try_emplace(std::string(path)).first;
  numbers->second[number] += count;
}

void UnknownFields::add(const UnknownFields& more) {
  for (const auto& [path, numbers] : more.counts_) {
    for (const auto& [number, count] : numbers) add(path, number, count);
  }
}

void UnknownFields::report(TextInputs& inputs) const {
  for (const auto& [path, numbers] : counts_) {
    const std::string place = path.empty() ? "" : " of " + in_quotes(path);
    for (const auto& [number, count] : numbers) {
      inputs.count_unknown(fmt::format("field {}{}", number, place), count);
    }
  }
}

Decoder::Decoder(const arrow::FieldVector& fields, size_t most_rows)
    : row_(arrow::field("", arrow::struct_(fields), /*nullable=*/false)),
      is_recursive_(contains_type(*row_.field->type(), is_json)),
      row_bytes_(row_.slot_bytes()),
      most_rows_(std::clamp<size_t>(2 * kBatchBytes / row_bytes_, 1, most_rows)),
      // An empty item takes a byte or two in a record, and a whole slot here, or more as JSON.
      most_bytes_(std::clamp<size_t>(kBatchItemBytes / widest_item(row_), 1,
                                     is_recursive_ ? kBatchBytes / 8 : kBatchBytes)) {
  row_.draw_on(allowance_);
}

size_t Decoder::safe_size() const {
  constexpr size_t kSafeRecursion = size_t{16} << 10;
  return std::min(kBatchItemBytes / widest_item(row_), is_recursive_ ? kSafeRecursion : SIZE_MAX);
}

void Decoder::lie_inside(const Decoder& outer) {
  constexpr size_t kLight = 8 * kBatchBytes;
  const size_t held = outer.outer_weight_ ? *outer.outer_weight_ + outer.weight_ : 0;
  if (held > kLongestRecord) {
    throw Error("the levels of a recursive value would take over 256 MB in memory");
  }
  outer_weight_ = held;
  // Deep down, batches are small, so that only a large record can reach that.
  most_weight_ = held < kLight ? kBatchBytes : kBatchBytes / 32;
  most_item_bytes_ = kLongestRecord / 8;  // They are still to be printed.
}

void Decoder::require_short_json(size_t size) {
  if (size > kLongestRecord) throw Error("recursive values would take over 256 MB as JSON");
}

void Decoder::allow_codes() {
  for (Column& column : row_.children) column.may_be_coded = true;
}

bool Decoder::is_full() const {
  return rows_ == most_rows_ || bytes_ >= most_bytes_ || weight_ >= most_weight_;
}

void Decoder::begin_batch() {
  if (row_.capacity == 0) row_.reserve(most_rows_);
}

template <class DecodeOne>
size_t Decoder::add_record(const char* at, DecodeOne decode_one) {
  allowance_ = most_item_bytes_;
  const size_t size = decode_one(rows_++) - at;
  bytes_ += size;
  weight_ += size + row_bytes_ + (most_item_bytes_ - allowance_);
  return size;
}

void Decoder::add(std::string_view record) {
  begin_batch();
  const char* const at = record.data();
  record.remove_prefix(
      add_record(at, [&](size_t slot) { return decode(at, at + record.size(), slot); }));
  if (!record.empty()) throw Error(counted(std::ssize(record), "byte") + " follow the record");
}

void Decoder::add_stream(std::string_view& records) {
  begin_batch();
  const char* const end = records.data() + records.size();
  while (!records.empty() && !is_full()) {
    const char* const at = records.data();
    records.remove_prefix(
        add_record(at, [&](size_t slot) { return decode_framed(at, end, slot); }));
  }
}

DataPtr Decoder::finish() {
  begin_batch();
  DataPtr rows = row_.finish(std::exchange(rows_, 0));
  bytes_ = weight_ = 0;
  return rows;
}

Reading::Reading(std::shared_ptr<const Protocol> protocol, const ColumnChoice* choice)
    : protocol_(std::move(protocol)) {
  arrow::FieldVector wanted;
  for (int i = 0; i < protocol_->schema->num_fields(); ++i) {
    auto field = protocol_->schema->field(i);
    auto stored = protocol_->stored->field(i);
    if (choice != nullptr && !choice->wants(field->name())) continue;
    if (choice != nullptr && field->Equals(stored) && !has_nested_default(*field)) {
      const Numbered facts = numbered_of(*field);
      const bool as_bytes =
          choice->wants_bytes(*field) && facts.symbols.empty() && !facts.default_json;
      field = stored = stored->WithType(as_bytes ? arrow::binary() : choice->pruned(*stored));
      if (const auto cast = choice->casts.find(field->name()); cast != choice->casts.end()) {
        field = stored = stored->WithType(with_units_of(*stored, cast->second));
      }
    }
    wanted.push_back(std::move(field));
    decoded_fields_.push_back(std::move(stored));
  }
  batch_schema_ = arrow::schema(std::move(wanted));
}

std::unique_ptr<Decoder> Reading::make_decoder() const {
  std::unique_ptr<Decoder> decoder = protocol_->make_decoder(decoded_fields_);
  decoder->allow_codes();
  return decoder;
}

BatchPtr Reading::finish(Decoder& decoder) const {
  const DataPtr rows = decoder.finish();
  const BatchPtr batch = arrow::RecordBatch::Make(batch_schema_, rows->length, rows->child_data);
  return recast_or_spell_out(*batch, batch_schema_, Codes::kAll);
}

}  // namespace decant::records
