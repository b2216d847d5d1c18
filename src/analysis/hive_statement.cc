#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>
#include <vector>

#include "analysis/schema_languages.h"
#include "core/strings.h"
#include "engine/input/input.h"
#include "engine/input/listing.h"
#include "formats/hadoop/header.h"
#include "formats/hive/serde.h"
#include "formats/hive/table.h"
#include "schema/carry.h"
#include "schema/hive_schema.h"
#include "schema/hive_tokens.h"

namespace decant {
namespace {

using hadoop::Header;

/// How a table is stored, as far as the file itself says.
std::string storage_clauses(const FoundFile& file, ReadOptions read) {
  if (!file.size) return "";
  read.from = "lines";  // Any bytes will do, such as those of a schema, which are of no format.
  const Input input = open_input(file.path, read);
  const std::optional<Header::Kind> kind = Header::kind_of(*input.source);
  if (!kind) return "";
  const Header header = Header::read(*input.source, *kind);
  const bool is_rcfile = kind == Header::Kind::kRcFile;

  std::string text;
  const HiveMetadata metadata(header.metadata.begin(), header.metadata.end());
  if (const std::optional<HiveSerde> serde = hive_table(metadata).serde) {
    const char* const text_serde = is_rcfile ? kColumnarTextSerde : kHiveTextSerde;
    text = "\nROW FORMAT SERDE " +
           hive_literal(serde == HiveSerde::kText ? text_serde : kColumnarBinarySerde);
    std::vector<std::string> properties;
    for (const char* name : {"field.delim", "escape.delim", "serialization.null.format"}) {
      if (!metadata.contains(name)) continue;
      properties.push_back(fmt::format("\n  '{}'={}", name, hive_literal(metadata.at(name))));
    }
    if (!properties.empty()) text += "\nWITH SERDEPROPERTIES (" + join(properties, ",") + "\n)";
  }
  return text + (is_rcfile ? "\nSTORED AS RCFILE" : "\nSTORED AS SEQUENCEFILE");
}

}  // namespace

std::string hive_statement(const arrow::Schema& schema, std::string table, const Inputs& inputs,
                           const ReadOptions& read) {
  const FoundFile file = find_files(inputs).at(0);
  const SchemaPtr stored = carried_schema(schema, hive_holds);
  std::vector<std::string> columns;
  for (const auto& field : stored->fields()) {
    if (std::ranges::contains(file.partitions, field->name(), &PartitionValue::name)) continue;
    columns.push_back("\n  " + hive_column_text(*field));
  }
  if (columns.empty()) throw Error("the table has no columns, and Hive needs one");
  std::vector<std::string> partitions;
  for (const PartitionValue& partition : file.partitions) {
    const auto field = stored->GetFieldByName(partition.name);
    if (field) partitions.push_back(hive_column_text(*field));
  }

  // Hive allows nothing else in a table's name, even in quotes.
  std::ranges::replace_if(table, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  std::string text = fmt::format("CREATE TABLE `{}` ({}\n)", table, join(columns, ","));
  if (!partitions.empty()) text += "\nPARTITIONED BY (" + join(partitions, ", ") + ")";
  return text + storage_clauses(file, read) + ";\n";
}

}  // namespace decant
