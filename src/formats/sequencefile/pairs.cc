// Records as the columns `key` and `value`.

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include "core/check.h"
#include "formats/pieces.h"
#include "formats/sequencefile/contents.h"
#include "formats/sequencefile/maps.h"
#include "formats/sequencefile/writables.h"
#include "formats/validate.h"
#include "schema/carry.h"
#include "schema/stored_types.h"

namespace decant::sequencefile {
namespace {

using hadoop::Header;

struct Half {
  bool is_key;
  Writable writable;
  FieldPtr decoded;
};

/// A map's class says nothing of what is in it, so the first run with any entries decides. Nothing
/// if the file has no records.
std::optional<Writable> sampled_maps(Source& source, const Header& header, const Writable& maps,
                                     bool is_key) {
  RecordReader records(source, header, {.keys = is_key, .values = !is_key}, header.size,
                       source.size().value_or(0));
  std::optional<Writable> found;
  while (records.next()) {
    if (auto sampled = survey_maps(maps, is_key ? records.keys() : records.values()))
      return sampled;
    found = Writable::named(fmt::format("{0}<{1},{1}>", maps.name, kTextClass));
  }
  return found;
}

Half half_of(Source& source, const Header& header, bool is_key) {
  const std::string column = is_key ? "key" : "value";
  const std::string& name = is_key ? header.key_class : header.value_class;
  std::optional writable = name.contains('<') ? Writable{.name = name} : Writable::named(name);
  if (writable->is_map_class()) {
    const auto noted = header.metadata.find(map_entry_name(column));
    writable = noted != header.metadata.end() && Writable::named(noted->second).name == name
                   ? Writable::named(noted->second)
                   : sampled_maps(source, header, *writable, is_key);
  }
  // With no records, the null type leaves it to the table's other files.
  if (!writable) writable = Writable::named(kNullClass);
  return {.is_key = is_key, .writable = *writable, .decoded = writable->field(column)};
}

std::shared_ptr<arrow::KeyValueMetadata> metadata_of(const Header& header) {
  auto metadata = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [key, value] : header.metadata) {
    if (!key.starts_with(map_entry_name(""))) add_if_text(key, value, *metadata);
  }
  return metadata;
}

/// Text need not be UTF-8 then, nor maps alike.
void read_as_bytes(Half& half, FieldPtr& field) {
  if (half.writable.kind == Writable::Kind::kMap)
    half.writable = Writable::named(half.writable.name);
  field = half.decoded = half.decoded->WithType(arrow::binary());
}

class PairDecoder final : public RecordDecoder {
 public:
  PairDecoder(std::vector<Half> halves, SchemaPtr schema)
      : halves_(std::move(halves)), schema_(std::move(schema)) {}

  BatchPtr decode(const Cells& keys, const Cells& values) override {
    arrow::ArrayDataVector columns;
    for (const Half& half : halves_) {
      columns.push_back(in_column(half.decoded->name(), [&] {
        return decode_writables(half.writable, half.is_key ? keys : values, half.decoded->type());
      }));
    }
    return recast_or_spell_out(
        *arrow::RecordBatch::Make(schema_, static_cast<int64_t>(keys.count), columns), schema_);
  }

 private:
  std::vector<Half> halves_;
  SchemaPtr schema_;
};

}  // namespace

Contents pair_contents(Source& source, const Header& header, const ColumnChoice* columns) {
  std::vector<Half> halves{half_of(source, header, true), half_of(source, header, false)};
  const arrow::Schema stored({halves[0].decoded, halves[1].decoded}, metadata_of(header));
  Contents contents{.schema = with_restored_types(stored, pair_holds)};
  if (columns == nullptr) return contents;

  contents.wanted = {.keys = columns->wants("key"), .values = columns->wants("value")};
  std::erase_if(halves, [&](const Half& half) { return !columns->wants(half.decoded->name()); });
  arrow::FieldVector fields;
  for (Half& half : halves) {
    FieldPtr& field = fields.emplace_back(contents.schema->field(half.is_key ? 0 : 1));
    const bool is_map = half.writable.kind == Writable::Kind::kMap;
    // A map can be read as bytes wherever a string can.
    if (columns->wants_bytes(*(is_map ? field->WithType(arrow::utf8()) : field))) {
      read_as_bytes(half, field);
    }
  }
  contents.batch_schema = arrow::schema(std::move(fields));
  contents.make_decoder = [halves, schema = contents.batch_schema] {
    return std::make_unique<PairDecoder>(halves, schema);
  };
  return contents;
}

}  // namespace decant::sequencefile
