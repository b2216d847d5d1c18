#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include "core/check.h"
#include "formats/avro/avro.h"
#include "formats/avro/binary.h"
#include "formats/avro/container.h"
#include "formats/avro/printers.h"
#include "formats/weight.h"
#include "schema/avro_types.h"

namespace decant::avro {
namespace {

// Compressed from the second-level cache, and small enough for readers to split a file finely.
constexpr size_t kBlockBytes = size_t{256} << 10;

struct Blocks final : Chunk {
  Bytes blocks;
};

class BlockEncoder final : public Encoder {
 public:
  BlockEncoder(const Header& header, const arrow::Schema& schema, const Compression& compression,
               bool appends)
      : header_(header),
        compression_(compression),
        rebasings_(appends ? header.calendar().rebasings(schema) : std::vector<Rebasing>()),
        joiner_(make_printers(avro_columns(header.schema), schema.fields()), "") {}

  void add(const arrow::RecordBatch& batch) override {
    for (int i = 0; i < std::ssize(rebasings_); ++i) {
      in_column(batch.column_name(i), [&] { rebasings_[i].require_modern(batch.column_data(i)); });
    }
    heaviest_.add(batch);
    size_t block_start = 0;
    joiner_.append_rows(batch, rows_, [&] {
      if (++row_count_ < kMostEmptyValues && rows_.size() - block_start < kBlockBytes) return;
      end_block(rows_.bytes().substr(std::exchange(block_start, rows_.size())));
    });
    std::copy(rows_.begin() + block_start, rows_.end(), rows_.begin());
    rows_.truncate(rows_.size() - block_start);
  }
  [[nodiscard]] std::optional<int64_t> bytes() const override { return std::ssize(blocks_); }
  [[nodiscard]] Codes takes_codes() const override { return Codes::kAll; }
  [[nodiscard]] bool is_reusable() const override { return true; }

  std::unique_ptr<Chunk> finish() override {
    if (row_count_ > 0) end_block(rows_.bytes());
    rows_.clear();
    std::exchange(heaviest_, {}).require_readable(blocks_.size());
    auto chunk = std::make_unique<Blocks>();
    chunk->bytes = std::ssize(blocks_);
    chunk->blocks = std::exchange(blocks_, {});
    return chunk;
  }

 private:
  void end_block(std::string_view rows) {
    append_block(compression_, std::exchange(row_count_, 0), rows, header_.sync, blocks_);
  }

  const Header& header_;
  const Compression& compression_;
  std::vector<Rebasing> rebasings_;
  Joiner joiner_;
  HeaviestRow heaviest_;
  Bytes rows_;
  int64_t row_count_ = 0;
  Bytes blocks_;
};

/// The header of the file to append to, once that is known to be whole.
Header header_to_keep(Source& file, const WriteOptions& options) {
  Header header = Header::read(file);
  for (BlockWalk walk(file, header); walk.next();) {
  }
  if (!options.compression.empty() &&
      parse_compression(options.compression).codec != header.codec) {
    throw Error(fmt::format("the file is compressed with {}, and so must the new rows be",
                            codec_name(header.codec)),
                "leave --compression out");
  }
  if (!options.avro_schema.empty() && !arrow_schema_of(read_avro_schema(options.avro_schema))
                                           ->Equals(*arrow_schema_of(header.schema))) {
    throw Error(
        "the file has other fields than --avro-schema names, and an append cannot change them");
  }
  return header;
}

class AvroWriter final : public Writer {
 public:
  explicit AvroWriter(const WriteRequest& request)
      : target_(request.target),
        schema_(request.stored),
        header_(header_for(request)),
        compression_{.codec = header_.codec, .level = request.compression.level} {
    if (target_.earlier()) {
      if (!arrow_schema_of(header_.schema)->Equals(*schema_)) {
        throw Error(Problem{.reason = "the rows cannot be given the file's own types",
                            .file = target_.name()});
      }
      target_.write_earlier();
    } else {
      target_.write(header_.bytes().bytes());
    }
  }

  [[nodiscard]] std::unique_ptr<Encoder> make_encoder() const override {
    return std::make_unique<BlockEncoder>(header_, *schema_, compression_,
                                          target_.earlier() != nullptr);
  }
  void append(Chunk& chunk) override { target_.write(static_cast<Blocks&>(chunk).blocks.bytes()); }
  void close() override {}

 private:
  static Header header_for(const WriteRequest& request) {
    if (request.target.earlier()) return Header::read(*request.target.earlier());
    // The model's blocks end with its sync marker.
    if (request.model != nullptr) return static_cast<const AvroWriter*>(request.model)->header_;
    return Header::make(avro_schema_of(*request.stored), request.compression.codec,
                        *request.stored->metadata());
  }

  Target& target_;
  SchemaPtr schema_;
  Header header_;
  Compression compression_;
};

}  // namespace

std::unique_ptr<Writer> create(const WriteRequest& request) {
  return std::make_unique<AvroWriter>(request);
}

SchemaPtr demanded_schema(const WriteOptions& options, const Target& target) {
  if (const auto& file = target.earlier()) {
    return in_file(target.name(), [&] { return header_to_keep(*file, options).table_schema(); });
  }
  if (options.avro_schema.empty()) return nullptr;
  const AvroSchema schema = read_avro_schema(options.avro_schema);
  if (schema.illegal_name()) {
    throw Error(Problem{.reason = "Avro's readers refuse this name",
                        .hint = "use letters, digits and underscores, and no digit first",
                        .file = options.avro_schema,
                        .text = schema.illegal_name()});
  }
  return original_schema_of(schema);
}

}  // namespace decant::avro
