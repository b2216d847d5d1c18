#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "core/buffer.h"

namespace decant {

class Source;

enum class Codec : uint8_t { kNone, kSnappy, kZstd, kLz4, kGzip, kBzip2, kXz, kBrotli };

struct Compression {
  Codec codec = Codec::kNone;
  std::optional<int> level;
};

std::string_view codec_name(Codec codec);

/// Parses NAME[:LEVEL].
Compression parse_compression(std::string_view text);

/// The codec that a lower-case file suffix such as "gz" stands for.
std::optional<Codec> codec_of_suffix(std::string_view suffix);

/// Whether lz4 is written in its frame format, as in files, or as a bare block, as in Parquet.
enum class Framing : uint8_t { kFile, kBlock };

/// Appends `input` compressed on its own. In a file, such pieces may follow each other.
void compress(const Compression& compression, Framing framing, std::string_view input, Bytes& out);

/// The contents of `source` if its first bytes are those of a codec or a zip file; else `source`.
std::shared_ptr<Source> decompressed(std::shared_ptr<Source> source);

}  // namespace decant
