#pragma once

#include <arrow/type_fwd.h>

#include <string_view>

namespace decant {

/// Checks a batch from a library's reader: every offset, index and UTF-8 string. A date or a
/// decimal outside its type's declared range passes, since writers have stored such values and they
/// harm nothing.
void validate(const arrow::RecordBatch& batch);

/// Throws if a string at any depth is not UTF-8. The offsets must be sound.
void require_utf8(const arrow::ArrayData& data);

/// Avro and ORC allow any bytes in metadata, but most readers of most formats refuse all but text.
void add_if_text(std::string_view key, std::string_view value, arrow::KeyValueMetadata& metadata);

}  // namespace decant
