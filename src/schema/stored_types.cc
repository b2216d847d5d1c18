#include "schema/stored_types.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <simdutf.h>

#include <unordered_map>

#include "core/check.h"
#include "schema/soundness.h"
#include "values/type_text.h"

namespace decant {
namespace {

constexpr const char* kEntry = "decant:types";
constexpr const char* kStoredAs = "decant:stored";
constexpr std::string_view kVersion = "1:";

/// Arrow writes a schema of any depth, and reads FlatBuffers of up to 128 tables inside each other.
void require_readable_depth(const arrow::DataType& type, int depth) {
  constexpr int kDeepest = 123;
  if (depth > kDeepest) {
    throw Error(
        "its type nests over 120 levels deep, where a map counts as two, and a stored schema "
        "cannot",
        "--cast COLUMN=json makes it one value");
  }
  for (const auto& field : type.fields()) require_readable_depth(*field->type(), depth + 1);
}

}  // namespace

SchemaPtr decode_entry(std::string_view entry) {
  if (!entry.starts_with(kVersion)) return nullptr;
  entry.remove_prefix(kVersion.size());
  std::string bytes(entry.size(), '\0');
  const simdutf::result decoded =
      simdutf::base64_to_binary(entry.data(), entry.size(), bytes.data());
  if (decoded.error != simdutf::SUCCESS) return nullptr;
  bytes.resize(decoded.count);
  arrow::io::BufferReader message(arrow::Buffer::FromString(std::move(bytes)));
  arrow::ipc::DictionaryMemo dictionaries;
  SchemaPtr schema = arrow::ipc::ReadSchema(&message, &dictionaries).ValueOr(nullptr);
  if (schema) require_sound_schema(*schema);
  return schema;
}

std::string encode_entry(const arrow::FieldVector& fields,
                         std::shared_ptr<const arrow::KeyValueMetadata> metadata) {
  return std::string(kVersion) + encode_schema(arrow::Schema(fields, std::move(metadata)));
}

std::string encode_schema(const arrow::Schema& schema) {
  for (const auto& field : schema.fields()) {
    in_column(field->name(), [&] { require_readable_depth(*field->type(), 1); });
  }
  const auto message = unwrap(arrow::ipc::SerializeSchema(schema));
  std::string text(simdutf::base64_length_from_binary(message->size()), '\0');
  simdutf::binary_to_base64(message->data_as<char>(), message->size(), text.data());
  return text;
}

SchemaPtr with_stored_types(const arrow::Schema& carried, const arrow::Schema& original) {
  arrow::FieldVector changed;
  for (int i = 0; i < carried.num_fields(); ++i) {
    const TypePtr& stored = carried.field(i)->type();
    if (stored->Equals(original.field(i)->type())) continue;
    changed.push_back(original.field(i)->WithMetadata(
        arrow::key_value_metadata({kStoredAs}, {type_text(*stored)})));
  }
  auto metadata =
      carried.metadata() ? carried.metadata()->Copy() : std::make_shared<arrow::KeyValueMetadata>();
  if (!changed.empty()) {
    metadata->Append(kEntry, encode_entry(changed));
  }
  return carried.WithMetadata(metadata);
}

SchemaPtr with_restored_types(const arrow::Schema& schema, Holds holds) {
  if (!schema.metadata() || !schema.metadata()->Contains(kEntry)) {
    return std::make_shared<arrow::Schema>(schema);
  }
  auto metadata = schema.metadata()->Copy();
  const SchemaPtr originals = decode_entry(unwrap(metadata->Get(kEntry)));
  check(metadata->Delete(kEntry));

  arrow::FieldVector fields = schema.fields();
  std::unordered_map<std::string, size_t> occurrences;
  for (auto& field : fields) {
    // If a name is repeated and only some of its columns were carried, nothing says which.
    const std::vector<int> named =
        originals ? originals->GetAllFieldIndices(field->name()) : std::vector<int>();
    if (named.size() != schema.GetAllFieldIndices(field->name()).size()) continue;
    const auto original = originals->field(named[occurrences[field->name()]++]);
    if (!original->metadata()) continue;
    const std::string stored = original->metadata()->Get(kStoredAs).ValueOr("");
    if (stored == type_text(*carried_type(field->type(), holds)) &&
        stored == type_text(*carried_type(original->type(), holds))) {
      field = field->WithType(restorable_type(original->type()));
      // A union's stand-in is always nullable: see `with_type`.
      if (arrow::is_union(field->type()->id())) field = field->WithNullable(original->nullable());
    }
  }
  return arrow::schema(std::move(fields), std::move(metadata));
}

}  // namespace decant
