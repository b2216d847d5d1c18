#include "formats/text/text_file.h"

#include <simdutf.h>

#include <algorithm>

#include "core/strings.h"
#include "values/byte_scan.h"

namespace decant {
namespace {

constexpr const char* kEncodingHint = "name its encoding, such as --encoding windows-1252";
/// Ctrl-Z, which `copy` and old editors put after the text.
constexpr char kDosEndMark = '\x1A';

}  // namespace

Range read_block(Source& source, int64_t offset, size_t size, TextBlock& block) {
  char* const text = block.prepare(size + 1);
  size_t count = source.read_at(offset, {text, size + 1});
  Range range{.is_last_block = count <= size};
  if (range.is_last_block) {
    if (count > 0 && text[count - 1] == kDosEndMark) --count;
    range.lacks_line_end = count > 0 && !is_newline(text[count - 1]);
    if (range.lacks_line_end) text[count++] = '\n';
  } else if (text[size - 1] != '\r' || text[size] != '\n') {
    --count;  // The extra byte only keeps a CRLF from being split.
  }
  block.seal(count);
  range.stop = block.size();
  return range;
}

int64_t lines_before(const TextBlock& block, int32_t position) {
  return tally_text(block.view(0, std::min(position, block.size()))).line_ends;
}

void require_utf8(const TextBlock& block, int32_t begin, int32_t end) {
  const std::string_view text = block.view(begin, end);
  const simdutf::result result = simdutf::validate_utf8_with_errors(text.data(), text.size());
  if (result.error == simdutf::SUCCESS) return;
  const std::string_view around =
      text.substr(result.count - std::min<size_t>(result.count, 20), 40);
  const size_t bad = std::min<size_t>(result.count, 20);
  const size_t first = around.find_last_of("\r\n", bad) + 1;
  throw Error(Problem{
      .reason = "the text is not UTF-8",
      .hint = kEncodingHint,
      .line = 1 + lines_before(block, begin + static_cast<int32_t>(result.count)),
      .text = std::string(around.substr(first, around.find_first_of("\r\n", bad) - first))});
}

int64_t start_of_text(Source& source) {
  const std::string head = source.read_text(0, 8);
  // UTF-16 and UTF-32 of ASCII text are valid UTF-8, with a zero in every other byte at least.
  if (head.size() >= 4 &&
      2 * static_cast<size_t>(std::ranges::count(head, '\0')) + 1 >= head.size()) {
    throw Error(Problem{.reason = "the text is not UTF-8: it has many zero bytes",
                        .hint = "name its encoding, such as --encoding utf-16le or utf-32",
                        .line = 1});
  }
  return head.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

}  // namespace decant
