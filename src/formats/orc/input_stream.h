#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/buffer.h"
#include "formats/orc/layout.h"
#include "formats/picks.h"
#include "io/source.h"

namespace decant::orc {

/// Where a file's streams come from.
struct Storage {
  std::shared_ptr<Source> source;
  CompressionKind compression = CompressionKind::kNone;
  size_t block_size = 0;
};

/// Bytes that lie within the file.
struct Extent {
  int64_t offset = 0;
  int64_t size = 0;

  [[nodiscard]] int64_t end() const { return offset + size; }
};

/// One stream, read and decompressed a block at a time. Memory is taken only for bytes that came,
/// so a false length or count costs nothing.
class InputStream {
 public:
  InputStream(const Storage& storage, Extent extent)
      : storage_(storage), extent_(extent), next_(extent.offset), block_(extent.offset) {}
  virtual ~InputStream() = default;

  /// The bytes at hand, with a Buffer's slack: at least `wanted`, unless the stream ends first.
  std::string_view peek(size_t wanted) {
    if (held_.size() - used_ < wanted) [[unlikely]]
      fill(wanted);
    return {held_.data() + used_, held_.size() - used_};
  }
  void skip(size_t size) { used_ += size; }
  void read(size_t size, Bytes& out);
  /// Reads past this many bytes.
  void pass(size_t size);
  /// Appends the picked ones of values that take `width` bytes each.
  void read(const Picks& picks, size_t width, Bytes& out);
  /// For metadata.
  std::string_view whole();
  virtual bool at_end() { return peek(1).empty(); }

  /// How many numbers of a row index entry are this stream's.
  [[nodiscard]] virtual size_t position_count() const;
  virtual void seek(std::span<const uint64_t> positions);

  /// In the file: of the latest block, or of the byte at hand if there are no blocks.
  [[nodiscard]] int64_t offset() const;
  [[noreturn]] void refuse(std::string_view what) const;
  [[noreturn]] void refuse_cut() const { refuse("a stream has fewer values than it should"); }

 private:
  void fill(size_t wanted);
  void read_block();
  void read_stored(int64_t size, Bytes& out);

  const Storage& storage_;
  Extent extent_;
  int64_t next_;
  int64_t block_;
  int64_t largest_block_ = 0;
  uint32_t header_ = 0;  // Of the block at `next_`, unless that is the first to be read.
  bool has_header_ = false;
  Bytes held_;
  size_t used_ = 0;
  size_t block_bytes_ = 0;  // How many of the last bytes that are held come from `block_`.
};

}  // namespace decant::orc
