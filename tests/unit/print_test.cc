#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cmath>

#include "formats/avro/binary.h"
#include "support.h"
#include "values/byte_scan.h"
#include "values/print_scalars.h"

namespace decant {
namespace {

template <class Print>
std::string printed(Print print) {
  std::array<char, kLongestScalar> text{};
  return {text.data(), print(text.data())};
}

int64_t any_size(Random& random) { return static_cast<int64_t>(random.bits()) >> random.below(64); }

TEST(Print, IntegersAsFmtDoes) {
  Random random(1);
  for (int i = 0; i < 200'000; ++i) {
    const int64_t value = i == 0 ? INT64_MIN : any_size(random);
    const auto bits = static_cast<uint64_t>(value);
    ASSERT_EQ(printed([&](char* out) { return print_integer(out, value); }),
              fmt::format("{}", value));
    ASSERT_EQ(printed([&](char* out) { return print_integer(out, bits); }),
              fmt::format("{}", bits));
  }
}

TEST(Print, ShortDoublesAsTheGeneralWayDoes) {
  Random random(2);
  for (int i = 0; i < 500'000; ++i) {
    double value = std::stod(fmt::format("{}e-{}", any_size(random), random.below(14)));
    if (i % 3 == 0) value = std::nextafter(value, i % 2 == 0 ? 1e300 : -1e300);
    if (i == 1) value = -0.0;
    ASSERT_EQ(printed([&](char* out) { return print_float(out, value); }),
              printed([&](char* out) { return print_any_double(out, value); }));
  }
}

TEST(Print, TimestampsAsChronoDoes) {
  Random random(3);
  for (int i = 0; i < 100'000; ++i) {
    // Half of them share few days, which are then remembered.
    const int64_t nanos = static_cast<int64_t>(random.bits()) / (i % 2 == 0 ? 1 : 1000);
    const int64_t ticks =
        nanos - nanos % std::array{1, 1000, 1'000'000, 1'000'000'000}[random.below(4)];
    std::string expected =
        std::format("{:%FT%T}", std::chrono::sys_time(std::chrono::nanoseconds(ticks)));
    while (expected.ends_with("000") && expected.contains('.'))
      expected.resize(expected.size() - 3);
    if (expected.ends_with('.')) expected.pop_back();
    ASSERT_EQ(printed([&](char* out) {
                return print_timestamp(out, ticks, arrow::TimeUnit::NANO, false);
              }),
              expected);
  }
}

TEST(Print, SpecialBytesAreThoseThatASearchFinds) {
  for_each_target([] {
    Random random(4);
    for (int i = 0; i < 2000; ++i) {
      Bytes text;
      text.append_text(random.text(i % 2 == 0 ? "abcdefghijklmnopqrstuvwxyz\xC3\"" : "a\\\n",
                                   random.below(400)));
      const size_t at = random.below(text.size() + 1);
      const std::string_view part = text.bytes().substr(at, random.below(200));
      std::string expected(part);
      std::ranges::replace_if(
          expected, [](char c) { return std::string_view("\"\\\n").contains(c); }, '!');

      SpecialBytes specials;
      specials.mark(text.bytes(), '"', '\\');
      Bytes out;
      out.end_at(specials.copy(out.room(part.size()), at, part.size(),
                               [](char* to, char) { return std::fill_n(to, 1, '!'); }));
      ASSERT_EQ(out.bytes(), expected);
      ASSERT_EQ(specials.has_any(at, part.size()), expected.contains('!'));
    }
  });
}

TEST(AvroLong, IsAZigzagVarint) {
  Random random(5);
  for (int i = 0; i < 200'000; ++i) {
    const int64_t value = i == 0 ? INT64_MIN : any_size(random);
    Bytes expected;
    append_varint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63), expected);
    Bytes bytes;
    avro::append_long(value, bytes);
    ASSERT_EQ(bytes.bytes(), expected.bytes());
    store(bytes.end(), random.bits());
    const char* at = bytes.data();
    ASSERT_EQ(avro::read_long(at), value);
    ASSERT_EQ(at, bytes.end());
  }
}

}  // namespace
}  // namespace decant
