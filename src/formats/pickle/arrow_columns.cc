#include "formats/pickle/arrow_columns.h"

#include <arrow/array/util.h>
#include <arrow/array/validate.h>
#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bitmap_ops.h>
#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>

#include "core/check.h"
#include "core/offsets.h"
#include "schema/carry.h"
#include "values/type_text.h"

namespace decant::pickle {
namespace {

using arrow::Type;
using BufferPtr = std::shared_ptr<arrow::Buffer>;

// The places in the tuple that describes an array.
enum : uint8_t { kType, kLength, kOffset = 3, kBuffers, kChildren, kDictionary };

TypePtr type_of(Object type);

int32_t size_of(Object number) {
  if (number.integer() < 0 || number.integer() > INT32_MAX)
    refuse_damaged("an Arrow type has an impossible size");
  return static_cast<int32_t>(number.integer());
}

std::shared_ptr<arrow::Field> field_of(Object field) {
  if (field.short_type_name() != "field") return arrow::field("item", type_of(field));
  const Object args = field.instance().args;
  return arrow::field(std::string(args[0].text()), type_of(args[1]), args[2].is_true());
}

TypePtr type_of_alias(std::string_view alias) {
  if (alias == "halffloat") return arrow::float16();
  if (alias == "float") return arrow::float32();
  if (alias.starts_with("date")) return alias[4] == '3' ? arrow::date32() : arrow::date64();
  if (alias.starts_with("time32") || alias.starts_with("time64"))
    return parse_type("time" + std::string(alias.substr(6)));
  return parse_type(alias);
}

TypePtr type_of(Object type) {
  if (!type.is(Name::kArrowType)) type.refuse();
  const std::string_view name = type.short_type_name();
  const Object args = type.instance().args;
  const size_t count = args.items().size();
  if (name == "type_for_alias") return type_of_alias(args[0].text());
  if (name == "timestamp") {
    const TypePtr naive = parse_type("timestamp[" + std::string(args[0].text()) + "]");
    return arrow::timestamp(static_cast<const arrow::TimestampType&>(*naive).unit(),
                            args[1].is_none() ? "" : std::string(args[1].text()));
  }
  if (name == "binary") return unwrap(arrow::FixedSizeBinaryType::Make(size_of(args[0])));
  if (name.starts_with("decimal")) {
    return parse_type(fmt::format("{}({}, {})", name == "decimal128" ? "decimal" : name,
                                  args[0].integer(), args[1].integer()));
  }
  if (name == "list_" && count > 1)
    return arrow::fixed_size_list(field_of(args[0]), size_of(args[1]));
  if (name == "list_") return arrow::list(field_of(args[0]));
  if (name == "large_list") return arrow::large_list(field_of(args[0]));
  if (name == "map_") return arrow::map(field_of(args[0])->type(), field_of(args[1])->type());
  if (name == "dictionary")
    return unwrap(
        arrow::DictionaryType::Make(type_of(args[0]), type_of(args[1]), args[2].is_true()));
  if (name == "uuid") return arrow::extension::uuid();
  if (name == "json_")
    return unwrap(
        arrow::extension::JsonExtensionType::Make(count > 0 ? type_of(args[0]) : arrow::utf8()));
  if (name != "struct") type.refuse();
  arrow::FieldVector fields;
  for (const Object field : args[0].items()) fields.push_back(field_of(field));
  return arrow::struct_(fields);
}

/// A buffer's bytes, or None.
Object bytes_of(Object buffer) {
  return buffer.is(Name::kArrowBuffer) ? buffer.instance().args[0] : buffer;
}

int64_t count_of(Object number) {
  if (number.integer() < 0 || number.integer() > int64_t{1} << 48)
    refuse_damaged("an Arrow array has an impossible length");
  return number.integer();
}

/// It has the shape that `type` needs, and is otherwise not checked.
DataPtr load_whole(Object array, const TypePtr& type) {
  const TypePtr storage = storage_type(type);
  const arrow::DataTypeLayout layout = storage->layout();
  const size_t buffer_count = array[kBuffers].items().size();
  if (std::ssize(array[kChildren].items()) != storage->num_fields() ||
      buffer_count < layout.buffers.size() ||
      (buffer_count > layout.buffers.size() && !layout.variadic_spec)) {
    refuse_damaged("an Arrow array does not match its type");
  }
  auto data = arrow::ArrayData::Make(type, count_of(array[kLength]), arrow::kUnknownNullCount,
                                     count_of(array[kOffset]));
  for (const Object buffer : array[kBuffers].items()) {
    const Object bytes = bytes_of(buffer);
    data->buffers.push_back(bytes.is_none() ? nullptr : read_buffer(bytes, 0, bytes.byte_count()));
  }
  // Arrow aborts on a map unless it knows that its keys have no nulls.
  if (storage->id() == Type::NA) {
    data->null_count = data->length;
  } else if (!data->buffers[0]) {
    data->null_count = 0;
  } else if (data->buffers[0]->size() * 8 >= data->offset + data->length) {
    data->GetNullCount();
  }
  for (int i = 0; i < storage->num_fields(); ++i)
    data->child_data.push_back(load_whole(array[kChildren][i], storage->field(i)->type()));
  if (storage->id() == Type::DICTIONARY) {
    data->dictionary = load_whole(array[kDictionary],
                                  static_cast<const arrow::DictionaryType&>(*storage).value_type());
  }
  return data;
}

void validate(const arrow::ArrayData& data) {
  const arrow::Status status = arrow::internal::ValidateArrayFull(data);
  if (!status.ok()) refuse_damaged("an Arrow array is not valid: " + status.message());
}

BufferPtr read_bits(Object bits, int64_t first, int64_t count) {
  if (bits.is_none()) return nullptr;
  BufferPtr bytes = read_buffer(bits, first / 8, (first % 8 + count + 7) / 8);
  if (first % 8 == 0) return bytes;
  return unwrap(
      arrow::internal::CopyBitmap(arrow::default_memory_pool(), bytes->data(), first % 8, count));
}

template <class Offset>
void read_strings(Object buffers, int64_t first, arrow::ArrayData& strings) {
  const int64_t count = strings.length;
  constexpr int64_t kWidth = sizeof(Offset);
  const BufferPtr stored = read_buffer(bytes_of(buffers[1]), first * kWidth, (count + 1) * kWidth);
  const auto* const from = stored->data_as<Offset>();
  if (from[0] < 0 || from[count] < from[0]) refuse_damaged("an Arrow array's offsets are wrong");
  check_offset(from[count] - from[0]);
  Buffer<int32_t> offsets;
  int32_t* const to = offsets.extend(count + 1);
  to[0] = 0;
  uint64_t signs = 0;
  for (int64_t i = 1; i <= count; ++i) {
    to[i] = static_cast<int32_t>(static_cast<uint64_t>(from[i]) - from[0]);
    signs |= from[i] | (static_cast<uint64_t>(from[i]) - from[i - 1]);
  }
  if (signs >> 63 != 0) refuse_damaged("an Arrow array's offsets are wrong");
  const BufferPtr text =
      to[count] == 0 ? Bytes().finish() : read_buffer(bytes_of(buffers[2]), from[0], to[count]);
  const char* const bytes = text->data_as<char>();
  const auto splits_character = [&](int32_t at) {
    return at < text->size() && (bytes[at] & 0xC0) == 0x80;
  };
  const bool is_surely_valid = strings.type->id() == Type::BINARY ||
                               simdutf::validate_ascii(bytes, text->size()) ||
                               (simdutf::validate_utf8(bytes, text->size()) &&
                                std::ranges::none_of(offsets, splits_character));
  strings.buffers.push_back(offsets.finish());
  strings.buffers.push_back(text);
  if (!is_surely_valid) validate(strings);
}

/// Numbers, times and strings are read a range at a time, and other types once and whole.
Column chunk_column(Object array) {
  const TypePtr own = type_of(array[kType]);
  const Type::type id = own->id();
  const int64_t length = count_of(array[kLength]);
  const bool has_strings = arrow::is_base_binary_like(id);
  if (!has_strings && !arrow::is_numeric(id) && id != Type::TIMESTAMP && id != Type::DURATION &&
      id != Type::DATE32) {
    const DataPtr whole = load_whole(array, own);
    validate(*whole);
    return column_of(arrow::MakeArray(whole));
  }
  const TypePtr type = with_plain_forms(own);
  return {type, length,
          [=, buffers = array[kBuffers], offset = count_of(array[kOffset])](Range& range) {
            if (range.count == 0) return unwrap(arrow::MakeArrayOfNull(type, 0))->data();
            const int64_t first = offset + range.first;
            DataPtr data = arrow::ArrayData::Make(
                type, range.count, {read_bits(bytes_of(buffers[0]), first, range.count)});
            if (!has_strings) {
              const int64_t width = type->byte_width();
              data->buffers.push_back(
                  read_buffer(bytes_of(buffers[1]), first * width, range.count * width));
            } else if (arrow::is_large_binary_like(id)) {
              read_strings<int64_t>(buffers, first, *data);
            } else {
              read_strings<int32_t>(buffers, first, *data);
            }
            return data;
          }};
}

}  // namespace

Column arrow_column(Object array) {
  if (array.is(Name::kArrowArray)) return chunk_column(array.instance().args[0]);
  if (!array.is(Name::kArrowChunks)) array.refuse();
  std::vector<Column> chunks;
  for (const Object chunk : array.instance().args[0].items()) chunks.push_back(arrow_column(chunk));
  if (chunks.empty())
    return column_of(unwrap(arrow::MakeArrayOfNull(type_of(array.instance().args[1]), 0)));
  return concatenated(std::move(chunks));
}

}  // namespace decant::pickle
