#pragma once

// What follows the header: records and sync markers, or else compressed blocks of records.

#include <array>
#include <cstdint>

#include "core/limits.h"
#include "formats/hadoop/header.h"
#include "formats/hadoop/window.h"

namespace decant::sequencefile {

/// Of a record or a block, compressed or not. The longest record may come after some short ones,
/// and a codec adds to bytes that it cannot compress.
constexpr int64_t kLargestFrame = kLongestRecord + (int64_t{16} << 20);
constexpr int64_t kMostBlockRows = int64_t{1} << 24;
/// A record's length, and its key's.
constexpr int64_t kRecordHead = 8;

struct Extent {
  int64_t offset = 0;
  int64_t size = 0;
};

/// A record, a block, or a sync marker, which has no rows.
struct Frame {
  /// Throws, with the offset, unless the frame is all there. Reads only its lengths.
  static Frame at(int64_t offset, hadoop::Window& window, const hadoop::Header& header);

  int64_t rows = 0;
  int64_t end = 0;
  /// Of a block: the keys' lengths, the keys, the values' lengths and the values.
  std::array<Extent, 4> buffers{};
};

/// For going from frame to frame.
hadoop::Window walking_window(Source& source, const hadoop::Header& header);

}  // namespace decant::sequencefile
