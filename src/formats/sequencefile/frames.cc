#include "formats/sequencefile/frames.h"

#include <fmt/format.h>

#include "core/check.h"

namespace decant::sequencefile {
namespace {

using hadoop::Header;
using hadoop::Window;

Frame record_at(int64_t offset, Window& window, const Header& header) {
  if (header.skip_sync(window, offset)) return {.end = offset};
  const int32_t length = window.take_int(offset);
  const int32_t key_length = window.take_int(offset);
  if (key_length < 0 || key_length > length) {
    throw Error(fmt::format("the record here is damaged: it claims {} bytes, {} of them its key's",
                            length, key_length));
  }
  window.require(offset, length);
  return {.rows = 1, .end = offset + length};
}

Frame block_at(int64_t offset, Window& window, const Header& header) {
  if (!header.skip_sync(window, offset)) {
    throw Error("the file is damaged: a block must begin here, with the sync marker");
  }
  Frame block{.rows = window.take_vint(offset)};
  if (block.rows < 0 || block.rows > kMostBlockRows) {
    throw Error(fmt::format("the block here is damaged: it claims {} records", block.rows));
  }
  for (Extent& buffer : block.buffers) {
    buffer.size = window.take_vint(offset);
    buffer.offset = offset;
    window.require(offset, buffer.size);
    offset += buffer.size;
  }
  block.end = offset;
  return block;
}

}  // namespace

Frame Frame::at(int64_t offset, Window& window, const Header& header) {
  return at_byte(offset, [&] {
    const Frame frame = (header.compresses_blocks ? block_at : record_at)(offset, window, header);
    if (frame.end - offset > kLargestFrame) throw Error("the record or block here is over 256 MB");
    return frame;
  });
}

Window walking_window(Source& source, const Header& header) {
  return {source, header.compresses_blocks ? int64_t{4} << 10 : int64_t{128} << 10};
}

}  // namespace decant::sequencefile
