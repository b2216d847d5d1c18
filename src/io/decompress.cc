#include <arrow/util/compression.h>
#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>

#include "core/check.h"
#include "io/block_streams.h"
#include "io/bzip2.h"
#include "io/codec.h"
#include "io/codec_limits.h"
#include "io/octets.h"
#include "io/source.h"
#include "io/wrapping.h"

namespace decant {
namespace {

/// Decodes members (gzip's word; frames or streams elsewhere) one after another to the end of the
/// source, and refuses a source that ends inside one.
class MemberStream : public Stream {
 public:
  MemberStream(std::shared_ptr<Source> source, std::string_view name)
      : input_(std::move(source)), name_(name) {}

  size_t read(std::span<char> out) final {
    for (;;) {
      if (!in_member_ && !start_member()) return 0;
      const std::span<char> in = input_.peek();
      const Step step = decode(in, out);
      input_.skip(step.read);
      in_member_ = !step.member_ended;
      if (step.written > 0) return step.written;
      if (in_member_ && in.empty()) {
        throw Error(fmt::format("the {} stream is cut: it ends before its end marker", name_));
      }
    }
  }
  [[nodiscard]] std::optional<double> fraction_read() const final { return input_.fraction_read(); }

 protected:
  struct Step {
    size_t read;
    size_t written;
    bool member_ended;
  };

  virtual void reset() = 0;
  virtual Step decode(std::span<char> in, std::span<char> out) = 0;

  /// False at the end of the source. Tape and xz writers pad with zeros between members.
  virtual bool start_member() {
    while (!input_.peek().empty() && input_.peek()[0] == '\0') input_.skip(1);
    if (input_.peek().empty()) return false;
    reset();
    return true;
  }

  [[noreturn]] void damaged(std::string_view detail) const {
    throw Error(fmt::format("the {} stream is damaged: {}", name_, detail));
  }
  SourceCursor& input() { return input_; }

 private:
  SourceCursor input_;
  std::string_view name_;
  bool in_member_ = false;
};

class GzipStream : public MemberStream {
 public:
  GzipStream(std::shared_ptr<Source> source, std::string_view name, uint32_t framing)
      : MemberStream(std::move(source), name), framing_(framing) {}

 protected:
  void reset() override {
    isal_inflate_init(&state_);
    state_.crc_flag = framing_;
  }

  Step decode(std::span<char> in, std::span<char> out) override {
    state_.next_in = writable_octets(in);
    state_.avail_in = static_cast<uint32_t>(in.size());
    state_.next_out = writable_octets(out);
    state_.avail_out = static_cast<uint32_t>(out.size());
    const int status = isal_inflate(&state_);
    if (status == ISAL_INCORRECT_CHECKSUM) damaged("its checksum does not match");
    if (status != ISAL_DECOMP_OK) damaged("it holds data that does not decode");
    return {.read = in.size() - state_.avail_in,
            .written = out.size() - state_.avail_out,
            .member_ended = state_.block_state == ISAL_BLOCK_FINISH};
  }

  inflate_state& state() { return state_; }

 private:
  uint32_t framing_;
  inflate_state state_{};
};

/// The one deflated file in a zip archive. The archive's directory, at its end, says where it is.
class ZipStream final : public GzipStream {
 public:
  explicit ZipStream(const std::shared_ptr<Source>& source)
      : GzipStream(source, "zip", ISAL_GZIP_NO_HDR) {
    constexpr int64_t kLongestTrailer = 22 + 0xFFFF;
    const int64_t size = source->size().value_or(0);
    const std::string tail =
        source->read_text(std::max<int64_t>(size - kLongestTrailer, 0), kLongestTrailer);
    const size_t trailer = tail.rfind("PK\5\6");
    if (trailer == std::string::npos || trailer + 22 > tail.size()) damaged("it has no directory");

    const std::string entry = source->read_text(load<uint32_t>(&tail[trailer + 16]), 46);
    const bool is_one_file = load<uint16_t>(&tail[trailer + 10]) == 1 && entry.size() == 46;
    if (!is_one_file || (entry[8] & 1) != 0 || load<uint16_t>(&entry[10]) != 8) {
      throw Error("only a zip archive of one deflated, unencrypted file can be read",
                  "unpack it first, or save a workbook as CSV");
    }
    checksum_ = load<uint32_t>(&entry[16]);
  }

 private:
  bool start_member() override {
    if (std::exchange(started_, true)) {
      if (state().crc != checksum_) damaged("its checksum does not match");
      return false;
    }
    const char* header = input().peek(30).data();
    const size_t size = 30 + load<uint16_t>(header + 26) + load<uint16_t>(header + 28);
    if (input().peek(size).size() < size) damaged("its header is cut");
    input().skip(size);
    reset();
    return true;
  }

  uint32_t checksum_ = 0;
  bool started_ = false;
};

class XzStream final : public MemberStream {
 public:
  explicit XzStream(std::shared_ptr<Source> source) : MemberStream(std::move(source), "xz") {}
  XzStream(const XzStream&) = delete;
  XzStream& operator=(const XzStream&) = delete;
  ~XzStream() override { lzma_end(&state_); }

 private:
  void reset() override {
    // The decoder's own tables count too.
    constexpr uint64_t kMostMemory = (uint64_t{1} << kLargestWindowBits) + (1 << 20);
    if (lzma_stream_decoder(&state_, kMostMemory, 0) != LZMA_OK) throw std::bad_alloc();
  }

  Step decode(std::span<char> in, std::span<char> out) override {
    state_.next_in = writable_octets(in);
    state_.avail_in = in.size();
    state_.next_out = writable_octets(out);
    state_.avail_out = out.size();
    const lzma_ret status = lzma_code(&state_, LZMA_RUN);
    if (status == LZMA_MEMLIMIT_ERROR) refuse_window("xz");
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) {
      damaged("it holds data that does not decode");
    }
    return {.read = in.size() - state_.avail_in,
            .written = out.size() - state_.avail_out,
            .member_ended = status == LZMA_STREAM_END};
  }

  lzma_stream state_{};
};

class ZstdStream final : public MemberStream {
 public:
  explicit ZstdStream(std::shared_ptr<Source> source) : MemberStream(std::move(source), "zstd") {}

 private:
  void reset() override { ZSTD_DCtx_reset(state_.get(), ZSTD_reset_session_only); }

  Step decode(std::span<char> in, std::span<char> out) override {
    ZSTD_inBuffer from{.src = in.data(), .size = in.size(), .pos = 0};
    ZSTD_outBuffer to{.dst = out.data(), .size = out.size(), .pos = 0};
    const size_t wanted = ZSTD_decompressStream(state_.get(), &to, &from);
    if (is_zstd_damage(wanted)) damaged(ZSTD_getErrorName(wanted));
    return {.read = from.pos, .written = to.pos, .member_ended = wanted == 0};
  }

  ZstdContext state_ = make_zstd_context();
};

class Lz4Stream final : public MemberStream {
 public:
  explicit Lz4Stream(std::shared_ptr<Source> source)
      : MemberStream(std::move(source), "lz4"),
        state_(unwrap(unwrap(arrow::util::Codec::Create(arrow::Compression::LZ4_FRAME))
                          ->MakeDecompressor())) {}

 private:
  void reset() override { check(state_->Reset()); }

  Step decode(std::span<char> in, std::span<char> out) override {
    const auto step = state_->Decompress(std::ssize(in), writable_octets(in), std::ssize(out),
                                         writable_octets(out));
    if (!step.ok()) damaged(step.status().message());
    return {.read = static_cast<size_t>(step->bytes_read),
            .written = static_cast<size_t>(step->bytes_written),
            .member_ended = state_->IsFinished()};
  }

  std::shared_ptr<arrow::util::Decompressor> state_;
};

template <class Decoder, class... Arguments>
std::shared_ptr<Source> decoded(const std::shared_ptr<Source>& source, Arguments... arguments) {
  return buffer_stream([=] { return std::make_unique<Decoder>(source, arguments...); });
}

std::shared_ptr<Source> unwrapped(std::shared_ptr<Source> source, std::string_view name) {
  using Kind = HadoopCodec::Kind;
  const auto opened = [&](auto open, auto... arguments) {
    return buffer_stream([=] { return open(source, arguments...); });
  };
  if (name == "gzip") return decoded<GzipStream>(source, name, ISAL_GZIP);
  if (name == "deflate") return decoded<GzipStream>(source, name, ISAL_ZLIB);
  if (name == "xz") return decoded<XzStream>(source);
  if (name == "zstd") return decoded<ZstdStream>(source);
  if (name == "lz4") return decoded<Lz4Stream>(source);
  if (name == "zip") return decoded<ZipStream>(make_seekable(std::move(source)));
  if (name == "bzip2") return opened(open_bzip2);
  if (name == "lzo") return opened(open_lzop);
  if (name == "snappy") return opened(open_framed_snappy);
  if (name == "hadoop-snappy") return opened(open_hadoop_blocks, Kind::kSnappy);
  if (name == "hadoop-lz4") return opened(open_hadoop_blocks, Kind::kLz4);
  if (name == "hadoop-lzo") return opened(open_hadoop_blocks, Kind::kLzo);
  return source;
}

}  // namespace

std::shared_ptr<Source> decompressed(std::shared_ptr<Source> source) {
  const std::string_view name = wrapping_at(*source, 0).name;
  return unwrapped(std::move(source), name);
}

std::shared_ptr<Source> decompressed(std::shared_ptr<Source> source, const std::string& path) {
  const std::string_view name = wrapping_of(*source, path).name;
  return unwrapped(std::move(source), name);
}

}  // namespace decant
