#include "formats/sequencefile/splitter.h"

#include <algorithm>

#include "formats/portion.h"
#include "formats/sequencefile/frames.h"

namespace decant::sequencefile {
namespace {

constexpr int64_t kLargestPart = int64_t{32} << 20;
constexpr int64_t kSampleBytes = int64_t{96} << 10;
constexpr int64_t kFarthestMarker = int64_t{256} << 10;

int64_t part_bytes(const hadoop::Header& header, int64_t file_size, const PartSize& size) {
  // A short file is cut finer, to keep the threads busy.
  const int64_t share = std::max(file_size / (2 * int64_t{size.threads}), int64_t{4} << 20);
  return std::clamp<int64_t>(header.codec ? size.bytes / 2 : size.bytes, 1,
                             std::min(share, kLargestPart));
}

}  // namespace

Splitter::Splitter(Source& source, const hadoop::Header& header, const PartSize& size,
                   bool may_guess)
    : source_(source),
      header_(header),
      window_(walking_window(source, header)),
      most_rows_(std::clamp<int64_t>(size.rows, 1, INT32_MAX)),
      most_bytes_(part_bytes(header, window_.file_size(), size)),
      may_guess_(may_guess && !header.codec),
      offset_(header.size) {}

int64_t Splitter::keep_between(int64_t begin, int64_t end) {
  const auto marker_from = [&](int64_t from) {
    return from <= offset_ ? offset_ : header_.find_sync(source_, from, end_).value_or(end_);
  };
  std::tie(offset_, end_) = std::pair(marker_from(begin), marker_from(end));
  may_guess_ = false;
  return offset_;
}

std::optional<Split> Splitter::next() {
  const int64_t begin = offset_;
  if (begin > end_ && end_ < window_.file_size()) refuse_false_marker();
  if (begin >= end_) return std::nullopt;
  const int64_t limit = std::min(begin + most_bytes_, end_);
  const bool is_guess = !is_exact_;
  int64_t rows = 0;
  try {
    walk(std::min(begin + kSampleBytes, limit), rows);
    if (may_guess_ && offset_ < limit && rows < most_rows_ && jump_to_marker(begin, rows)) {
      is_exact_ = false;
    } else {
      walk(limit, rows);
    }
  } catch (const Error&) {
    offset_ = limit;
    is_exact_ = false;
  }
  return Split{.begin = begin,
               .end = offset_,
               .is_guess = is_guess,
               .rows = is_exact_ ? std::optional(rows) : std::nullopt};
}

void Splitter::walk(int64_t limit, int64_t& rows) {
  while (offset_ < limit && rows < most_rows_) {
    const Frame frame = Frame::at(offset_, window_, header_);
    rows += frame.rows;
    offset_ = frame.end;
  }
}

/// The `rows` that were walked since `begin` say how far a part's worth reaches.
bool Splitter::jump_to_marker(int64_t begin, int64_t rows) {
  const int64_t reach = (offset_ - begin) * most_rows_ / std::max<int64_t>(rows, 1);
  const int64_t from = begin + std::min(reach, most_bytes_);
  const int64_t file_size = window_.file_size();
  const std::optional<int64_t> marker = header_.find_sync(source_, from, from + kFarthestMarker);
  if (!marker && from + kFarthestMarker < file_size) return false;
  offset_ = marker.value_or(file_size);
  return true;
}

}  // namespace decant::sequencefile
