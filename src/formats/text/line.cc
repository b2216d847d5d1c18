#include "formats/text/line.h"

#include "formats/text/text_file.h"

namespace decant {

int64_t after_skipped_lines(Source& source, int64_t count) {
  TextBlock block;
  int64_t offset = start_of_text(source);
  while (count > 0) {
    check_passed_over(source, offset);
    const Range range = read_block(source, offset, size_t{64} << 10, block);
    int32_t skipped = 0;
    for (; count > 0 && skipped < block.size(); --count) {
      const auto line = line_at(block, skipped);
      skipped = line ? line->second : block.size();
      if (!line) break;
    }
    // The line end that a last block gets is not in the file.
    offset += std::min(skipped, block.size() - (range.lacks_line_end ? 1 : 0));
    if (range.is_last_block) break;
  }
  return offset;
}

double bytes_per_line(Source& source, int64_t offset) {
  TextBlock block;
  read_block(source, offset, size_t{64} << 10, block);
  return block.size() / (1.0 + static_cast<double>(lines_before(block, block.size())));
}

}  // namespace decant
