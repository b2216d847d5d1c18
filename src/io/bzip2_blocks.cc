#include "io/bzip2_blocks.h"

#include <bzlib.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <new>

#include "decant/error.h"

namespace decant::bzip2 {
namespace {

constexpr uint64_t kBlockMagic = 0x314159265359;
constexpr uint64_t kEndMagic = 0x177245385090;
constexpr int kMagicBits = 48;
constexpr int kChecksumBits = 32;
/// 900,000 symbols of at most 20 bits, and their tables.
constexpr int64_t kLongestBlock = int64_t{5} << 19;

/// For each value of a magic's second byte, the bits of the first at which it may have started.
constexpr std::array<uint8_t, 256> kShifts = [] {
  std::array<uint8_t, 256> shifts{};
  for (int shift = 0; shift < 8; ++shift) {
    for (const uint64_t magic : {kBlockMagic, kEndMagic}) {
      shifts.at(magic >> (32 + shift) & 0xFF) |= 1 << shift;
    }
  }
  return shifts;
}();

/// Up to 56 bits, highest first.
uint64_t bits_at(const char* bytes, int64_t bit, int count) {
  return std::byteswap(load<uint64_t>(bytes + bit / 8)) << bit % 8 >> (64 - count);
}

void append_bits(uint64_t bits, int count, int64_t& length, Bytes& out) {
  char* const at = out.room(8) - (length % 8 == 0 ? 0 : 1);
  const uint64_t kept = std::byteswap(load<uint64_t>(at)) & ~(~uint64_t{0} >> length % 8);
  store(at, std::byteswap(kept | bits << (64 - count - length % 8)));
  length += count;
  out.truncate((length + 7) / 8);
}

/// libbz2 reads only whole streams, so this makes one of the piece.
Bytes as_stream(const Piece& piece) {
  constexpr int64_t kStep = 56;
  Bytes stream;
  stream.room(piece.bytes.size() + 32);
  stream.append_text("BZh");
  stream.push(piece.level);
  int64_t length = 32;
  const int64_t end = piece.end - 8 * piece.offset();
  for (int64_t bit = piece.begin % 8; bit < end; bit += kStep) {
    const auto count = static_cast<int>(std::min(kStep, end - bit));
    append_bits(bits_at(piece.bytes.data(), bit, count), count, length, stream);
  }
  append_bits(kEndMagic, kMagicBits, length, stream);
  append_bits(piece.checksum(), kChecksumBits, length, stream);
  return stream;
}

[[noreturn]] void refuse_cut() {
  throw Error("the bzip2 stream is cut: it ends before its end marker");
}

}  // namespace

void refuse_damaged(std::string_view detail, int64_t offset) {
  throw Error(
      Problem{.reason = fmt::format("the bzip2 stream is damaged: {}", detail), .offset = offset});
}

uint32_t Piece::checksum() const {
  return static_cast<uint32_t>(bits_at(bytes.data(), begin % 8 + kMagicBits, kChecksumBits));
}

bool Piece::decode(Bytes& out) const {
  constexpr size_t kRoom = size_t{1} << 20;
  if (end - begin < kMagicBits + kChecksumBits) return false;
  Bytes stream = as_stream(*this);
  bz_stream state{};
  if (BZ2_bzDecompressInit(&state, 0, 0) != BZ_OK) throw std::bad_alloc();
  const std::unique_ptr<bz_stream, decltype(&BZ2_bzDecompressEnd)> ender(&state,
                                                                         BZ2_bzDecompressEnd);
  state.next_in = stream.data();
  state.avail_in = static_cast<unsigned>(stream.size());
  out.clear();
  for (;;) {
    state.next_out = out.room(kRoom);
    state.avail_out = kRoom;
    const int status = BZ2_bzDecompress(&state);
    out.end_at(state.next_out);
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status != BZ_OK || state.avail_out > 0)
      return status == BZ_STREAM_END && state.avail_in == 0;
  }
}

void Piece::join(const Piece& next) {
  bytes.truncate(next.offset() - offset());
  bytes.append(next.bytes);
  end = next.end;
  stream_checksum = next.stream_checksum;
}

Cutter::Cutter(std::shared_ptr<Source> source) : source_(std::move(source)) { source_->rewind(); }

bool Cutter::hold(int64_t end) {
  constexpr size_t kRead = size_t{256} << 10;
  if (end <= held_offset_ + std::ssize(held_)) return true;
  const int64_t unneeded = std::min(bit_ / 8 - held_offset_, std::ssize(held_));
  if (unneeded > 0) {
    std::copy(held_.begin() + unneeded, held_.end(), held_.begin());
    held_.truncate(held_.size() - unneeded);
    held_offset_ += unneeded;
  }
  const int64_t offset = held_offset_ + std::ssize(held_);
  source_->release(offset);
  const size_t wanted =
      source_->size() ? std::min<size_t>(kRead, *source_->size() - offset) : kRead;
  held_.advance(source_->read_at(offset, {held_.room(wanted), wanted}));
  return end <= held_offset_ + std::ssize(held_);
}

bool Cutter::start_stream() {
  constexpr int64_t kEmptyStream = 14;
  for (;; bit_ += 8 * kEmptyStream) {
    // Tape writers pad with zeros.
    while (hold(bit_ / 8 + 1) && *held_at(bit_ / 8) == '\0') bit_ += 8;
    const int64_t offset = bit_ / 8;
    if (!hold(offset + 1)) return false;
    const bool is_whole = hold(offset + kEmptyStream);
    const std::string_view head = held_.bytes().substr(offset - held_offset_, 3);
    if (!std::string_view("BZh").starts_with(head)) refuse_damaged("other bytes follow it", offset);
    if (!is_whole) refuse_cut();
    level_ = *held_at(offset + 3);
    const uint64_t magic = bits_at(held_at(offset + 4), 0, kMagicBits);
    if (magic == kBlockMagic) break;
    if (magic != kEndMagic || load<uint32_t>(held_at(offset + 10)) != 0) {
      refuse_damaged("it holds data that does not decode", offset);
    }
  }
  bit_ += 32;
  return true;
}

Cutter::Magic Cutter::find_magic(int64_t from) {
  // Even the last magic has a checksum after it.
  constexpr int64_t kNeeded = (kMagicBits + kChecksumBits) / 8;
  for (int64_t offset = from / 8; offset < from / 8 + kLongestBlock;) {
    if (!hold(offset + kNeeded)) refuse_cut();
    const int64_t last = held_offset_ + std::ssize(held_) - kNeeded;
    for (const char* at = held_at(offset); offset <= last; ++offset, ++at) {
      for (unsigned shifts = kShifts[static_cast<uint8_t>(at[1])]; shifts != 0;
           shifts &= shifts - 1) {
        const int shift = std::countr_zero(shifts);
        const uint64_t bits = bits_at(at, shift, kMagicBits);
        if ((bits == kBlockMagic || bits == kEndMagic) && 8 * offset + shift >= from) {
          return {.bit = 8 * offset + shift, .is_end = bits == kEndMagic};
        }
      }
    }
  }
  refuse_damaged("a block has no end", from / 8);
}

std::optional<Piece> Cutter::next() {
  if (!is_in_stream_ && !start_stream()) return std::nullopt;
  Piece piece{.begin = bit_, .level = level_};
  int64_t after_stream = 0;
  const auto ends_stream = [&](int64_t bit) {
    after_stream = (bit + kMagicBits + kChecksumBits + 7) / 8;
    if (!hold(after_stream)) refuse_cut();
    // Those bits inside a block would hardly be followed by the start of a stream, or by padding.
    hold(after_stream + 3);
    const std::string_view head = held_.bytes().substr(after_stream - held_offset_, 3);
    return std::string_view("BZh").starts_with(head) ||
           head.substr(0, head.find('B')).find_first_not_of('\0') == std::string_view::npos;
  };
  Magic magic = find_magic(bit_ + 1);
  try {
    while (magic.is_end && !ends_stream(magic.bit)) {
      if (magic.bit - bit_ > 8 * kLongestBlock) refuse_damaged("a block has no end", bit_ / 8);
      magic = find_magic(magic.bit + 1);
    }
  } catch (const Error&) {
    if (!hold(after_stream + 1)) throw;
    refuse_damaged("other bytes follow it", after_stream);
  }
  piece.end = magic.bit;
  piece.bytes.append({held_at(piece.offset()), held_at((piece.end + 7) / 8)});
  if (magic.is_end) {
    piece.stream_checksum =
        bits_at(held_at(magic.bit / 8), magic.bit % 8 + kMagicBits, kChecksumBits);
  }
  is_in_stream_ = !magic.is_end;
  bit_ = magic.is_end ? 8 * after_stream : magic.bit;
  return piece;
}

}  // namespace decant::bzip2
