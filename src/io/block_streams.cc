#include "io/block_streams.h"

#include <fmt/format.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <array>
#include <bit>
#include <optional>

#include "core/check.h"
#include "io/hadoop_blocks.h"
#include "io/lzo.h"
#include "io/octets.h"

namespace decant {
namespace {

/// Of a block's bytes and of its contents. It is the most that `lzop` takes.
constexpr size_t kLargestBlock = size_t{64} << 20;

class BlockStream : public Stream {
 public:
  BlockStream(std::shared_ptr<Source> source, std::string_view name)
      : source_(std::move(source)), name_(name) {
    source_->rewind();
  }

  size_t read(std::span<char> out) final {
    while (given_ == contents_.size()) {
      if (may_end() && !source_->has_byte_at(offset_)) return 0;
      source_->release(offset_);
      contents_.clear();
      given_ = 0;
      at_byte(offset_, [&] { step(contents_); });
    }
    const size_t count = contents_.bytes().copy(out.data(), out.size(), given_);
    given_ += count;
    return count;
  }
  [[nodiscard]] std::optional<double> fraction_read() const final {
    return source_->fraction_at(offset_);
  }

 protected:
  /// Takes a header, or a block whose contents it appends.
  virtual void step(Bytes& out) = 0;
  [[nodiscard]] virtual bool may_end() const = 0;

  /// The next bytes, which last until the next call.
  std::string_view take(size_t count) {
    require(count <= kLargestBlock, "a block is over 64 MB");
    if (source_->read_at(offset_, {taken_.reset(count), count}) < count) {
      throw Error(fmt::format("the {} stream is cut", name_));
    }
    offset_ += static_cast<int64_t>(count);
    return taken_.bytes();
  }
  void require(bool condition, std::string_view or_else) const {
    if (!condition) throw Error(fmt::format("the {} stream is damaged: {}", name_, or_else));
  }

 private:
  std::shared_ptr<Source> source_;
  std::string_view name_;
  int64_t offset_ = 0;
  Bytes taken_;
  Bytes contents_;
  size_t given_ = 0;
};

class HadoopBlockStream final : public BlockStream {
 public:
  HadoopBlockStream(std::shared_ptr<Source> source, HadoopCodec::Kind kind)
      : BlockStream(std::move(source), "compressed"), blocks_(kind) {}

 private:
  void step(Bytes& out) override {
    blocks_.step([&](size_t count) { return take(count); }, kLargestBlock, out);
  }
  [[nodiscard]] bool may_end() const override { return blocks_.is_between_blocks(); }

  HadoopBlocks blocks_;
};

class FramedSnappyStream final : public BlockStream {
 public:
  explicit FramedSnappyStream(std::shared_ptr<Source> source)
      : BlockStream(std::move(source), "snappy") {}

 private:
  void step(Bytes& out) override {
    constexpr uint32_t kCompressed = 0;
    constexpr uint32_t kStored = 1;
    constexpr uint32_t kFirstSkippable = 0x80;
    constexpr uint32_t kMask = 0xA282EAD8;
    const auto head = load<uint32_t>(take(4).data());
    const uint32_t kind = head & 0xFF;
    const std::string_view chunk = take(head >> 8);
    if (kind >= kFirstSkippable) return;
    require(kind <= kStored && chunk.size() >= 4, "a chunk is of no known kind");
    decompress(kind == kCompressed ? Codec::kSnappy : Codec::kNone, Framing::kBare, chunk.substr(4),
               kLargestBlock, out);
    const uint32_t sum = ~crc32_iscsi(writable_octets(out), static_cast<int>(out.size()), ~0U);
    require(std::rotr(sum, 15) + kMask == load<uint32_t>(chunk.data()),
            "its checksum does not match");
  }
  [[nodiscard]] bool may_end() const override { return true; }
};

class LzopStream final : public BlockStream {
 public:
  explicit LzopStream(std::shared_ptr<Source> source) : BlockStream(std::move(source), "LZO") {}

 private:
  enum Flag : uint16_t {
    kAdlerOfContents = 0x1,
    kAdlerOfBlock = 0x2,
    kExtraField = 0x40,
    kCrcOfContents = 0x100,
    kCrcOfBlock = 0x200,
    kFilter = 0x800,
    kCrcOfHeader = 0x1000,
  };

  static uint32_t checksum(bool is_crc, std::string_view bytes) {
    return is_crc ? crc32_gzip_refl(0, octets(bytes), bytes.size())
                  : isal_adler32(1, octets(bytes), bytes.size());
  }

  uint32_t take_number() { return std::byteswap(load<uint32_t>(take(4).data())); }
  std::optional<uint32_t> take_number_if(bool condition) {
    return condition ? std::optional(take_number()) : std::nullopt;
  }
  [[nodiscard]] bool has(Flag flag) const { return (flags_ & flag) != 0; }

  void take_header() {
    constexpr uint32_t kFirstLongHeader = 0x0940;
    require(take(kLzopMagic.size()) == kLzopMagic, "other bytes follow its end");
    std::string header;
    const auto number = [&](size_t size) {
      uint32_t value = 0;
      for (const char byte : take(size)) {
        header += byte;
        value = value << 8 | static_cast<uint8_t>(byte);
      }
      return value;
    };
    const bool is_long = number(2) >= kFirstLongHeader;
    number(is_long ? 4 : 2);  // More versions.
    const uint32_t method = number(1);
    number(is_long ? 1 : 0);  // The level.
    flags_ = number(4);
    if (has(kFilter)) throw Error("decant does not undo lzop's filters", "unpack it with lzop");
    number(is_long ? 12 : 8);  // The file's mode and time.
    number(number(1));         // Its name.
    require(take_number() == checksum(has(kCrcOfHeader), header), "its checksum does not match");
    require(method >= 1 && method <= 3, "its method is not LZO1X");
    if (has(kExtraField)) take(size_t{take_number()} + 4);
  }

  void step(Bytes& out) override {
    if (!std::exchange(is_in_file_, true)) return take_header();
    const size_t size = take_number();
    is_in_file_ = size > 0;
    if (!is_in_file_) return;
    const size_t stored = take_number();
    require(stored <= size && size <= kLargestBlock, "a block's size is false");
    const bool is_compressed = stored < size;
    const std::array sums{take_number_if(has(kAdlerOfContents)),
                          take_number_if(has(kCrcOfContents)),
                          take_number_if(has(kAdlerOfBlock) && is_compressed),
                          take_number_if(has(kCrcOfBlock) && is_compressed)};
    const std::string_view block = take(stored);
    is_compressed ? decompress_lzo(block, size, out) : out.append_text(block);
    require(out.size() == size, "a block's size is false");
    for (size_t i = 0; const std::optional<uint32_t>& sum : sums) {
      require(!sum || *sum == checksum(i % 2 == 1, i < 2 ? out.bytes() : block),
              "its checksum does not match");
      ++i;
    }
  }
  [[nodiscard]] bool may_end() const override { return !is_in_file_; }

  bool is_in_file_ = false;
  uint32_t flags_ = 0;
};

}  // namespace

std::unique_ptr<Stream> open_lzop(std::shared_ptr<Source> source) {
  return std::make_unique<LzopStream>(std::move(source));
}

std::unique_ptr<Stream> open_framed_snappy(std::shared_ptr<Source> source) {
  return std::make_unique<FramedSnappyStream>(std::move(source));
}

std::unique_ptr<Stream> open_hadoop_blocks(std::shared_ptr<Source> source, HadoopCodec::Kind kind) {
  return std::make_unique<HadoopBlockStream>(std::move(source), kind);
}

}  // namespace decant
