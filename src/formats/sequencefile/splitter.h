#pragma once

#include <cstdint>
#include <optional>

#include "formats/hadoop/header.h"
#include "formats/reader.h"

namespace decant::sequencefile {

/// The frames that start from `begin` on, and before `end`.
struct Split {
  int64_t begin;
  int64_t end;
  bool is_guess;                ///< No frame need start at `begin`.
  std::optional<int64_t> rows;  ///< If so, the frames are known to fill the split exactly.
};

/// Cuts a file into parts.
///
/// Uncompressed records are cut at sync markers, so that only the workers read them. A value can
/// hold a marker's bytes, so such a cut is a guess, for the part before it to confirm. Where there
/// is no marker, the splitter follows the lengths from frame to frame. It does that for compressed
/// files too: it costs little beside the codec, and a guess must hold all of its rows in memory.
class Splitter {
 public:
  Splitter(Source& source, const hadoop::Header& header, const PartSize& size, bool may_guess);

  /// Cuts only from the first marker after `begin` to the first after `end`, and guesses nothing.
  /// Returns where that starts.
  int64_t keep_between(int64_t begin, int64_t end);
  /// Nothing at the end. Damage is left for the part to find, after the rows before it.
  std::optional<Split> next();
  /// The splits so far turned out to end here.
  void settle(int64_t offset) {
    offset_ = offset;
    is_exact_ = true;
  }

 private:
  void walk(int64_t limit, int64_t& rows);
  bool jump_to_marker(int64_t begin, int64_t rows);

  Source& source_;
  const hadoop::Header& header_;
  hadoop::Window window_;
  int64_t most_rows_;
  int64_t most_bytes_;
  bool may_guess_;
  int64_t offset_;
  int64_t end_ = window_.file_size();
  bool is_exact_ = true;
};

}  // namespace decant::sequencefile
