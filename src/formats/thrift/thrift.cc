#include "formats/thrift/thrift.h"

#include <arrow/type.h>

#include "core/check.h"
#include "formats/records/stream_reader.h"
#include "formats/records/stream_writer.h"
#include "formats/text/text_writer.h"
#include "formats/thrift/printers.h"
#include "formats/thrift/protocol.h"
#include "formats/thrift/wire.h"

namespace decant {
namespace {

using thrift::shared_schema;

Definition given_definition(const WriteOptions& options) {
  return in_file(options.schema, [&] {
    return parse_thrift_definition(read_small_file(options.schema), options.schema, options.message,
                                   "--out-message");
  });
}

/// Whether the printers would find the arrays that they take.
bool takes(const Definition& definition, const WriteRequest& request) {
  return carried_schema(*shared_schema(definition)->stored, thrift_holds)->Equals(*request.stored);
}

/// A table that came from Thrift keeps its definition for as long as its columns are unchanged.
std::optional<Definition> kept_definition(const WriteRequest& request) {
  const std::optional<Definition> own = definition_of(*request.original);
  try {
    const bool fits = own && own->language == kThrift &&
                      shared_schema(*own)->table->Equals(*request.original) && takes(*own, request);
    return fits ? own : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // The values are right without it.
  }
}

Definition definition_for(const WriteRequest& request) {
  if (!request.options.schema.empty()) return given_definition(request.options);
  if (std::optional<Definition> kept = kept_definition(request)) return *std::move(kept);
  return generate_thrift_definition(*request.stored);
}

SchemaPtr demands(const WriteOptions& options, const Target& /*target*/) {
  if (!options.schema.empty()) return shared_schema(given_definition(options))->table;
  if (!options.message.empty()) throw Error("--out-message needs --out-schema");
  return nullptr;
}

std::optional<Companion> companion(const WriteRequest& request) {
  if (!request.options.schema.empty()) return std::nullopt;
  return Companion{.suffix = "thrift", .text = definition_for(request).text};
}

template <class Wire>
std::unique_ptr<Writer> create(const WriteRequest& request) {
  // The model's encoders make this one's chunks.
  if (request.model != nullptr) return make_text_writer(request, {});
  const Definition definition = definition_for(request);
  const std::shared_ptr<const ThriftSchema> schema = shared_schema(definition);
  if (!request.options.schema.empty() && !takes(definition, request)) {
    throw Error(Problem{.reason = "the rows cannot be given the schema's types",
                        .file = request.options.schema});
  }
  return records::create_stream(request, thrift::make_protocol<Wire>(definition),
                                [schema] { return thrift::record_printer<Wire>(schema->root); });
}

template <class Wire>
std::unique_ptr<Reader> open(const ReadRequest& request) {
  const Definition definition = records::find_definition(request, thrift::kLanguage);
  return records::open_stream(request,
                              thrift::make_protocol<Wire>(definition, request.source.get()));
}

template <class Wire>
Format thrift_format(std::string_view name, std::string_view description,
                     std::string_view extension) {
  return {.name = name,
          .description = description,
          .extensions = {extension},
          .codecs = text_codecs(),
          .compresses_whole = true,
          .own_options = {"--out-schema", "--out-message"},
          .traits = {.appends = true, .evolves = true},
          .rewriting_drops = "any fields that the schema lacks",
          .holds = thrift_holds,
          .open = open<Wire>,
          .create = create<Wire>,
          .demands = demands,
          .companion = companion};
}

}  // namespace

Format thrift_binary_format() {
  return thrift_format<thrift::Binary>("thrift-binary", "Thrift, binary protocol", "tbin");
}

Format thrift_compact_format() {
  return thrift_format<thrift::Compact>("thrift-compact", "Thrift, compact protocol", "tcompact");
}

}  // namespace decant
