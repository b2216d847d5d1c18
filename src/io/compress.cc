#include <arrow/util/compression.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>

#include <limits>

#include "core/check.h"
#include "io/codec.h"
#include "io/octets.h"

namespace decant {
namespace {

uint8_t* room(Bytes& out, size_t size) { return reinterpret_cast<uint8_t*>(out.room(size)); }

/// Enough for any codec's worst case.
size_t bound(std::string_view input) { return input.size() + input.size() / 5 + 1024; }

void compress_zstd(int level, Framing framing, std::string_view input, Bytes& out) {
  // Making a context costs more than compressing a small page.
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, framing == Framing::kBlock ? 0 : 1);
  const size_t size = ZSTD_compress2(context.get(), out.room(bound(input)), bound(input),
                                     input.data(), input.size());
  if (ZSTD_isError(size) != 0) throw Error(std::string("zstd: ") + ZSTD_getErrorName(size));
  out.advance(size);
}

void compress_fast_gzip(Framing framing, std::string_view input, Bytes& out) {
  thread_local Buffer<uint8_t> tables;
  const auto stream = std::make_unique_for_overwrite<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 2;
  stream->level_buf = tables.reset(ISAL_DEF_LVL2_DEFAULT);
  stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  stream->gzip_flag = framing == Framing::kBare ? IGZIP_DEFLATE : IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = const_cast<uint8_t*>(octets(input));
  stream->avail_in = static_cast<uint32_t>(input.size());
  stream->next_out = room(out, bound(input));
  stream->avail_out = static_cast<uint32_t>(bound(input));
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw Error("gzip compression failed");
  out.advance(stream->total_out);
}

void compress_xz(int level, std::string_view input, Bytes& out) {
  size_t size = 0;
  if (lzma_easy_buffer_encode(level, LZMA_CHECK_CRC64, nullptr, octets(input), input.size(),
                              room(out, bound(input)), &size, bound(input)) != LZMA_OK) {
    throw Error("xz compression failed");
  }
  out.advance(size);
}

std::unique_ptr<arrow::util::Codec> arrow_codec(arrow::Compression::type type,
                                                std::optional<int> level) {
  return unwrap(
      arrow::util::Codec::Create(type, level.value_or(arrow::util::kUseDefaultCompressionLevel)));
}

void compress_with(arrow::util::Codec& codec, std::string_view input, Bytes& out) {
  const int64_t size = codec.MaxCompressedLen(std::ssize(input), octets(input));
  out.advance(unwrap(codec.Compress(std::ssize(input), octets(input), size, room(out, size))));
}

void compress_block(arrow::Compression::type type, std::optional<int> level, std::string_view input,
                    Bytes& out) {
  compress_with(*arrow_codec(type, level), input, out);
}

void compress_zlib(int level, Framing framing, std::string_view input, Bytes& out) {
  arrow::util::GZipCodecOptions options;
  options.compression_level = level;
  if (framing == Framing::kBare) options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  compress_with(*unwrap(arrow::util::Codec::Create(arrow::Compression::GZIP, options)), input, out);
}

/// Snappy is slowest on identifiers and hashes, where it finds many matches that save next to
/// nothing. If a sample saves less than an eighth, the whole is stored as one literal.
void compress_snappy(std::string_view input, Bytes& out) {
  constexpr size_t kSample = size_t{8} << 10;
  const size_t start = out.size();
  if (input.size() >= 8 * kSample) {
    compress_block(arrow::Compression::SNAPPY, {}, input.substr(input.size() / 2, kSample), out);
    const bool pays = out.size() - start < kSample - kSample / 8;
    out.truncate(start);
    if (!pays) {
      constexpr char kLiteralWithLongSize = static_cast<char>(63 << 2);
      append_varint(input.size(), out);
      out.push(kLiteralWithLongSize);
      store(out.extend(4), static_cast<uint32_t>(input.size() - 1));
      return out.append_text(input);
    }
  }
  compress_block(arrow::Compression::SNAPPY, {}, input, out);
}

void compress_bzip2(std::optional<int> level, std::string_view input, Bytes& out) {
  const auto compressor = unwrap(arrow_codec(arrow::Compression::BZ2, level)->MakeCompressor());
  const auto size = static_cast<int64_t>(bound(input));
  while (!input.empty()) {
    const auto step =
        unwrap(compressor->Compress(std::ssize(input), octets(input), size, room(out, size)));
    input.remove_prefix(step.bytes_read);
    out.advance(step.bytes_written);
  }
  for (bool more = true; more;) {
    const auto step = unwrap(compressor->End(size, room(out, size)));
    out.advance(step.bytes_written);
    more = step.should_retry;
  }
}

void compress_lz4_frame(std::optional<int> level, std::string_view input, Bytes& out) {
  LZ4F_preferences_t preferences{};
  preferences.compressionLevel = level.value_or(1);
  preferences.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
  const size_t size = LZ4F_compressFrame(out.room(bound(input)), bound(input), input.data(),
                                         input.size(), &preferences);
  if (LZ4F_isError(size) != 0) throw Error(std::string("lz4: ") + LZ4F_getErrorName(size));
  out.advance(size);
}

}  // namespace

void compress(const Compression& compression, Framing framing, std::string_view input, Bytes& out) {
  if (compression.codec != Codec::kNone && input.size() > std::numeric_limits<int32_t>::max()) {
    throw Error("cannot compress more than 2 GB in one piece");
  }
  const std::optional<int> level = compression.level;
  switch (compression.codec) {
    case Codec::kNone: out.append_text(input); break;
    case Codec::kSnappy: compress_snappy(input, out); break;
    case Codec::kZstd: compress_zstd(level.value_or(1), framing, input, out); break;
    case Codec::kBzip2: compress_bzip2(level, input, out); break;
    case Codec::kXz: compress_xz(level.value_or(3), input, out); break;
    case Codec::kBrotli:
      compress_block(arrow::Compression::BROTLI, level.value_or(4), input, out);
      break;
    case Codec::kLz4:
      if (framing == Framing::kFile) {
        compress_lz4_frame(level, input, out);
      } else {
        compress_block(arrow::Compression::LZ4, level, input, out);
      }
      break;
    case Codec::kGzip:
      if (level) {  // Users mean zlib's levels; ISA-L's are another scale.
        compress_zlib(*level, framing, input, out);
      } else {
        compress_fast_gzip(framing, input, out);
      }
      break;
  }
}

}  // namespace decant
