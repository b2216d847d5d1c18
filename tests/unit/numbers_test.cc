#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstdlib>

#include "support.h"
#include "values/number.h"
#include "values/short_numbers.h"

namespace decant {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::string random_number(Random& random, size_t most_digits) {
  std::string text = random.text(kDigits, random.below(most_digits + 1));
  if (random.below(2) == 0) text.insert(random.below(text.size() + 1), ".");
  if (random.below(3) == 0) text.insert(0, "-");
  return random.maybe_damaged(text, "0.-+e ,/:x\xB0");
}

/// Runs of short, middling and long numbers, since the longest picks the kernel.
template <class Check>
void for_random_runs(Check check) {
  for_each_target([&] {
    Random random(1);
    for (size_t run = 0; run < 300; ++run) {
      std::vector<std::string> texts(1 + random.below(ParsedCells::kMost));
      for (std::string& text : texts) text = random_number(random, std::array{6, 13, 26}[run % 3]);
      check(texts, CellList(texts).cells());
    }
  });
}

bool is_plain(const std::optional<Number>& number) {
  return number && (number->form & ~Number::kPoint) == 0 && !number->is_negative_zero();
}

TEST(ShortNumbers, IntegersAgreeWithTheScalarScanner) {
  for_random_runs([](const std::vector<std::string>& texts, const Cells& cells) {
    Buffer<int64_t> out;
    const ShortNumbers numbers = parse_short_integers(cells, INT64_MAX, out.reset(texts.size()));
    for (size_t i = 0; i < texts.size(); ++i) {
      const std::optional<Number> number = scan_number(texts[i]);
      const bool is_integer = is_plain(number) && number->is_integer();
      ASSERT_EQ(has_bit(numbers.other, i), !has_bit(numbers.parsed, i) && !texts[i].empty());
      if (has_bit(numbers.parsed, i)) {
        ASSERT_TRUE(is_integer) << texts[i];
        ASSERT_EQ(std::to_string(out[i]), texts[i]);
      } else {
        ASSERT_FALSE(is_integer && texts[i].size() <= 18) << texts[i];
      }
    }
  });
}

TEST(ShortNumbers, DoublesAgreeWithStrtodAndGiveTheirNumberBack) {
  for_random_runs([](const std::vector<std::string>& texts, const Cells& cells) {
    Buffer<double> out;
    const ShortNumbers numbers = parse_short_doubles(cells, '.', out.reset(texts.size()));
    int scale = 0;
    for (size_t i = 0; i < texts.size(); ++i) {
      const std::optional<Number> number = scan_number(texts[i]);
      if (!has_bit(numbers.parsed, i)) continue;
      ASSERT_TRUE(number && is_plain(number)) << texts[i];
      ASSERT_EQ(out[i], std::strtod(texts[i].c_str(), nullptr)) << texts[i];
      ASSERT_EQ(fmt::format("{:.{}f}", out[i], number->scale()), texts[i]);
      scale = std::max(scale, number->scale());
    }
    ASSERT_EQ(numbers.scale, scale);
  });
}

TEST(ShortNumbers, TakesNearlyAllShortestDoubles) {
  Random random(2);
  std::vector<std::string> texts;
  std::vector<double> values;
  while (texts.size() < ParsedCells::kMost) {
    values.push_back(std::ldexp(static_cast<double>(random.bits() >> 11), -45));
    texts.push_back(fmt::format("{}", values.back()));
  }
  Buffer<double> out;
  const ShortNumbers numbers =
      parse_short_doubles(CellList(texts).cells(), '.', out.reset(texts.size()));
  size_t parsed = 0;
  for (size_t i = 0; i < texts.size(); ++i)
    parsed += has_bit(numbers.parsed, i) && out[i] == values[i] ? 1 : 0;
  EXPECT_GT(parsed, 500U);
}

std::optional<double> exact_double(const std::string& text) {
  return scan_number(text).and_then(
      [](const Number& number) { return to_float<double>(number, Fit::kExact); });
}

TEST(Number, EveryDoubleFitsAsPrinted) {
  Random random(3);
  for (int i = 0; i < 20'000; ++i) {
    const auto value = std::bit_cast<double>(random.bits());
    if (!std::isfinite(value)) continue;
    ASSERT_EQ(exact_double(fmt::format("{}", value)), value);
    ASSERT_EQ(exact_double(fmt::format("{:.16e}", value)), value);
    ASSERT_EQ(exact_double(fmt::format("{:.25e}", value)), value);
  }
}

TEST(Number, DigitsThatADoubleWouldLoseDoNotFit) {
  for (const char* text : {"9007199254740993", "0.30000000000000005", "1.00000000000000000001",
                           "1e-400", "1e400", "2e-324"}) {
    EXPECT_EQ(exact_double(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace decant
