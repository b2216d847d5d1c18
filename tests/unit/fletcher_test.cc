#include "formats/hdf5/fletcher.h"

#include <string>

#include "support.h"

namespace decant::hdf5 {
namespace {

/// A word at a time, with the carry added back in.
uint32_t by_definition(std::string bytes) {
  bytes.resize(bytes.size() + bytes.size() % 2);
  const auto add = [](uint32_t a, uint32_t b) { return a + b > 0xFFFF ? a + b - 0xFFFF : a + b; };
  uint32_t low = 0;
  uint32_t high = 0;
  for (size_t i = 0; i < bytes.size(); i += 2) {
    low = add(low, static_cast<uint8_t>(bytes[i]) << 8 | static_cast<uint8_t>(bytes[i + 1]));
    high = add(high, low);
  }
  return high << 16 | low;
}

TEST(Fletcher, IsTheSumOfOneWordAtATime) {
  Random random(5);
  for (const size_t size : {0, 1, 2, 31, 32, 33, 95, 8191, 8192, 8193, 100'001}) {
    std::string noise(size, 0);
    for (char& byte : noise) byte = static_cast<char>(random.bits());
    for (const std::string& bytes : {noise, std::string(size, 0), std::string(size, '\xFF')})
      EXPECT_EQ(fletcher32(bytes), by_definition(bytes)) << size;
  }
}

}  // namespace
}  // namespace decant::hdf5
