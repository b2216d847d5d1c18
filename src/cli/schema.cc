#include <arrow/type.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "schema/schema_file.h"
#include "values/type_text.h"

namespace decant::cli {
namespace {

void run(Arguments& arguments) {
  if (!arguments.language.empty()) {
    return arguments.show({.text = describe_schema(arguments.paths, arguments.language,
                                                   arguments.read, arguments.run)});
  }
  const SchemaPtr schema = read_schema(arguments.paths, arguments.read, arguments.run);
  std::vector<Columns::Row> rows;
  for (const auto& field : schema->fields()) {
    rows.push_back(
        {field->name(), type_text(*field->type()) + (field->nullable() ? "" : " not null")});
  }
  arguments.show(
      {.text = Columns({false, false}, SIZE_MAX).lay_out(rows), .json = schema_json(*schema)});
}

}  // namespace

const Command kSchema{
    .name = "schema",
    .summary = "Print the columns and their types",
    .details =
        R"(Text is typed by all of its values. With --json, the result is what --schema takes.
The input may be a schema of Avro's, Protobuf's or Thrift's too.

Examples:
  decant schema trips.parquet
  decant schema trips.csv --as avro > trips.avsc
  decant schema trips.avsc --as sql
  decant schema monday.csv --json > trips.schema.json
  decant convert tuesday.csv tuesday.parquet --schema trips.schema.json)",
    .takes = kInputs | kTransforms | kReport | kLanguage,
    .run = run,
};

}  // namespace decant::cli
