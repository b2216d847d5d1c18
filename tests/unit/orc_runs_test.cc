#include <numeric>

#include "formats/orc/kernels.h"
#include "formats/orc/output_stream.h"
#include "formats/orc/run_decoder.h"
#include "support.h"

namespace decant::orc {
namespace {

using namespace std::string_view_literals;

class TextSource final : public Source {
 public:
  explicit TextSource(std::string_view bytes) : bytes_(bytes) {}
  size_t read_at(int64_t offset, std::span<char> out) override {
    return bytes_.copy(out.data(), out.size(), offset);
  }

 private:
  std::string bytes_;
};

std::vector<int64_t> decode_all(std::string_view bytes, Encoding encoding) {
  const Storage storage{.source = std::make_shared<TextSource>(bytes)};
  IntegerDecoder decoder(storage, {.size = std::ssize(bytes)}, encoding, /*is_signed=*/false);
  Buffer<int64_t> values;
  decoder.read_up_to(1000, values);
  return {values.begin(), values.end()};
}

/// Each kind of run suits one of these shapes.
std::vector<int64_t> shaped_numbers(Random& random, size_t count) {
  const auto any = [&] { return random.bits() >> random.below(64); };
  const uint64_t mask = low_bits(random.below(65));
  const uint64_t direction = random.below(2) == 0 ? 1 : -1;
  const size_t shape = random.below(5);
  const size_t rarity = size_t{4} << random.below(8);
  uint64_t base = direction * any();
  std::vector<int64_t> values;
  while (values.size() < count) {
    const bool is_rare = random.below(rarity) == 0;
    if (shape == 0) base += direction * (random.bits() & mask);
    if (shape == 1) base += direction * mask;
    if (shape == 2 && is_rare) base = any();
    const uint64_t noise = shape == 4 && is_rare ? any() : random.bits() & mask;
    values.push_back(static_cast<int64_t>(base + (shape >= 3 ? noise : 0)));
  }
  return values;
}

TEST(OrcRuns, DecodesTheSpecificationsExamples) {
  using Values = std::vector<int64_t>;
  EXPECT_EQ(decode_all("\x61\x00\x07"sv, Encoding::kDirect), Values(100, 7));
  EXPECT_EQ(decode_all("\xFB\x02\x03\x06\x07\x0B", Encoding::kDirect), (Values{2, 3, 6, 7, 11}));
  EXPECT_EQ(decode_all("\x0A\x27\x10", Encoding::kDirectV2), Values(5, 10'000));
  EXPECT_EQ(decode_all("\x5E\x03\x5C\xA1\xAB\x1E\xDE\xAD\xBE\xEF", Encoding::kDirectV2),
            (Values{23'713, 43'806, 57'005, 48'879}));
  EXPECT_EQ(decode_all("\xC6\x09\x02\x02\x22\x42\x42\x46", Encoding::kDirectV2),
            (Values{2, 3, 5, 7, 11, 13, 17, 19, 23, 29}));
}

TEST(OrcRuns, IntegersComeBackFromEveryMark) {
  for_each_target([] {
    Random random(1);
    for (int round = 0; round < 300; ++round) {
      const Blocking blocking{.compression = {.codec = Codec::kSnappy}, .block_size = 100};
      const bool is_signed = round % 2 == 0;
      IntegerStream stream(blocking, is_signed);
      std::vector<std::vector<int64_t>> groups;
      while (groups.size() < 4) {
        groups.push_back(shaped_numbers(random, random.below(size_t{3} << random.below(10))));
        stream.mark();
        stream.add(groups.back());
      }
      const Bytes bytes = stream.finish();
      const Storage storage{.source = std::make_shared<TextSource>(bytes.bytes()),
                            .compression = CompressionKind::kSnappy,
                            .block_size = blocking.block_size};
      IntegerDecoder decoder(storage, {.size = std::ssize(bytes)}, Encoding::kDirectV2, is_signed);
      for (const size_t group : {2, 0, 1, 3}) {
        std::vector<uint64_t> positions;
        stream.add_positions(group, positions);
        decoder.seek(positions);
        Buffer<int64_t> values;
        decoder.read(groups[group].size(), values);
        ASSERT_TRUE(std::ranges::equal(values, groups[group])) << round;
      }
      ASSERT_TRUE(decoder.at_end());
    }
  });
}

TEST(OrcKernels, ShapeOfIntegersEqualsAPlainLoops) {
  for_each_target([] {
    Random random(2);
    for (int round = 0; round < 500; ++round) {
      const std::vector<int64_t> values = shaped_numbers(random, random.below(40) + 2);
      std::vector<int64_t> steps;
      for (size_t i = 1; i < values.size(); ++i) {
        steps.push_back(static_cast<int64_t>(static_cast<uint64_t>(values[i]) - values[i - 1]));
      }
      const IntegerShape shape = shape_of(values);
      ASSERT_EQ(shape.min, std::ranges::min(values));
      ASSERT_EQ(shape.max, std::ranges::max(values));
      uint64_t sum = 0;
      for (const int64_t value : values) sum += value;
      ASSERT_EQ(static_cast<uint64_t>(shape.sum), sum);
      ASSERT_EQ(shape.min_step, std::ranges::min(steps));
      ASSERT_EQ(shape.max_step, std::ranges::max(steps));
      ASSERT_EQ(shape.changes, steps.size() - std::ranges::count(steps, 0));
    }
  });
}

TEST(OrcKernels, ExtremesOfRealsLeaveNanOut) {
  for_each_target([] {
    for (size_t place = 0; place < 19; ++place) {
      std::vector<double> values(19);
      std::ranges::iota(values, 1);
      ASSERT_EQ(shape_of(values).sum, 190);
      values[place] = std::nan("");
      const RealShape shape = shape_of(values);
      ASSERT_EQ(shape.min, place == 0 ? 2 : 1);
      ASSERT_EQ(shape.max, place == 18 ? 18 : 19);
      ASSERT_TRUE(std::isnan(shape.sum));
    }
  });
}

}  // namespace
}  // namespace decant::orc
