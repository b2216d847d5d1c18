#include "formats/sequencefile/record_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/check.h"
#include "formats/hadoop/writable.h"

namespace decant::sequencefile {
namespace {

// A run stays in the second-level cache.
constexpr size_t kRunRecords = 4096;
constexpr int64_t kRunBytes = int64_t{512} << 10;

[[noreturn]] void refuse_block(std::string_view cause) {
  throw Error(fmt::format("the block here is damaged: {}", cause));
}

}  // namespace

void RecordReader::Half::begin_storage() { storage.reset(kSlack); }

RecordReader::RecordReader(Source& source, const hadoop::Header& header, Wanted wanted,
                           int64_t begin, int64_t end)
    : header_(header),
      window_(source, header.compresses_blocks ? int64_t{16} << 10
                                               : std::clamp<int64_t>(end - begin, 0, kRunBytes)),
      wanted_(wanted),
      offset_(begin),
      end_(end) {}

bool RecordReader::next() {
  keys_.marks.clear();
  values_.marks.clear();
  offsets_.clear();
  while (offsets_.empty() && offset_ < end_) {
    header_.compresses_blocks ? read_blocks() : find_records();
  }
  if (offsets_.empty()) return false;
  if (header_.codec && !header_.compresses_blocks && wanted_.values) decompress_values();
  return true;
}

/// Takes what the window holds whole. Whatever stops it is the next call's first frame, which alone
/// gets every check.
void RecordReader::find_records() {
  const int64_t start = offset_;
  const std::string_view bytes =
      window_.from(start, Frame::at(start, window_, header_).end - start);
  const char* const text = keys_.text = values_.text = bytes.data();
  const int64_t size = std::ssize(bytes);
  const int64_t limit = std::min(end_ - start, size - kRecordHead + 1);
  Marks* const keys = keys_.marks.room(kRunRecords);
  Marks* const values = values_.marks.room(kRunRecords);
  int64_t* const offsets = offsets_.room(kRunRecords);
  size_t count = 0;
  int64_t at = 0;
  while (at < limit && count < kRunRecords) {
    const auto length = hadoop::load_big<uint32_t>(text + at);
    const auto key_length = hadoop::load_big<uint32_t>(text + at + 4);
    const int64_t end = at + kRecordHead + length;
    if (end > size || key_length > length) [[unlikely]] {
      if (static_cast<int32_t>(length) != hadoop::kSyncEscape) break;
      if (bytes.substr(at + 4, hadoop::kMarkerSize) != header_.marker) break;
      at += hadoop::kSyncSize;
      continue;
    }
    const char* const value = text + at + kRecordHead + key_length;
    keys[count] = marks_in(text, text + at + kRecordHead, value);
    values[count] = marks_in(text, value, text + end);
    offsets[count++] = start + at;
    at = end;
  }
  keys_.marks.advance(count);
  values_.marks.advance(count);
  offsets_.advance(count);
  offset_ += at;
}

void RecordReader::decompress_values() {
  const Cells packed = values();
  values_.begin_storage();
  size_t count = 0;
  try {
    for (; count < packed.count && values_.stored() < kRunBytes; ++count) {
      const auto before = static_cast<int32_t>(values_.stored()) - 1;
      at_byte(offsets_[count], [&] { decompress(packed[count], kLargestFrame, values_.storage); });
      values_.marks[count] = {.before = before, .end = static_cast<int32_t>(values_.stored())};
    }
  } catch (const Error&) {
    if (count == 0) throw;
  }
  values_.text = values_.storage.data() + kSlack;
  if (count == packed.count) return;
  offset_ = offsets_[count];
  keys_.marks.truncate(count);
  values_.marks.truncate(count);
  offsets_.truncate(count);
}

/// Small blocks, of a writer that flushed often, make one run.
void RecordReader::read_blocks() {
  keys_.begin_storage();
  values_.begin_storage();
  try {
    while (offset_ < end_ && size() < kRunRecords / 2 &&
           keys_.stored() + values_.stored() < kRunBytes / 4) {
      at_byte(offset_, [&] { add_block(); });
    }
  } catch (const Error&) {
    if (offsets_.empty()) throw;
  }
  for (Half* half : {&keys_, &values_}) {
    half->text = half->storage.data() + kSlack;
    half->marks.truncate(std::min(half->marks.size(), size()));
  }
}

void RecordReader::add_block() {
  const Frame block = Frame::at(offset_, window_, header_);
  const auto add_half = [&](Extent lengths, Extent packed, Half& half) {
    const int64_t size = add_lengths(block.rows, lengths, half);
    const size_t before = half.stored();
    decompress(window_.at(packed.offset, packed.size), size, half.storage);
    if (std::cmp_not_equal(half.stored() - before, size)) {
      refuse_block(fmt::format("its lengths add up to {} bytes, and it holds {}", size,
                               half.stored() - before));
    }
  };
  const auto& [key_lengths, keys, value_lengths, values] = block.buffers;
  if (wanted_.keys) add_half(key_lengths, keys, keys_);
  if (wanted_.values) add_half(value_lengths, values, values_);
  // Even a count does not take the block's word for it.
  if (!wanted_.keys && !wanted_.values) add_lengths(block.rows, key_lengths, keys_);
  offsets_.fill(block.rows, std::exchange(offset_, block.end));
}

/// Returns their sum.
int64_t RecordReader::add_lengths(int64_t rows, Extent lengths, Half& half) {
  lengths_.reset(0);
  decompress(window_.at(lengths.offset, lengths.size), rows * hadoop::kLongestVint, lengths_);
  const auto refuse_count = [&] {
    refuse_block(fmt::format("it claims {} records, and has lengths for another number", rows));
  };
  if (std::ssize(lengths_) < rows) refuse_count();
  const auto first = static_cast<int64_t>(half.stored());
  const int64_t room = kLargestFrame - static_cast<int64_t>(keys_.stored() + values_.stored());
  int64_t end = first;
  const char* at = lengths_.data();
  for (Marks& marks : std::span(half.marks.extend(rows), rows)) {
    if (at >= lengths_.end()) refuse_count();
    const int64_t length = hadoop::read_vint(at);
    if (length < 0 || length > room - (end - first)) {
      refuse_block(fmt::format("it claims a length of {}, or is over 256 MB", length));
    }
    marks = {.before = static_cast<int32_t>(end) - 1, .end = static_cast<int32_t>(end + length)};
    end += length;
  }
  if (at != lengths_.end()) refuse_count();
  return end - first;
}

void RecordReader::decompress(std::string_view input, size_t most, Bytes& out) const {
  if (header_.codec) header_.codec->decompress(input, most, out);
}

}  // namespace decant::sequencefile
