#include "formats/orc/input_stream.h"

#include "core/check.h"
#include "core/limits.h"
#include "formats/allowance.h"
#include "formats/orc/proto.h"
#include "io/codec.h"
#include "io/lzo.h"

namespace decant::orc {
namespace {

constexpr int64_t kHeaderSize = 3;
constexpr int64_t kPlainReadSize = int64_t{64} << 10;

void decompress_block(const Storage& storage, std::string_view block, Bytes& out) {
  const auto with = [&](Codec codec, size_t most) {
    decompress(codec, Framing::kBare, block, std::min(most, storage.block_size), out);
  };
  constexpr size_t kBestLz4Ratio = 255;
  switch (storage.compression) {
    case CompressionKind::kZlib: return with(Codec::kGzip, SIZE_MAX);
    case CompressionKind::kSnappy: return with(Codec::kSnappy, SIZE_MAX);
    case CompressionKind::kLz4: return with(Codec::kLz4, kBestLz4Ratio * block.size());
    case CompressionKind::kZstd: return with(Codec::kZstd, SIZE_MAX);
    case CompressionKind::kBrotli: return with(Codec::kBrotli, SIZE_MAX);
    default: return decompress_lzo(block, storage.block_size, out);
  }
}

}  // namespace

int64_t InputStream::offset() const {
  const bool has_blocks = storage_.compression != CompressionKind::kNone;
  return has_blocks ? block_ : next_ - static_cast<int64_t>(held_.size() - used_);
}

void InputStream::refuse(std::string_view what) const { refuse_damaged(what, offset()); }

void InputStream::read_stored(int64_t size, Bytes& out) {
  if (size > extent_.end() - next_) refuse("a block reaches past the end of its stream");
  const std::span space(out.extend(size), size);
  if (storage_.source->read_at(next_, space) != space.size()) refuse("it ends early");
  next_ += size;
}

/// Each read takes the next block's header along.
void InputStream::read_block() {
  thread_local Bytes stored;
  stored.clear();
  const auto take_header = [&](Bytes& bytes) {
    bytes.truncate(bytes.size() - kHeaderSize);
    header_ = load<uint32_t>(bytes.end()) & low_bits(8 * kHeaderSize);
  };
  block_ = has_header_ ? next_ - kHeaderSize : next_;
  if (!has_header_) {
    read_stored(kHeaderSize, stored);
    take_header(stored);
  }
  const int64_t size = header_ >> 1;
  const bool is_original = (header_ & 1) != 0;
  has_header_ = next_ + size < extent_.end();
  Bytes& bytes = is_original ? held_ : stored;
  read_stored(size + (has_header_ ? kHeaderSize : 0), bytes);
  if (has_header_) take_header(bytes);
  if (!is_original) at_byte(block_, [&] { decompress_block(storage_, stored.bytes(), held_); });
}

void InputStream::fill(size_t wanted) {
  if (next_ == extent_.end()) return;
  std::copy(held_.begin() + used_, held_.end(), held_.begin());
  held_.truncate(held_.size() - std::exchange(used_, 0));
  while (held_.size() < wanted && next_ < extent_.end()) {
    if (storage_.compression == CompressionKind::kNone) {
      read_stored(std::min(kPlainReadSize, extent_.end() - next_), held_);
    } else {
      const size_t before = held_.size();
      read_block();
      block_bytes_ = held_.size() - before;
      Allowance::hold_piece(static_cast<int64_t>(block_bytes_), largest_block_);
    }
  }
}

std::string_view InputStream::whole() {
  const std::string_view bytes = peek(most_expanded(extent_.size) + 1);
  at_byte(extent_.offset, [&] { check_expansion("the metadata", extent_.size, bytes.size()); });
  return bytes;
}

void InputStream::read(size_t size, Bytes& out) {
  constexpr size_t kTrustedSize = size_t{1} << 20;
  out.room(std::min(size, kTrustedSize));
  while (size > 0) {
    const std::string_view bytes = peek(1).substr(0, size);
    if (bytes.empty()) refuse_cut();
    out.append_text(bytes);
    skip(bytes.size());
    size -= bytes.size();
  }
}

void InputStream::pass(size_t size) {
  while (size > 0) {
    const size_t step = std::min(peek(1).size(), size);
    if (step == 0) refuse_cut();
    skip(step);
    size -= step;
  }
}

void InputStream::read(const Picks& picks, size_t width, Bytes& out) {
  if (picks.is_all()) return read(picks.count() * width, out);
  for (Picks rest = picks; rest.length() > 0;) {
    const std::string_view bytes = peek(width);
    if (bytes.size() < width) refuse_cut();
    const Picks held = rest.take_front(std::min(bytes.size() / width, rest.length()));
    held.gather(bytes.data(), out, width);
    skip(held.length() * width);
  }
}

size_t InputStream::position_count() const {
  return storage_.compression == CompressionKind::kNone ? 1 : 2;
}

void InputStream::seek(std::span<const uint64_t> positions) {
  constexpr std::string_view kOutside = "the row index points outside a stream";
  if (std::cmp_greater(positions[0], extent_.size)) refuse(kOutside);
  if (block_bytes_ > 0 && block_ == extent_.offset + static_cast<int64_t>(positions[0]) &&
      positions[1] <= block_bytes_) {
    used_ = held_.size() - block_bytes_ + positions[1];
    return;
  }
  block_ = next_ = extent_.offset + static_cast<int64_t>(positions[0]);
  has_header_ = false;
  held_.clear();
  used_ = block_bytes_ = 0;
  if (storage_.compression == CompressionKind::kNone) return;
  if (positions[1] > storage_.block_size || peek(positions[1]).size() < positions[1]) {
    refuse(kOutside);
  }
  skip(positions[1]);
}

}  // namespace decant::orc
