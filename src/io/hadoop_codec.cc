#include "io/hadoop_codec.h"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/strings.h"
#include "decant/error.h"
#include "io/hadoop_blocks.h"
#include "io/octets.h"
#include "io/wrapping.h"

namespace decant {
namespace {

using Kind = HadoopCodec::Kind;

struct KindRow {
  std::string_view name;
  std::string_view class_name;
  Codec codec;
  bool has_checksum;
};

// In the order of Kind. Hadoop's zstd has no checksum, though ours does.
constexpr std::array<KindRow, 8> kKinds{{
    {"deflate", "org.apache.hadoop.io.compress.DefaultCodec", Codec::kGzip, true},
    {"gzip", "org.apache.hadoop.io.compress.GzipCodec", Codec::kGzip, true},
    {"bzip2", "org.apache.hadoop.io.compress.BZip2Codec", Codec::kBzip2, true},
    {"zstd", "org.apache.hadoop.io.compress.ZStandardCodec", Codec::kZstd, false},
    {"snappy", "org.apache.hadoop.io.compress.SnappyCodec", Codec::kSnappy, false},
    {"lz4", "org.apache.hadoop.io.compress.Lz4Codec", Codec::kLz4, false},
    {"lzo", "com.hadoop.compression.lzo.LzoCodec", Codec::kNone, false},
    {"lzop", "com.hadoop.compression.lzo.LzopCodec", Codec::kNone, true},
}};

const KindRow& row_of(Kind kind) { return kKinds.at(static_cast<size_t>(kind)); }

void append_zlib(const Compression& compression, std::string_view input, Bytes& out) {
  out.append_text("\x78\x9C");
  compress(compression, Framing::kBare, input, out);
  const uint32_t sum = isal_adler32(1, octets(input), input.size());
  store(out.extend(sizeof sum), std::byteswap(sum));
}

void decompress_blocks(Kind kind, std::string_view input, size_t most, Bytes& out) {
  const auto take = [&](size_t count) {
    if (count > input.size()) throw Error(fmt::format("the {} data is damaged", row_of(kind).name));
    const std::string_view taken = input.substr(0, count);
    input.remove_prefix(count);
    return taken;
  };
  const size_t start = out.size();
  HadoopBlocks blocks(kind);
  while (!input.empty() || !blocks.is_between_blocks()) {
    blocks.step(take, most - (out.size() - start), out);
  }
}

}  // namespace

HadoopCodec HadoopCodec::of_class(std::string_view name) {
  if (name == "org.apache.hadoop.io.compress.DeflateCodec") return HadoopCodec(Kind::kDeflate);
  if (name == "org.apache.hadoop.io.compress.LzoCodec") return HadoopCodec(Kind::kLzo);
  const auto* const row = std::ranges::find(kKinds, name, &KindRow::class_name);
  if (row == kKinds.end()) throw Error("decant does not read the codec " + in_quotes(name));
  return HadoopCodec(static_cast<Kind>(row - kKinds.begin()));
}

std::optional<HadoopCodec> HadoopCodec::for_writing(const Compression& compression,
                                                    std::string_view spelled) {
  if (compression.codec == Codec::kNone) return std::nullopt;
  if (compression.codec == Codec::kGzip && lower(spelled).starts_with("gzip")) {
    return HadoopCodec(Kind::kGzip, compression.level);
  }
  const auto* const row = std::ranges::find(kKinds, compression.codec, &KindRow::codec);
  if (row == kKinds.end()) {
    throw Error(fmt::format("Hadoop has no codec for {}", codec_name(compression.codec)));
  }
  return HadoopCodec(static_cast<Kind>(row - kKinds.begin()), compression.level);
}

std::vector<Codec> HadoopCodec::written() {
  // Deflate is the one that every Hadoop reads without a native library.
  return {Codec::kGzip, Codec::kSnappy, Codec::kLz4, Codec::kZstd, Codec::kBzip2, Codec::kNone};
}

std::string_view HadoopCodec::name() const { return row_of(kind_).name; }

std::string_view HadoopCodec::class_name() const { return row_of(kind_).class_name; }

bool HadoopCodec::has_checksum() const { return row_of(kind_).has_checksum; }

void HadoopCodec::compress(std::string_view input, Bytes& out) const {
  const Compression compression{.codec = row_of(kind_).codec, .level = level_};
  switch (kind_) {
    case Kind::kDeflate: return append_zlib(compression, input, out);
    case Kind::kGzip:
    case Kind::kBzip2:
    case Kind::kZstd: return decant::compress(compression, Framing::kFile, input, out);
    case Kind::kSnappy:
    case Kind::kLz4: return append_hadoop_blocks(compression, input, out);
    case Kind::kLzo:
    case Kind::kLzop: throw Error("decant does not write LZO");
  }
}

void HadoopCodec::decompress(std::string_view input, size_t most, Bytes& out) const {
  // Some codecs write nothing for nothing.
  if (input.empty()) return;
  switch (kind_) {
    case Kind::kDeflate:
    case Kind::kGzip:
    case Kind::kBzip2:
    case Kind::kZstd:
      return decant::decompress(row_of(kind_).codec, Framing::kFile, input, most, out);
    case Kind::kSnappy:
    case Kind::kLz4:
    case Kind::kLzo: return decompress_blocks(kind_, input, most, out);
    case Kind::kLzop:
      if (!decompress_file(input, most, out)) throw Error("the LZO data is damaged");
  }
}

}  // namespace decant
