#include "formats/protobuf/protobuf.h"

#include <arrow/type.h>

#include "core/check.h"
#include "formats/protobuf/decoder.h"
#include "formats/protobuf/printers.h"
#include "formats/records/companion.h"
#include "formats/records/stream_reader.h"
#include "formats/records/stream_writer.h"
#include "schema/generated.h"
#include "schema/protobuf_schema.h"

namespace decant {
namespace {

constexpr records::Language kLanguage{.name = kProtobuf, .suffix = "proto", .parse = parse_proto};

std::unique_ptr<Reader> open(const ReadRequest& request) {
  return records::open_stream(request,
                              protobuf::protocol(records::find_definition(request, kLanguage)));
}

Definition given_definition(const WriteOptions& options) {
  return in_file(options.schema, [&] {
    std::optional<Definition> given = read_protobuf_definition(options.schema, options.message);
    if (!given) throw Error("for Protobuf, --out-schema takes a .proto file or a descriptor set");
    return *std::move(given);
  });
}

SchemaPtr demands(const WriteOptions& options, const Target& /*target*/) {
  if (options.schema.empty()) {
    if (!options.message.empty()) throw Error("--out-message needs --out-schema");
    return nullptr;
  }
  return in_file(options.schema,
                 [&] { return protobuf::protocol(given_definition(options))->schema; });
}

/// The schema that the table came with, while that fits it and one file can hold it. Else empty.
std::string inherited_text(const arrow::Schema& table) {
  const std::optional<Definition> own = definition_of(table);
  if (!own || own->language != kProtobuf || !find_type_note(own->text).empty()) return {};
  try {
    return protobuf::protocol(*own)->schema->Equals(table) ? proto_text(*own) : "";
  } catch (const Error&) {
    return {};  // The values are right without it.
  }
}

std::string companion_text(const WriteRequest& request) {
  const std::string inherited = inherited_text(*request.original);
  return inherited.empty() ? generated_proto(*request.stored) : inherited;
}

std::optional<Companion> companion(const WriteRequest& request) {
  if (!request.options.schema.empty()) return std::nullopt;
  return Companion{.suffix = std::string(kLanguage.suffix), .text = companion_text(request)};
}

std::unique_ptr<Writer> create(const WriteRequest& request) {
  // Of many like files, only the first makes encoders.
  if (request.model != nullptr) return make_text_writer(request, {});
  const Definition definition = request.options.schema.empty()
                                    ? parse_proto(companion_text(request), "", "")
                                    : given_definition(request.options);
  return records::create_stream(request, protobuf::protocol(definition),
                                [proto = ProtoSchema::of(definition), stored = request.stored] {
                                  return protobuf::delimited_rows(proto->root(), stored->fields());
                                });
}

}  // namespace

Format protobuf_format() {
  return {
      .name = "protobuf",
      .description = "Length-delimited Protobuf",
      .extensions = {"pb", "protobuf"},
      .codecs = text_codecs(),
      .compresses_whole = true,
      .own_options = {"--out-schema", "--out-message"},
      .traits = {.appends = true, .evolves = true},
      .rewriting_drops = "the fields that the schema lacks",
      .holds = protobuf_holds,
      .open = open,
      .create = create,
      .demands = demands,
      .companion = companion,
  };
}

}  // namespace decant
