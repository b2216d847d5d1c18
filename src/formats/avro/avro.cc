#include "formats/avro/avro.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "formats/avro/container.h"
#include "formats/avro/describe.h"
#include "schema/avro_types.h"

namespace decant {
namespace {

SchemaPtr stored_as(const arrow::Schema& schema) {
  const SchemaPtr stored = arrow_schema_of(avro_schema_of(schema));
  // Where a key is in both, the argument's value is kept.
  return schema.metadata() ? stored->WithMetadata(schema.metadata()->Merge(*stored->metadata()))
                           : stored;
}

Traits traits() {
  using enum Codec;
  using enum Engine;
  const std::vector usual{kGzip, kSnappy, kNone};
  return {.tried = {kSnappy, kZstd, kGzip},
          .appends = true,
          .evolves = true,
          .splits = true,
          .read_by = {{kSpark, {kGzip, kSnappy, kZstd, kBzip2, kXz, kNone}},
                      {kHive, {kGzip, kSnappy, kZstd, kBzip2, kNone}},
                      {.engine = kImpala, .codecs = usual, .reads_nested = false},
                      {kDuckDb, usual}}};
}

}  // namespace

Format avro_format() {
  return {
      .name = "avro",
      .description = "Apache Avro container file",
      .extensions = {"avro"},
      // Deflate is the one codec that every reader must have.
      .codecs = {Codec::kGzip, Codec::kSnappy, Codec::kZstd, Codec::kBzip2, Codec::kXz,
                 Codec::kNone},
      .own_options = {"--append", "--avro-schema"},
      .reader_divides = true,
      .traits = traits(),
      .recognizes = [](Source& source) { return source.read_text(0, 4) == avro::kMagic; },
      .holds = avro_holds,
      .open = avro::open,
      .create = avro::create,
      .describe = avro::describe,
      .checksummed = avro::checksummed,
      .stored_as = stored_as,
      .demands = avro::demanded_schema,
  };
}

}  // namespace decant
