#include "formats/validate.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/util.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <simdutf.h>

#include "core/check.h"
#include "values/types.h"

namespace decant {
namespace {

using arrow::Type;

/// With plain bytes for the types whose values Arrow would check one by one.
TypePtr as_bytes(const TypePtr& type) {
  const Type::type id = type->id();
  if (id == Type::EXTENSION)
    return as_bytes(static_cast<const arrow::ExtensionType&>(*type).storage_type());
  if (id == Type::STRING) return arrow::binary();
  if (id == Type::LARGE_STRING) return arrow::large_binary();
  if (arrow::is_decimal(id) || arrow::is_temporal(id))
    return arrow::fixed_size_binary(type->byte_width());
  return with_children(type, as_bytes);
}

DataPtr viewed_as(const arrow::ArrayData& data, const TypePtr& type) {
  DataPtr view = data.Copy();
  view->type = type;
  for (size_t i = 0; i < view->child_data.size(); ++i) {
    view->child_data[i] = viewed_as(*data.child_data[i], type->field(static_cast<int>(i))->type());
  }
  if (data.dictionary) {
    view->dictionary =
        viewed_as(*data.dictionary, static_cast<const arrow::DictionaryType&>(*type).value_type());
  }
  return view;
}

/// Batches share a dictionary, which may be far longer than they are. Its length is all that the
/// later ones need.
DataPtr without_checked_dictionary(const arrow::ArrayData& column,
                                   const std::weak_ptr<arrow::ArrayData>& checked) {
  DataPtr copy = column.Copy();
  if (column.type->id() != Type::DICTIONARY || column.dictionary != checked.lock()) return copy;
  const auto& type = static_cast<const arrow::DictionaryType&>(*column.type);
  const int64_t length = column.dictionary->length;
  copy->type = arrow::dictionary(type.index_type(), arrow::null());
  copy->dictionary = arrow::ArrayData::Make(arrow::null(), length, {nullptr}, length);
  return copy;
}

template <class Offset>
void require_utf8_strings(const arrow::ArrayData& data) {
  const std::span offsets(data.GetValues<Offset>(1), data.length + 1);
  const char* const bytes = data.GetValues<char>(2, 0);
  const std::string_view all(bytes + offsets.front(), bytes + offsets.back());
  if (simdutf::validate_ascii(all.data(), all.size())) return;
  // The strings are valid if they are so together, and none starts inside a character.
  const auto splits = [&](Offset at) { return at < offsets.back() && (bytes[at] & 0xC0) == 0x80; };
  if (simdutf::validate_utf8(all.data(), all.size()) && std::ranges::none_of(offsets, splits))
    return;
  for (int64_t i = 0; i < data.length; ++i) {
    const std::string_view text(bytes + offsets[i], bytes + offsets[i + 1]);
    if (data.IsValid(i) && !simdutf::validate_utf8(text.data(), text.size())) {
      throw Error(Problem{.reason = "a string is not UTF-8",
                          .hint = "for a top-level column of Avro, ORC or Parquet, --cast "
                                  "COLUMN=binary reads its bytes",
                          .text = std::string(text)});
    }
  }
}

}  // namespace

void require_utf8(const arrow::ArrayData& data) {
  for (const DataPtr& child : data.child_data) require_utf8(*child);
  if (data.dictionary) require_utf8(*data.dictionary);
  if (data.length == 0) return;
  if (data.type->storage_id() == Type::STRING) require_utf8_strings<int32_t>(data);
  if (data.type->storage_id() == Type::LARGE_STRING) require_utf8_strings<int64_t>(data);
}

void add_if_text(std::string_view key, std::string_view value, arrow::KeyValueMetadata& metadata) {
  if (simdutf::validate_utf8(key.data(), key.size()) &&
      simdutf::validate_utf8(value.data(), value.size())) {
    metadata.Append(std::string(key), std::string(value));
  }
}

void validate(const arrow::RecordBatch& batch) {
  const auto require = [](const arrow::Status& status) {
    if (!status.ok()) throw Error("the file is damaged: " + status.message());
  };
  require(batch.Validate());
  thread_local std::vector<std::weak_ptr<arrow::ArrayData>> checked;
  checked.resize(batch.num_columns());
  for (int i = 0; i < batch.num_columns(); ++i) {
    const arrow::ArrayData& data = *batch.column_data()[i];
    in_column(batch.column_name(i), [&] {
      const DataPtr unseen = without_checked_dictionary(data, checked[i]);
      require(arrow::MakeArray(viewed_as(*unseen, as_bytes(unseen->type)))->ValidateFull());
      require_utf8(*unseen);
      checked[i] = data.dictionary;
    });
  }
}

}  // namespace decant
