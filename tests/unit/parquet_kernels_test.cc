#include <parquet/column_reader.h>

#include <algorithm>

#include "formats/parquet/kernels.h"
#include "support.h"

namespace decant {
namespace {

template <class T>
void check_hybrid(Random& random, int width) {
  Buffer<T> numbers;
  for (size_t runs = 1 + random.below(200); runs > 0; --runs) {
    numbers.fill(random.below(20) == 0 ? 1 + random.below(300) : 1,
                 static_cast<T>(random.below(size_t{1} << width)));
  }
  const std::vector<int16_t> expected(numbers.begin(), numbers.end());
  Bytes bytes;
  append_hybrid(numbers, width, bytes);

  parquet::LevelDecoder decoder;
  const auto count = static_cast<int>(expected.size());
  decoder.SetDataV2(static_cast<int32_t>(bytes.size()), static_cast<int16_t>((1 << width) - 1),
                    count, reinterpret_cast<const uint8_t*>(bytes.data()));
  std::vector<int16_t> decoded(count);
  ASSERT_EQ(decoder.Decode(count, decoded.data()), count);
  ASSERT_EQ(decoded, expected);
}

TEST(ParquetKernels, LibparquetDecodesOurRunsAndGroups) {
  for_each_target([] {
    Random random(9);
    for (int i = 0; i < 600; ++i) {
      check_hybrid<uint8_t>(random, 1 + i % 8);
      check_hybrid<uint16_t>(random, 1 + i % 15);
    }
  });
}

TEST(ParquetKernels, LevelsAgreeWithPlainLoops) {
  for_each_target([] {
    Random random(10);
    for (size_t count = 1; count < 400; ++count) {
      Buffer<uint8_t> levels;
      Buffer<uint8_t> valid;
      std::vector<int32_t> expected;
      for (size_t i = 0; i < count; ++i) {
        levels.push(static_cast<uint8_t>(random.below(3)));
        valid.push(static_cast<uint8_t>(random.bits()));
        if (levels[i] == 2 && (valid[i / 8] >> (i % 8) & 1) != 0)
          expected.push_back(static_cast<int32_t>(i));
      }
      Buffer<uint8_t> raised;
      raise_levels(levels.data(), 2, valid.data(), count, raised.reset(count));
      Buffer<int32_t> positions;
      positions.truncate(select_level(raised.data(), 3, count, positions.reset(count)));
      ASSERT_TRUE(std::ranges::equal(positions, expected));
    }
  });
}

TEST(ParquetKernels, ExtremesAgreeWithTheStandardLibrary) {
  for_each_target([] {
    Random random(11);
    for (std::vector<uint64_t> values; values.size() < 100;) {
      values.push_back(random.bits());
      const Extremes<uint64_t> extremes = find_extremes<uint64_t>(values);
      ASSERT_EQ(extremes.min, std::ranges::min(values));
      ASSERT_EQ(extremes.max, std::ranges::max(values));
    }
  });
}

TEST(ParquetKernels, UnpackReadsTheBitsInOrder) {
  for_each_target([] {
    Random random(9);
    Buffer<uint64_t> words;
    while (words.size() < 200) words.push(random.bits());
    const char* const packed = words.bytes().data();
    for (int round = 0; round < 2000; ++round) {
      const int width = round % 33;
      const size_t first = random.below(100);
      const size_t count = random.below(200);
      std::vector<uint32_t> expected(count);
      for (size_t bit = 0; bit < count * width; ++bit) {
        const size_t at = first * width + bit;
        expected[bit / width] |= static_cast<uint32_t>(packed[at / 8] >> at % 8 & 1) << bit % width;
      }
      Buffer<uint32_t> wide;
      unpack(packed, first, count, width, wide.reset(count));
      ASSERT_TRUE(std::ranges::equal(wide, expected));
      if (width > 8) continue;
      Buffer<uint8_t> narrow;
      unpack(packed, first, count, width, narrow.reset(count));
      ASSERT_TRUE(std::ranges::equal(narrow, expected));
    }
  });
}

}  // namespace
}  // namespace decant
