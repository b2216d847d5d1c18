#include <arrow/util/compression.h>
#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

#include <cstring>

#include "core/check.h"
#include "core/limits.h"
#include "io/codec.h"
#include "io/codec_limits.h"
#include "io/octets.h"
#include "io/source.h"
#include "io/unsnappy.h"
#include "io/wrapping.h"

namespace decant {
namespace {

[[noreturn]] void refuse_damaged(Codec codec) {
  throw Error(fmt::format("the {} data is damaged", codec_name(codec)));
}

void require_within(size_t size, size_t most, std::string_view input) {
  if (size > most_decompressed(input.size())) refuse_expansion("the compressed data", input.size());
  if (size > most) throw Error(fmt::format("the compressed data holds more than {} bytes", most));
}

/// Calls `step` with room for more output, and with a count to add to, until it returns true.
template <class Step>
void grow_until_done(std::string_view input, size_t first_room, size_t most, Bytes& out,
                     Step step) {
  const size_t bound = std::min(most, most_decompressed(input.size()));
  size_t size = 0;
  for (bool is_done = false; !is_done;) {
    const size_t room = std::min(std::max(first_room, size), bound + 1 - size);
    size_t written = 0;
    is_done = step(std::span(out.room(room), room), written);
    out.advance(written);
    require_within(size += written, most, input);
  }
}

size_t likely_size(std::string_view input) { return 8 * input.size() + 4096; }

void decompress_snappy(std::string_view input, size_t most, Bytes& out) {
  const std::optional<size_t> size = snappy_size(input);
  require_within(size.value_or(0), most, input);
  if (!size || !unsnappy(input, out)) refuse_damaged(Codec::kSnappy);
}

void decompress_zstd(std::string_view input, size_t most, Bytes& out) {
  thread_local const ZstdContext context = make_zstd_context();
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  // With room for the whole frame, zstd needs no window of its own.
  constexpr size_t kTrustedSize = size_t{8} << 20;
  const size_t claimed = ZSTD_getFrameContentSize(input.data(), input.size());
  const size_t room = std::max(claimed < kTrustedSize ? claimed : 0, likely_size(input));
  ZSTD_inBuffer in{.src = input.data(), .size = input.size(), .pos = 0};
  grow_until_done(input, room, most, out, [&](std::span<char> space, size_t& written) {
    ZSTD_outBuffer to{.dst = space.data(), .size = space.size(), .pos = 0};
    const size_t wanted = ZSTD_decompressStream(context.get(), &to, &in);
    const bool is_cut = wanted != 0 && in.pos == in.size && to.pos < to.size;
    if (is_zstd_damage(wanted) || is_cut) refuse_damaged(Codec::kZstd);
    written = to.pos;
    return wanted == 0 && in.pos == in.size;
  });
}

/// Bytes may follow the end of a bare stream: some Avro writers leave a part of zlib's checksum.
void decompress_deflate(Framing framing, std::string_view input, size_t most, Bytes& out) {
  thread_local const auto state = std::make_unique_for_overwrite<inflate_state>();
  const auto begin_member = [&](std::string_view rest) {
    isal_inflate_init(state.get());
    const bool is_gzip = rest.starts_with("\x1F\x8B");
    state->crc_flag = framing == Framing::kBare ? ISAL_DEFLATE : is_gzip ? ISAL_GZIP : ISAL_ZLIB;
    state->next_in = const_cast<uint8_t*>(octets(rest));
    state->avail_in = static_cast<uint32_t>(rest.size());
  };
  begin_member(input);
  grow_until_done(
      input, likely_size(input), most, out, [&](std::span<char> space, size_t& written) {
        const auto room = static_cast<uint32_t>(std::min<size_t>(space.size(), INT32_MAX));
        state->next_out = writable_octets(space);
        state->avail_out = room;
        const bool is_fine = isal_inflate(state.get()) == ISAL_DECOMP_OK;
        const bool has_ended = state->block_state == ISAL_BLOCK_FINISH;
        if (!is_fine || (!has_ended && state->avail_out > 0)) refuse_damaged(Codec::kGzip);
        written = room - state->avail_out;
        if (!has_ended) return false;
        if (framing == Framing::kBare || state->avail_in == 0) return true;
        begin_member(input.substr(input.size() - state->avail_in));
        return false;
      });
}

void decompress_by_arrow(Codec codec, arrow::Compression::type type, std::string_view input,
                         size_t most, Bytes& out) {
  const size_t room = std::min(most, most_decompressed(input.size()));
  const auto size = unwrap(arrow::util::Codec::Create(type))
                        ->Decompress(std::ssize(input), octets(input), static_cast<int64_t>(room),
                                     writable_octets({out.room(room), room}));
  if (!size.ok() && room < most) refuse_expansion("the compressed data", input.size());
  if (!size.ok()) refuse_damaged(codec);
  out.advance(*size);
}

class PieceSource final : public Source {
 public:
  explicit PieceSource(std::string_view bytes) : bytes_(bytes) {}

  size_t read_at(int64_t offset, std::span<char> out) override {
    return bytes_.copy(out.data(), out.size(), std::min<size_t>(offset, bytes_.size()));
  }

 private:
  std::string_view bytes_;
};

/// The slow codecs lose nothing by going through their streams.
void decompress_as_file(Codec codec, std::string_view input, size_t most, Bytes& out) {
  if (!decompress_file(input, most, out)) refuse_damaged(codec);
}

}  // namespace

bool decompress_file(std::string_view input, size_t most, Bytes& out) {
  const auto piece = std::make_shared<PieceSource>(input);
  const std::shared_ptr<Source> contents = decompressed(piece);
  if (contents == piece) return false;
  int64_t offset = 0;
  grow_until_done(input, likely_size(input), most, out,
                  [&](std::span<char> space, size_t& written) {
                    written = contents->read_at(offset, space);
                    contents->release(offset += static_cast<int64_t>(written));
                    return written < space.size();
                  });
  return true;
}

void decompress(Codec codec, Framing framing, std::string_view input, size_t most, Bytes& out) {
  if (codec != Codec::kNone && !std::in_range<int32_t>(input.size())) {
    throw Error("cannot decompress more than 2 GB in one piece");
  }
  switch (codec) {
    case Codec::kNone: require_within(input.size(), most, input); return out.append_text(input);
    case Codec::kSnappy: return decompress_snappy(input, most, out);
    case Codec::kZstd: return decompress_zstd(input, most, out);
    case Codec::kGzip: return decompress_deflate(framing, input, most, out);
    case Codec::kBzip2:
    case Codec::kXz: return decompress_as_file(codec, input, most, out);
    case Codec::kBrotli:
      return decompress_by_arrow(codec, arrow::Compression::BROTLI, input, most, out);
    case Codec::kLz4:
      if (framing == Framing::kFile) return decompress_as_file(codec, input, most, out);
      // Hadoop puts sizes before its blocks; without them, this reads a bare block.
      return decompress_by_arrow(
          codec,
          framing == Framing::kBlock ? arrow::Compression::LZ4_HADOOP : arrow::Compression::LZ4,
          input, most, out);
  }
}

}  // namespace decant
