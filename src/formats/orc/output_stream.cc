#include "formats/orc/output_stream.h"

#include <arrow/buffer.h>

#include "formats/orc/layout.h"
#include "formats/orc/run_encoder.h"

namespace decant::orc {

void append_blocks(const Blocking& blocking, std::string_view bytes, Bytes& out) {
  if (blocking.compression.codec == Codec::kNone) return out.append_text(bytes);
  constexpr size_t kSmallestWorthTrying = 32;
  // Codecs ask for more room than they use, which thousands of streams should not each keep.
  thread_local Bytes compressed;
  for (size_t first = 0; first < bytes.size(); first += blocking.block_size) {
    const std::string_view block = bytes.substr(first, blocking.block_size);
    compressed.clear();
    if (block.size() >= kSmallestWorthTrying) {
      compress(blocking.compression, Framing::kBare, block, compressed);
    }
    const bool is_original = compressed.empty() || compressed.size() >= block.size();
    const std::string_view body = is_original ? block : compressed.bytes();
    store(out.extend(3), static_cast<uint32_t>(body.size() << 1 | (is_original ? 1 : 0)));
    out.append_text(body);
  }
}

void OutputStream::compress_pending(size_t size) {
  for (size_t first = 0; first < size; first += blocking_.block_size) {
    append_blocks(blocking_, pending_.bytes().substr(first, blocking_.block_size), done_);
    block_starts_.push_back(done_.size());
  }
  std::copy(pending_.begin() + size, pending_.end(), pending_.begin());
  pending_.truncate(pending_.size() - size);
  drained_ += size;
}

void OutputStream::drain() {
  if (pending_.size() < blocking_.block_size) return;
  compress_pending(pending_.size() - pending_.size() % blocking_.block_size);
}

void OutputStream::mark() { marks_.push_back(drained_ + pending_.size()); }

Bytes OutputStream::finish() {
  compress_pending(pending_.size());
  pending_ = {};
  return std::move(done_);
}

void OutputStream::add_positions(size_t group, std::vector<uint64_t>& positions) const {
  const size_t mark = marks_[group];
  if (blocking_.compression.codec == Codec::kNone) return positions.push_back(mark);
  // Between two blocks it is the end of the first: liborc cannot seek back from a block that it has
  // not read, and after the last there is none.
  const size_t block = (std::max<size_t>(mark, 1) - 1) / blocking_.block_size;
  positions.push_back(block_starts_[block]);
  positions.push_back(mark - block * blocking_.block_size);
}

void RunStream::add_positions(size_t group, std::vector<uint64_t>& positions) const {
  OutputStream::add_positions(group, positions);
  positions.push_back(0);
}

void ByteStream::add(std::string_view bytes) {
  append_byte_runs(bytes, pending());
  drain();
}

void BitStream::add(const uint64_t* words, size_t count) {
  for (size_t i = 0; i < count; i += 64) {
    bits_.append(words[i / 64] & low_bits(count - i), std::min<size_t>(count - i, 64));
  }
}

void BitStream::add_ones(size_t count) {
  for (size_t i = 0; i < count; i += 64) {
    bits_.append(low_bits(count - i), std::min<size_t>(count - i, 64));
  }
}

Bytes BitStream::finish() {
  const size_t size = (bits_.size() + 7) / 8;
  const auto words = bits_.finish();
  for (uint64_t& word : words->mutable_span_as<uint64_t>()) word = with_mirrored_bytes(word);
  const std::string_view bytes(words->data_as<char>(), size);
  size_t done = 0;
  for (const size_t bit : bit_marks_) {
    ByteStream::add(bytes.substr(done, bit / 8 - done));
    ByteStream::mark();
    done = bit / 8;
  }
  ByteStream::add(bytes.substr(done));
  return ByteStream::finish();
}

void BitStream::add_positions(size_t group, std::vector<uint64_t>& positions) const {
  ByteStream::add_positions(group, positions);
  positions.push_back(bit_marks_[group] % 8);
}

void IntegerStream::add(std::span<const int64_t> values) {
  while (!values.empty()) {
    const size_t count = std::min(values.size(), kLongestRun - waiting_.size());
    if (count == kLongestRun) {
      append_integer_runs(values.first(count), is_signed_, pending());
    } else {
      waiting_.append(values.first(count));
      if (waiting_.size() == kLongestRun) end_run();
    }
    values = values.subspan(count);
  }
  drain();
}

void IntegerStream::end_run() {
  if (!waiting_.empty()) append_integer_runs(waiting_, is_signed_, pending());
  waiting_.clear();
}

void IntegerStream::mark() {
  end_run();
  RunStream::mark();
}

Bytes IntegerStream::finish() {
  end_run();
  return RunStream::finish();
}

}  // namespace decant::orc
