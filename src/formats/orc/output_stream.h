#pragma once

// The streams of a stripe as they are written: encoded, compressed a block at a time, and marked
// where each row group starts.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "io/codec.h"

namespace decant::orc {

struct Blocking {
  Compression compression;
  size_t block_size;
};

/// Appends `bytes` as a whole stream.
void append_blocks(const Blocking& blocking, std::string_view bytes, Bytes& out);

class OutputStream {
 public:
  explicit OutputStream(const Blocking& blocking) : blocking_(blocking) {}
  virtual ~OutputStream() = default;

  /// Where bytes are added; `drain` then compresses the blocks that are full.
  Bytes& pending() { return pending_; }
  void drain();
  [[nodiscard]] virtual size_t size() const { return done_.size() + pending_.size(); }

  /// A row group starts here.
  virtual void mark();
  virtual Bytes finish();
  /// After `finish`: what the row index says of this stream.
  virtual void add_positions(size_t group, std::vector<uint64_t>& positions) const;

 private:
  void compress_pending(size_t size);

  const Blocking& blocking_;
  Bytes pending_;
  Bytes done_;
  size_t drained_ = 0;
  std::vector<size_t> block_starts_{0};
  std::vector<size_t> marks_;  // Before compression.
};

/// No run reaches across a mark, so a reader has no values to skip there.
class RunStream : public OutputStream {
 public:
  using OutputStream::OutputStream;
  void add_positions(size_t group, std::vector<uint64_t>& positions) const override;
};

class ByteStream : public RunStream {
 public:
  using RunStream::RunStream;
  void add(std::string_view bytes);
};

class BitStream final : public ByteStream {
 public:
  using ByteStream::ByteStream;

  /// Lowest bit first.
  void add(const uint64_t* words, size_t count);
  void add_ones(size_t count);
  [[nodiscard]] size_t size() const override { return bits_.size() / 8; }

  void mark() override { bit_marks_.push_back(bits_.size()); }
  Bytes finish() override;
  void add_positions(size_t group, std::vector<uint64_t>& positions) const override;

 private:
  BitmapBuilder bits_;
  std::vector<size_t> bit_marks_;
};

class IntegerStream final : public RunStream {
 public:
  IntegerStream(const Blocking& blocking, bool is_signed)
      : RunStream(blocking), is_signed_(is_signed) {}

  void add(std::span<const int64_t> values);
  void mark() override;
  Bytes finish() override;

 private:
  void end_run();

  bool is_signed_;
  Buffer<int64_t> waiting_;  // Fewer than a run.
};

}  // namespace decant::orc
