#pragma once

// The container file: a header, then blocks of rows, each followed by the file's sync marker.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/check.h"
#include "io/codec.h"
#include "io/source.h"
#include "schema/avro_schema.h"
#include "values/julian.h"
#include "values/types.h"

namespace decant::avro {

constexpr std::string_view kMagic = "Obj\1";

struct Header {
  AvroSchema schema;
  Codec codec;
  std::shared_ptr<const arrow::KeyValueMetadata>
      metadata;  ///< The entries that are not Avro's own.
  std::string sync;
  int64_t size = 0;

  /// With a new sync marker.
  static Header make(AvroSchema schema, Codec codec, const arrow::KeyValueMetadata& metadata);
  static Header read(Source& source);

  [[nodiscard]] Bytes bytes() const;
  [[nodiscard]] CalendarMarks calendar() const {
    return {metadata.get(), CalendarMarks::Format::kAvro};
  }
  /// The columns, with the types that decant carried restored.
  [[nodiscard]] SchemaPtr table_schema() const;
};

struct Block {
  int64_t offset;  ///< Of its row count.
  int64_t rows;
  int64_t data_offset;
  int64_t data_size;
};

/// Goes from each sync marker to the next by the blocks' sizes, without reading their rows.
class BlockWalk {
 public:
  BlockWalk(Source& source, const Header& header)
      : source_(&source), sync_(header.sync), offset_(header.size) {}

  /// Goes only through the blocks that start in this range of bytes.
  void keep_between(int64_t begin, int64_t end);
  /// Nothing at the end. Throws unless the block is all there, with the marker after it.
  std::optional<Block> next();
  [[nodiscard]] double fraction() const { return source_->fraction_at(offset_).value_or(1); }

 private:
  const char* bytes_at(int64_t offset, size_t size);
  [[nodiscard]] int64_t first_block_from(int64_t offset) const;

  Source* source_;
  std::string sync_;
  int64_t offset_;
  int64_t end_ = source_->size().value_or(0);
  Bytes window_;
  int64_t window_offset_ = 0;
};

/// The rows in a block's data, which is either `data` itself or in `storage`.
std::string_view open_block(Codec codec, std::string_view data, Bytes& storage);

void append_block(const Compression& compression, int64_t rows, std::string_view contents,
                  std::string_view sync, Bytes& out);

}  // namespace decant::avro
