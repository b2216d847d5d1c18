#include "io/codec.h"
#include "io/lz4_frame.h"
#include "support.h"

namespace decant {
namespace {

TEST(Lz4Frame, TheLibraryReadsItBack) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    // Offsets, a few prices, runs and noise, in stretches of any length.
    Buffer<uint64_t> numbers;
    const size_t usual = random.below(3);
    uint64_t number = 0;
    for (const size_t count = random.below(40'000); numbers.size() < count;) {
      const size_t kind = random.below(8) == 0 ? random.below(4) : usual;
      for (size_t left = random.below(size_t{2} << random.below(9)); left > 0; --left) {
        if (kind == 0) number += random.below(size_t{2} << round % 34);
        if (kind == 1)
          number = std::bit_cast<uint64_t>(static_cast<double>(random.below(200)) / 100);
        if (kind == 3) number = random.bits();
        numbers.push(number);
      }
    }
    const std::string_view input = numbers.bytes().substr(
        0, numbers.size() * 8 - (round % 10 == 0 && !numbers.empty() ? 3 : 0));
    Bytes frame;
    frame.end_at(put_lz4_frame(frame.room(lz4_frame_room(input.size())), input));
    ASSERT_LE(frame.size(), lz4_frame_room(input.size()));
    Bytes back;
    decompress(Codec::kLz4, Framing::kFile, frame.bytes(), input.size(), back);
    ASSERT_EQ(back.bytes(), input);
  }
}

}  // namespace
}  // namespace decant
