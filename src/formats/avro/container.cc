#include "formats/avro/container.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <isa-l/crc.h>
#include <array>
#include <random>

#include "core/strings.h"
#include "formats/avro/binary.h"
#include "formats/portion.h"
#include "formats/validate.h"
#include "formats/weight.h"
#include "schema/avro_types.h"
#include "schema/stored_types.h"

namespace decant::avro {
namespace {

constexpr int64_t kSyncSize = 16;
constexpr size_t kLargestBlock = INT32_MAX;

constexpr std::array<std::pair<Codec, std::string_view>, 6> kCodecNames{{
    {Codec::kNone, "null"},
    {Codec::kGzip, "deflate"},
    {Codec::kSnappy, "snappy"},
    {Codec::kZstd, "zstandard"},
    {Codec::kBzip2, "bzip2"},
    {Codec::kXz, "xz"},
}};

Codec codec_named(std::string_view name) {
  for (const auto& [codec, known] : kCodecNames) {
    if (known == name) return codec;
  }
  throw Error("the file is compressed with " + in_quotes(name) + ", which is no codec of Avro's");
}

uint32_t big_endian_checksum(std::string_view bytes) {
  return std::byteswap(
      crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()));
}

class HeaderCursor {
 public:
  explicit HeaderCursor(Source& source) : source_(source) {}

  int64_t number() {
    std::string bytes = source_.read_text(offset, kLongestLong);
    bytes.resize(kLongestLong, '\x80');  // So that a cut number does not end.
    const size_t size =
        std::ranges::find_if(bytes, [](char c) { return (c & 0x80) == 0; }) - bytes.begin() + 1;
    if (size >= kLongestLong) refuse();
    offset += static_cast<int64_t>(size);
    const char* at = bytes.data();
    return read_long(at);
  }

  std::string text(int64_t size) {
    constexpr int64_t kLargestEntry = int64_t{64} << 20;
    if (size < 0 || size > std::min(kLargestEntry, source_.size().value_or(0) - offset)) refuse();
    return source_.read_text(std::exchange(offset, offset + size), size);
  }

  int64_t offset = kMagic.size();

 private:
  [[noreturn]] void refuse() const {
    throw Error(Problem{.reason = "the Avro header is cut or damaged", .offset = offset});
  }

  Source& source_;
};

void append_text(std::string_view text, Bytes& out) {
  append_long(std::ssize(text), out);
  out.append_text(text);
}

Header without_sync(AvroSchema schema, Codec codec, const arrow::KeyValueMetadata& metadata) {
  auto others = std::make_shared<arrow::KeyValueMetadata>();
  for (int64_t i = 0; i < metadata.size(); ++i) {
    const std::string& key = metadata.key(i);
    if (!key.starts_with("avro.") && key != kAvroSchemaKey) others->Append(key, metadata.value(i));
  }
  return {.schema = std::move(schema), .codec = codec, .metadata = others};
}

}  // namespace

Header Header::make(AvroSchema schema, Codec codec, const arrow::KeyValueMetadata& metadata) {
  Header header = without_sync(std::move(schema), codec, metadata);
  header.sync.resize(kSyncSize);
  std::random_device random;
  for (int64_t i = 0; i < kSyncSize; i += 4) store<uint32_t>(&header.sync[i], random());
  return header;
}

Header Header::read(Source& source) {
  const std::string magic = source.read_text(0, kMagic.size());
  if (magic != kMagic) {
    const std::string_view cause = magic.starts_with("Obj") ? "it is from before Avro 1.3"
                                   : magic.starts_with("\xC3\x01")
                                       ? "it is a single message, which does not hold its schema"
                                       : "it does not start with Avro's magic bytes";
    throw Error(Problem{.reason = fmt::format("this is not an Avro container file: {}", cause),
                        .offset = 0});
  }
  HeaderCursor cursor(source);
  arrow::KeyValueMetadata entries;
  while (int64_t count = cursor.number()) {
    if (count < 0) cursor.number();
    for (count = std::abs(count); count > 0; --count) {
      const std::string key = cursor.text(cursor.number());
      const std::string value = cursor.text(cursor.number());
      key.starts_with("avro.") ? entries.Append(key, value) : add_if_text(key, value, entries);
    }
  }
  return at_byte(std::ssize(kMagic), [&] {
    if (!entries.Contains("avro.schema")) throw Error("the Avro header has no schema");
    Header header = without_sync(AvroSchema(*entries.Get("avro.schema")),
                                 codec_named(entries.Get("avro.codec").ValueOr("null")), entries);
    header.sync = cursor.text(kSyncSize);
    header.size = cursor.offset;
    return header;
  });
}

Bytes Header::bytes() const {
  Bytes out;
  out.append_text(kMagic);
  append_long(2 + metadata->size(), out);
  append_text("avro.schema", out);
  append_text(schema.json(), out);
  append_text("avro.codec", out);
  append_text(
      std::ranges::find(kCodecNames, codec, [](const auto& row) { return row.first; })->second,
      out);
  for (int64_t i = 0; i < metadata->size(); ++i) {
    append_text(metadata->key(i), out);
    append_text(metadata->value(i), out);
  }
  append_long(0, out);
  out.append_text(sync);
  return out;
}

SchemaPtr Header::table_schema() const {
  const SchemaPtr stored = arrow_schema_of(schema);
  const auto all = metadata->Merge(*stored->metadata());
  if (calendar().any()) mark_as_gregorian(*all);
  return with_restored_types(*stored->WithMetadata(all), avro_holds);
}

const char* BlockWalk::bytes_at(int64_t offset, size_t size) {
  if (offset < window_offset_ || offset + size > window_offset_ + window_.size()) {
    constexpr size_t kWindow = 1024;  // A few blocks, where each row was flushed as one.
    window_offset_ = offset;
    char* const bytes = window_.reset(kWindow);
    std::fill(bytes + source_->read_at(offset, window_), bytes + kWindow, 0);
  }
  return window_.data() + (offset - window_offset_);
}

int64_t BlockWalk::first_block_from(int64_t offset) const {
  constexpr int64_t kStep = int64_t{256} << 10;
  if (offset <= offset_) return offset_;
  for (offset -= kSyncSize; offset < end_; offset += kStep) {
    const size_t found = source_->read_text(offset, kStep + kSyncSize - 1).find(sync_);
    if (found != std::string::npos) return offset + static_cast<int64_t>(found) + kSyncSize;
  }
  return end_;
}

void BlockWalk::keep_between(int64_t begin, int64_t end) {
  std::tie(offset_, end_) = std::pair(first_block_from(begin), first_block_from(end));
}

std::optional<Block> BlockWalk::next() {
  const int64_t file_size = source_->size().value_or(0);
  if (offset_ == end_) return std::nullopt;
  return at_byte(offset_, [&] {
    const char* const start = bytes_at(offset_, 2 * kLongestLong);
    const char* at = start;
    const int64_t rows = read_long(at);
    const int64_t size = read_long(at);
    const Block block{
        .offset = offset_, .rows = rows, .data_offset = offset_ + (at - start), .data_size = size};
    if (rows < 0 || size < 0 || std::cmp_greater(rows, kLargestBlock)) {
      refuse_damaged(fmt::format("it claims {} rows in {} bytes", rows, size));
    }
    if (size > file_size - block.data_offset - kSyncSize) {
      throw Error(
          fmt::format("the file is cut, or the Avro block here is damaged: it claims {} bytes, and "
                      "the file ends at byte {}",
                      size, file_size));
    }
    if (std::string_view(bytes_at(block.data_offset + size, kSyncSize), kSyncSize) != sync_) {
      refuse_damaged("the sync marker is not where its size says");
    }
    if (std::cmp_greater(size, kLargestBlock)) throw Error("the Avro block here is over 2 GB");
    offset_ = block.data_offset + size + kSyncSize;
    if (offset_ > end_) refuse_false_marker();
    return block;
  });
}

std::string_view open_block(Codec codec, std::string_view data, Bytes& storage) {
  if (codec == Codec::kNone) return data;
  const size_t checksum_size = codec == Codec::kSnappy ? 4 : 0;
  if (data.size() < checksum_size) refuse_damaged("it has no checksum");
  data.remove_suffix(checksum_size);
  storage.clear();
  decompress(codec, Framing::kBare, data, kLargestBlock, storage);
  if (checksum_size > 0 &&
      load<uint32_t>(data.data() + data.size()) != big_endian_checksum(storage.bytes())) {
    refuse_damaged("its checksum does not match");
  }
  return storage.bytes();
}

void append_block(const Compression& compression, int64_t rows, std::string_view contents,
                  std::string_view sync, Bytes& out) {
  if (contents.size() > kLargestBlock)
    throw Error("a row is too large for Avro, whose blocks hold 2 GB");
  thread_local Bytes compressed;
  std::string_view data = contents;
  if (compression.codec != Codec::kNone) {
    compressed.clear();
    compress(compression, Framing::kBare, contents, compressed);
    if (compression.codec == Codec::kSnappy)
      store(compressed.extend(4), big_endian_checksum(contents));
    data = compressed.bytes();
    require_readable_size(contents.size(), data.size());
  }
  append_long(rows, out);
  append_text(data, out);
  out.append_text(sync);
}

}  // namespace decant::avro
