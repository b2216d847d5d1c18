#include <fmt/format.h>

#include <chrono>

#include "support.h"
#include "values/moment.h"
#include "values/plain_moments.h"

namespace decant {
namespace {

TEST(Calendar, AgreesWithChrono) {
  for (int days = -1'000'000; days < 3'000'000; days += 13) {
    const std::chrono::year_month_day expected{std::chrono::sys_days(std::chrono::days(days))};
    const CivilDate date = civil_date(days);
    ASSERT_EQ(date.year, int{expected.year()});
    ASSERT_EQ(date.month, unsigned{expected.month()});
    ASSERT_EQ(date.day, unsigned{expected.day()});
    ASSERT_EQ(days_since_1970(date), days);
  }
}

std::string random_moment(Random& random, MomentForm form) {
  const size_t year =
      random.below(3) == 0 ? 1700 + 100 * random.below(5) : 1690 + random.below(520);
  std::string text =
      fmt::format("{}-{:02}-{:02}", year, random.below(2) == 0 ? 2 : random.below(14),
                  random.below(2) == 0 ? 28 + random.below(5) : random.below(29));
  if (form == MomentForm::kDate) return text;
  text += fmt::format("{}{:02}:{:02}:{:02}", "T "[random.below(2)], random.below(25),
                      random.below(61), random.below(61));
  if (random.below(2) == 0) text += "." + random.text("0123456789", random.below(8));
  if (form == MomentForm::kZoneless) return text;
  if (random.below(2) == 0) return text + "Z";
  return text +
         fmt::format("{}{:02}:{:02}", "+-"[random.below(2)], random.below(25), random.below(61));
}

void check_run(Random& random, MomentForm form, size_t& parsed) {
  std::vector<std::string> texts(1 + random.below(ParsedCells::kMost));
  for (std::string& text : texts)
    text = random.maybe_damaged(random_moment(random, form), "09:-+.TZ /");
  Buffer<int64_t> out;
  const PlainMoments moments =
      parse_plain_moments(CellList(texts).cells(), form, out.reset(texts.size()));
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!has_bit(moments.parsed, i)) continue;
    ++parsed;
    const Moment moment =
        scan_moment(texts[i], {.syntax = Syntax::kJsonString}, DateOrder::kUnknown)
            .value_or(Moment{});
    ASSERT_NE(moment.traits, 0) << texts[i];
    ASSERT_EQ(moment.traits & ~moments.traits, 0) << texts[i];
    ASSERT_EQ(form == MomentForm::kDate ? out[i] * kSecondsPerDay * 1'000'000 : out[i],
              to_ticks(moment, 1'000'000, Fit::kExact))
        << texts[i];
  }
}

TEST(PlainMoments, AgreeWithTheScalarScanner) {
  for_each_target([] {
    Random random(4);
    for (const MomentForm form : {MomentForm::kDate, MomentForm::kZoneless, MomentForm::kZoned}) {
      size_t parsed = 0;
      for (int run = 0; run < 100; ++run) check_run(random, form, parsed);
      EXPECT_GT(parsed, 5000U);
    }
  });
}

}  // namespace
}  // namespace decant
