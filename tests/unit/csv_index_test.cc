#include <algorithm>

#include "core/strings.h"
#include "formats/csv/index.h"
#include "support.h"
#include "values/byte_scan.h"

namespace decant {
namespace {

/// Each whole record's end and its number of fields.
using Outline = std::vector<std::pair<size_t, size_t>>;

Outline split_outline(std::string_view text, const Dialect& dialect) {
  Outline outline;
  for (auto record = split_record(text, 0, dialect); record;
       record = split_record(text, record->end, dialect)) {
    outline.emplace_back(record->end, record->fields.size());
  }
  return outline;
}

Outline index_outline(const TextBlock& block, const Dialect& dialect) {
  CsvIndex index;
  index_csv(block.text(), 0, block.size(), dialect, index);
  Outline outline;
  for (size_t i = 1, fields = 1; i < index.marks.size(); ++i, ++fields) {
    const int32_t mark = index.marks[i];
    if (!is_newline(block.text()[mark])) continue;
    if (block.view(mark, mark + 2) == "\r\n") ++i;
    outline.emplace_back(index.marks[i] + 1, std::exchange(fields, 0));
  }
  return outline;
}

TEST(CsvIndex, FindsTheRecordsThatThePlainSplitterDoes) {
  for_each_target([] {
    Random random(5);
    for (int i = 0; i < 5000; ++i) {
      const std::string text =
          random.text(i % 2 == 0 ? "a \",\n\r" : "aaaaaaaaaaaaaaaaaaaaaaaa          \"\",,,,\n",
                      random.below(400));
      const Dialect dialect{.quotes = i % 10 != 0, .spaced = i % 10 > 5};
      TextBlock block;
      block.assign(text);
      ASSERT_EQ(index_outline(block, dialect), split_outline(text, dialect)) << text;
    }
  });
}

TEST(ByteScan, AgreesWithPlainLoops) {
  for_each_target([] {
    Random random(6);
    for (int i = 0; i < 3000; ++i) {
      const std::string text = random.text(
          i % 2 == 0 ? "ab\r\n" : std::string(150, 'a') + "\"\\\t\xC3", random.below(300));
      TextBlock block;
      block.assign(text);
      int64_t line_ends = 0;
      for (size_t j = 0; j < text.size(); ++j) {
        line_ends += text[j] == '\n' || (text[j] == '\r' && text[j + 1] != '\n') ? 1 : 0;
      }
      const TextTally tally = tally_text(block.view(0, block.size()));
      ASSERT_EQ(tally.line_ends, line_ends);
      ASSERT_EQ(tally.is_ascii, !text.contains('\xC3'));
      ASSERT_EQ(find_special(text, '"', '\\'),
                std::min(text.find_first_of("\"\\\t\r\n"), text.size()));
    }
  });
}

}  // namespace
}  // namespace decant
