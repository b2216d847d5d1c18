#include "values/json_text.h"

#include <simdjson.h>

#include "support.h"

namespace decant {
namespace {

std::string random_string(Random& random) {
  static constexpr std::array<std::string_view, 10> kPieces{"a",
                                                            "long enough to cross a block",
                                                            "\\n",
                                                            "\\\"",
                                                            "\\\\",
                                                            "\\u00e9",
                                                            "\\ud83d\\ude00",
                                                            "\\/",
                                                            " ",
                                                            "]},"};
  std::string text = "\"";
  for (size_t count = random.below(6); count > 0; --count)
    text += kPieces[random.below(kPieces.size())];
  return text + '"';
}

std::string random_value(Random& random, int depth) {
  static constexpr std::array<std::string_view, 7> kLiterals{"null", "true", "false", "0",
                                                             "-12",  "1.5",  "2E-3"};
  const size_t kind = random.below(depth > 0 ? 4 : 2);
  if (kind == 0) return std::string(kLiterals[random.below(kLiterals.size())]);
  if (kind == 1) return random_string(random);
  std::string items;
  for (size_t count = random.below(4); count > 0; --count) {
    const std::string space = random.text(" \n\t\r", random.below(2));
    if (kind == 3) items += random_string(random) + space + ":";
    items += space + random_value(random, depth - 1) + space + (count > 1 ? "," : "");
  }
  return kind == 3 ? "{" + items + "}" : "[" + items + "]";
}

TEST(JsonText, AcceptsWhatSimdjsonDoes) {
  for_each_target([] {
    Random random(7);
    simdjson::dom::parser parser;
    JsonText text;
    for (int i = 0; i < 20'000; ++i) {
      const std::string json =
          "[" + random.maybe_damaged(random_value(random, 3), "\"\\{}[],:0.-u \n") + "]";
      text.load(json);
      Marks cell;
      const int32_t end = text.read_raw(0, cell);
      const bool is_valid = end != JsonText::kFailed && text.skip_space(end) == text.size();
      ASSERT_EQ(is_valid, parser.parse(json).error() == simdjson::SUCCESS) << json;
      if (!is_valid) continue;
      std::string minified(json.size(), '\0');
      size_t size = 0;
      ASSERT_EQ(simdjson::minify(json.data(), json.size(), minified.data(), size),
                simdjson::SUCCESS);
      ASSERT_EQ(text.view(cell.before + 1, cell.end), minified.substr(0, size));
    }
  });
}

TEST(JsonText, UnescapesAsSimdjsonDoes) {
  Random random(8);
  simdjson::dom::parser parser;
  JsonText text;
  for (int i = 0; i < 5000; ++i) {
    const std::string json = random_string(random);
    text.load(json);
    Marks cell;
    ASSERT_EQ(text.read_string(0, cell), std::ssize(json));
    ASSERT_EQ(text.view(cell.before + 1, cell.end), parser.parse(json).get_string().value());
  }
}

}  // namespace
}  // namespace decant
