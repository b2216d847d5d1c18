#include "formats/rcfile/cells.h"

#include <algorithm>
#include <string>
#include <utility>

#include "decant/error.h"
#include "formats/hadoop/writable.h"

namespace decant::rcfile {
namespace {

constexpr std::string_view kLongZero{"\x8F\x00", 2};

}  // namespace

void refuse_damaged(std::string_view cause) {
  throw Error("the RCFile row group here is damaged: " + std::string(cause));
}

CellReader::CellReader(std::string_view sizes, int64_t rows, int64_t bytes)
    : at_(sizes.data()), end_(at_ + sizes.size()), rows_left_(rows), bytes_(bytes) {
  if (const char* first = at_; !sizes.empty() && hadoop::read_vint(first) < 0)
    refuse_damaged("a column's first cell has no size");
}

void CellReader::read_entry(size_t row) {
  const char* const start = at_;
  const int64_t entry = hadoop::read_vint(at_);
  if (at_ > end_) refuse_damaged("a column has fewer cells than there are rows");
  if (!std::in_range<int32_t>(entry)) refuse_damaged("a cell's size has more than 32 bits");
  if (std::string_view(start, at_) == kLongZero) empty_binaries_.push(static_cast<uint32_t>(row));
  if (entry >= 0) size_ = static_cast<uint32_t>(entry);
  repeats_ = entry >= 0 ? 1 : ~entry;
}

void CellReader::read_sizes(size_t count) {
  constexpr int kShortRun = 8;
  uint32_t* out = sizes_.reset(count);
  uint32_t* const end = out + count;
  while (true) {
    const size_t run = std::min<size_t>(repeats_, end - out);
    out = std::fill_n(out, run, size_);
    repeats_ -= run;
    if (out == end) return;

    // Sizes and short runs alternate at random, so the two take one path without a branch.
    const char* at = at_;
    uint32_t size = size_;
    for (const char* const last = end_; end - out > kShortRun && at < last; ++at) {
      const int entry = std::bit_cast<int8_t>(*at);
      if (entry < ~kShortRun) break;
      const int is_run = entry >> 31;
      size = (size & is_run) | (entry & ~is_run);
      std::fill_n(out, kShortRun, size);
      out += (~entry & is_run) | (1 & ~is_run);
    }
    at_ = at;
    size_ = size;
    read_entry(out - sizes_.data());
  }
}

std::span<const Cell> CellReader::take(size_t count) {
  empty_binaries_.clear();
  read_sizes(count);
  Cell* cell = cells_.reset(count);
  uint64_t at = used_bytes_;
  // A sum that does not fit its bits is refused below.
  for (const uint32_t size : sizes_)
    store(cell++, std::exchange(at, at + size) | uint64_t{size} << 32);
  for (const uint32_t row : empty_binaries_) cells_[row].is_empty_binary = 1;
  used_bytes_ = at;
  rows_left_ -= static_cast<int64_t>(count);
  if (at > bytes_ || (rows_left_ == 0 && at < bytes_))
    refuse_damaged("the sizes of a column's cells do not add up to its own");
  if (rows_left_ == 0 && (repeats_ > 0 || at_ < end_))
    refuse_damaged("a column has more cells than there are rows");
  return cells_;
}

void CellReader::skip(int64_t count) {
  constexpr int64_t kStep = 4096;
  while (count > 0) {
    // The last cell is taken, for the checks.
    const int64_t run = std::min(static_cast<int64_t>(repeats_), count - 1);
    repeats_ -= run;
    rows_left_ -= run;
    used_bytes_ += run * size_;
    count -= run;
    count -= std::ssize(take(std::min(count, kStep)));
  }
}

void SizeWriter::end_run() {
  if (repeats_ > 0) hadoop::append_vint(~std::exchange(repeats_, 0), out_);
}

void SizeWriter::change_to(uint32_t size) {
  end_run();
  hadoop::append_vint(last_ = size, out_);
}

void SizeWriter::add_empty_binary() {
  end_run();
  out_.append_text(kLongZero);
  last_ = kNoSize;
}

std::string_view SizeWriter::finish() {
  end_run();
  return out_.bytes();
}

void SizeWriter::clear() {
  out_.clear();
  last_ = kNoSize;
}

}  // namespace decant::rcfile
