#include "formats/text/long_record.h"

#include <optional>
#include <utility>

#include "core/limits.h"
#include "core/strings.h"

namespace decant {
namespace {

constexpr size_t kPiece = size_t{256} << 10;

/// Over the limit if it does not end within that; nothing if the file ends inside it.
std::optional<size_t> measure(Source& source, int64_t offset, RecordEnd& end) {
  size_t length = 0;
  while (length <= kLongestRecord) {
    const std::string piece = source.read_text(offset + static_cast<int64_t>(length), kPiece);
    const size_t at = end.find(piece);
    length += at;
    if (at < piece.size()) break;
    if (piece.size() == kPiece) continue;
    return end.may_end_with_file || end.find("\n") == 0 ? std::optional(length) : std::nullopt;
  }
  return length;
}

}  // namespace

RecordEnd line_end(int count) {
  return record_end_by([count, has_text = false](char c) mutable {
    return std::exchange(has_text, !is_newline(c)) && !has_text && --count == 0;
  });
}

size_t longer_block(Source& source, int64_t offset, size_t size, RecordEnd end, Problem place) {
  if (size < kLargestBlindBlock) return std::min(4 * size, kLargestBlindBlock);
  const std::optional<size_t> length = measure(source, offset, end);
  if (length && *length <= kLongestRecord) {
    if (*length + kPiece > size) return *length + kPiece;
    if (size < kLongestRecord) return std::min(2 * size, kLongestRecord);
  }
  place.reason =
      length ? "a record is longer than 256 MB" : "the file is cut: it ends inside a record";
  throw Error(std::move(place));
}

void check_passed_over(const Source& source, int64_t bytes) {
  if (source.size() || std::cmp_less_equal(bytes, kLongestRecord)) return;
  throw Error("over 256 MB of a stream lie outside its records",
              "a plain file, neither compressed nor piped, may have more");
}

}  // namespace decant
