#include "io/lz4_frame.h"

#include <lz4.h>

#include <array>

#include "core/buffer.h"

namespace decant {
namespace {

using namespace std::string_view_literals;

constexpr size_t kBlockSize = size_t{64} << 10;

/// The magic, independent blocks of 64 kB, and the checksum of those two settings.
constexpr std::string_view kFrameHeader = "\x04\x22\x4D\x18\x60\x40\x82"sv;
constexpr uint32_t kStoredAsItIs = 0x8000'0000;

constexpr size_t kShortestMatch = 4;
constexpr size_t kInToken = 15;

/// What a token's four bits cannot hold of a length.
char* put_rest(char* out, size_t length) {
  if (length < kInToken) return out;
  for (length -= kInToken; length >= 255; length -= 255) *out++ = '\xFF';
  *out++ = static_cast<char>(length);
  return out;
}

char* put_literals(char* out, std::string_view literals, size_t match) {
  *out++ = static_cast<char>(std::min(literals.size(), kInToken) << 4 | std::min(match, kInToken));
  return std::ranges::copy(literals, put_rest(out, literals.size())).out;
}

/// Each number is a copy of an earlier one, or its low bytes and then a copy of the high bytes of
/// the one before. A run of one number is one copy.
size_t compress_numbers(std::string_view block, char* const start) {
  constexpr int kSlotBits = 12;
  std::array<uint16_t, size_t{1} << kSlotBits> last_seen{};
  const char* const bytes = block.data();
  // A block must end in five literals, and its last copy begin twelve bytes before its end.
  const size_t end = block.size() < 32 ? 0 : (block.size() - 16) / 8 * 8;
  char* out = start;
  size_t done = 0;
  for (size_t at = 8; at < end; at += 8) {
    const auto number = load<uint64_t>(bytes + at);
    const size_t own_bytes = (std::bit_width(number ^ load<uint64_t>(bytes + at - 8)) + 7) / 8;
    const size_t earlier =
        std::exchange(last_seen[number * 0x9E3779B97F4A7C15 >> (64 - kSlotBits)], at);
    const size_t is_known = -size_t{load<uint64_t>(bytes + earlier) == number};
    const size_t literal = own_bytes & ~is_known;
    if (literal > 8 - kShortestMatch) continue;

    const auto distance =
        static_cast<uint16_t>(own_bytes == 0 ? 8 : ((at - earlier - 8) & is_known) + 8);
    const size_t first = at + literal;
    // Both tests are in one word, for a single branch.
    if ((own_bytes | (number ^ load<uint64_t>(bytes + at + 8))) == 0) {
      while (at + 8 < end && load<uint64_t>(bytes + at + 8) == number) at += 8;
    }
    const size_t match = at + 8 - first - kShortestMatch;
    if (first - done < kInToken) [[likely]] {
      *out = static_cast<char>((first - done) << 4 | std::min(match, kInToken));
      std::memcpy(out + 1, bytes + done, 16);
      out += 1 + first - done;
    } else {
      out = put_literals(out, block.substr(done, first - done), match);
    }
    store(out, distance);
    out = put_rest(out + 2, match);
    done = at + 8;
  }
  return put_literals(out, block.substr(done), 0) - start;
}

size_t compress_by_library(std::string_view block, char* out) {
  const auto size = static_cast<int>(block.size());
  return LZ4_compress_default(block.data(), out, size, LZ4_COMPRESSBOUND(size));
}

bool suits_numbers(std::string_view input, char* scratch) {
  constexpr size_t kSample = size_t{16} << 10;
  if (input.size() < 4 * kSample || input.size() % 8 != 0) return false;
  const std::string_view sample = input.substr(input.size() / 16 * 8, kSample);
  const size_t own = compress_numbers(sample, scratch);
  const size_t librarys = compress_by_library(sample, scratch);
  return own <= librarys + librarys / 12;
}

}  // namespace

size_t lz4_frame_room(size_t input_size) { return input_size + input_size / 128 + 64; }

char* put_lz4_frame(char* out, std::string_view input) {
  out = std::ranges::copy(kFrameHeader, out).out;
  const bool is_numbers = suits_numbers(input, out);
  for (size_t at = 0; at < input.size(); at += kBlockSize) {
    const std::string_view block = input.substr(at, kBlockSize);
    size_t size =
        is_numbers ? compress_numbers(block, out + 4) : compress_by_library(block, out + 4);
    const bool pays = size < block.size();
    if (!pays) size = block.copy(out + 4, block.size());
    store(out, static_cast<uint32_t>(size) | (pays ? 0 : kStoredAsItIs));
    out += 4 + size;
  }
  store(out, uint32_t{0});
  return out + 4;
}

}  // namespace decant
