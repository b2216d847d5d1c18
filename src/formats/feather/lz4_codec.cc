#include "formats/feather/lz4_codec.h"

#include <arrow/result.h>

#include "io/lz4_frame.h"

namespace decant {
namespace {

class Lz4Codec final : public arrow::util::Codec {
 public:
  [[nodiscard]] arrow::Compression::type compression_type() const override {
    return arrow::Compression::LZ4_FRAME;
  }
  [[nodiscard]] int minimum_compression_level() const override { return 1; }
  [[nodiscard]] int maximum_compression_level() const override { return 1; }
  [[nodiscard]] int default_compression_level() const override { return 1; }

  int64_t MaxCompressedLen(int64_t size, const uint8_t* /*input*/) override {
    return static_cast<int64_t>(lz4_frame_room(size));
  }

  arrow::Result<int64_t> Compress(int64_t size, const uint8_t* input, int64_t /*room*/,
                                  uint8_t* out) override {
    char* const start = reinterpret_cast<char*>(out);
    return put_lz4_frame(start, {reinterpret_cast<const char*>(input), static_cast<size_t>(size)}) -
           start;
  }

  arrow::Result<int64_t> Decompress(int64_t /*size*/, const uint8_t* /*input*/, int64_t /*room*/,
                                    uint8_t* /*out*/) override {
    return unused();
  }
  arrow::Result<std::shared_ptr<arrow::util::Compressor>> MakeCompressor() override {
    return unused();
  }
  arrow::Result<std::shared_ptr<arrow::util::Decompressor>> MakeDecompressor() override {
    return unused();
  }

 private:
  static arrow::Status unused() {
    return arrow::Status::NotImplemented("this codec only compresses whole buffers");
  }
};

}  // namespace

std::shared_ptr<arrow::util::Codec> make_lz4_codec() { return std::make_shared<Lz4Codec>(); }

}  // namespace decant
