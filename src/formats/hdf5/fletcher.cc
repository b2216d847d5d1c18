#include "formats/hdf5/fletcher.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/buffer.h"

namespace decant::hdf5 {
namespace {

constexpr size_t kLanes = 16;
constexpr size_t kRowBytes = 2 * kLanes;
/// A lane's sum of sums stays within 32 bits.
constexpr size_t kMostRows = 256;

uint64_t fold(uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 0xFFFF + 1; }

/// Of little-endian words. Each lane has sums of its own, so that the compiler vectorizes the loop.
void add_rows(const char* words, size_t rows, uint64_t& low, uint64_t& high) {
  std::array<uint32_t, kLanes> lows{};
  std::array<uint32_t, kLanes> highs{};
  for (size_t row = 0; row < rows; ++row, words += kRowBytes) {
    for (size_t lane = 0; lane < kLanes; ++lane)
      highs[lane] += lows[lane] += load<uint16_t>(words + 2 * lane);
  }
  high += rows * kLanes * low;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    high += kLanes * highs[lane] - lane * lows[lane];
    low += lows[lane];
  }
  low = fold(low);
  high = fold(high);
}

}  // namespace

uint32_t fletcher32(std::string_view bytes) {
  uint64_t low = 0;
  uint64_t high = 0;
  while (const size_t rows = std::min(bytes.size() / kRowBytes, kMostRows)) {
    add_rows(bytes.data(), rows, low, high);
    bytes.remove_prefix(rows * kRowBytes);
  }
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) high += low += load<uint16_t>(bytes.data());
  if (!bytes.empty()) high += low += static_cast<uint8_t>(bytes[0]);
  // Modulo 65,535, swapping the bytes of each word swaps those of the sums.
  const auto swapped = [](uint64_t sum) { return std::byteswap(static_cast<uint16_t>(fold(sum))); };
  return uint32_t{swapped(high)} << 16 | swapped(low);
}

}  // namespace decant::hdf5
