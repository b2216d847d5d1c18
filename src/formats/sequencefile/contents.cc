#include "formats/sequencefile/contents.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "formats/hive/serde.h"
#include "formats/pieces.h"
#include "formats/sequencefile/writables.h"
#include "formats/text/text_inputs.h"
#include "schema/carry.h"
#include "schema/hive_schema.h"

namespace decant::sequencefile {
namespace {

using hadoop::Header;

class HiveDecoder final : public RecordDecoder {
 public:
  HiveDecoder(Writable writable, const HiveTable& table, std::span<const int> wanted,
              SchemaPtr schema)
      : writable_(std::move(writable)),
        rows_(*table.stored, wanted, table.dialect),
        schema_(std::move(schema)) {}

  BatchPtr decode(const Cells& /*keys*/, const Cells& values) override {
    arrow::ArrayDataVector columns;
    if (schema_->num_fields() > 0) {
      rows_.append(contents_of(writable_, values, marks_));
      columns = rows_.finish();
    }
    return recast_or_spell_out(
        *arrow::RecordBatch::Make(schema_, static_cast<int64_t>(values.count), columns), schema_);
  }
  Report report() override {
    if (!rows_.has_short_rows()) return nullptr;
    return [](TextInputs& inputs) { inputs.notice(kShortRowsNotice); };
  }

 private:
  Writable writable_;
  HiveRows rows_;
  SchemaPtr schema_;
  Buffer<Marks> marks_;
};

/// Any other SerDe's bytes could pass for a row's first string.
void require_text_serde(const HiveTable& table, const ColumnChoice& columns) {
  const bool names_one =
      columns.declared && hive_properties(*columns.declared).contains("serialization.lib");
  if (table.serde ? table.serde == HiveSerde::kText : !names_one) return;
  throw Error("the rows of a SequenceFile are read only as Hive's text, and another SerDe is named",
              "--serde text says that they are text");
}

Contents hive_contents(const HiveTable& table, const Writable& value, const ColumnChoice& columns) {
  require_text_serde(table, columns);
  std::vector<int> places;
  arrow::FieldVector fields;
  for (int i = 0; i < table.original->num_fields(); ++i) {
    if (!columns.wants(table.original->field(i)->name())) continue;
    places.push_back(i);
    fields.push_back(table.original->field(i));
  }
  const SchemaPtr wanted = arrow::schema(std::move(fields));
  return {
      .schema = table.original,
      .batch_schema = wanted,
      .wanted = {.keys = false, .values = !places.empty()},
      .make_decoder = [=] { return std::make_unique<HiveDecoder>(value, table, places, wanted); }};
}

HiveMetadata hive_metadata_of(const Header& header) {
  return {header.metadata.begin(), header.metadata.end()};
}

/// Whether Hive's columns are just the file's own, as `decant schema --as hive` prints them, and
/// its keys are not the filler that Hive writes.
bool repeats_pairs(const arrow::Schema& declared, const Header& header) {
  if (declared.num_fields() - count_hive_partitions(declared) != 2 ||
      hive_properties(declared).contains("serialization.lib")) {
    return false;
  }
  const auto is = [&](int place, const char* name, const TypePtr& type) {
    return declared.field(place)->name() == name && declared.field(place)->type()->Equals(type);
  };
  const TypePtr key = Writable::named(header.key_class).type();
  return key->id() != arrow::Type::BINARY && key->id() != arrow::Type::NA && is(0, "key", key) &&
         is(1, "value", Writable::named(header.value_class).type());
}

/// Whether `--schema` is about the key and the value themselves, as what `decant schema --json`
/// printed for the file is. A message's fields never are, whatever their names.
bool describes_pairs(const arrow::Schema& declared, const Header& header) {
  const auto is_half = [](const std::string& name) { return name == "key" || name == "value"; };
  if (is_hive_schema(declared)) return repeats_pairs(declared, header);
  if (definition_of(declared) || !std::ranges::all_of(declared.field_names(), is_half))
    return false;
  // Hive fills the key with bytes that mean nothing.
  const TypePtr own = Writable::named(header.key_class).type();
  const FieldPtr key = declared.GetFieldByName("key");
  return !key || key->type()->Equals(own) ||
         (own->id() != arrow::Type::BINARY && own->id() != arrow::Type::NA);
}

}  // namespace

Contents find_contents(const ReadRequest& request, const Header& header) {
  const Writable value = Writable::named(header.value_class);
  const HiveMetadata metadata = hive_metadata_of(header);
  const bool has_own_rows = hive_table(metadata).stored != nullptr;
  const SchemaPtr declared = request.options.schema.empty() ? nullptr : request.columns.declared;
  const bool declares_rows = declared && !describes_pairs(*declared, header);
  if (value.has_contents() && (declares_rows || has_own_rows)) {
    const auto definition = has_own_rows ? std::nullopt : definition_of(*declared);
    return definition ? numbered_contents(request, header, *definition)
                      : hive_contents(hive_table(request, metadata), value, request.columns);
  }
  if (declares_rows && !request.columns.find("key") && !request.columns.find("value")) {
    throw Error(
        fmt::format("the values are of the class {}, and only Text and BytesWritable can "
                    "hold the rows that --schema describes",
                    header.value_class));
  }
  return pair_contents(*request.source, header, &request.columns);
}

SchemaPtr own_schema(Source& source, const Header& header) {
  const SchemaPtr rows = hive_table(hive_metadata_of(header)).original;
  return rows && Writable::named(header.value_class).has_contents()
             ? rows
             : pair_contents(source, header, nullptr).schema;
}

}  // namespace decant::sequencefile
