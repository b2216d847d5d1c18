#include "formats/sequencefile/record_writer.h"

#include <utility>

#include "decant/error.h"
#include "formats/hadoop/writable.h"
#include "formats/sequencefile/frames.h"
#include "values/printer.h"

namespace decant::sequencefile {
namespace {

// Compressed from the second-level cache, and small enough for readers to split a file finely.
constexpr size_t kBlockBytes = size_t{256} << 10;
constexpr size_t kSyncInterval = size_t{100} << 10;  // As Hadoop's.
/// With room for a key and the lengths beside a value of the greatest size.
constexpr size_t kLargestRecord = kLongestRecord + (size_t{64} << 10);

void append_with_slack(std::string_view bytes, Bytes& out) {
  put_piece(out.extend(bytes.size()), bytes);
}

}  // namespace

void RecordWriter::Half::add(std::string_view bytes) {
  hadoop::append_vint(std::ssize(bytes), lengths);
  append_with_slack(bytes, all);
}

void RecordWriter::add(std::string_view key, std::string_view value) {
  if (key.size() + value.size() > kLargestRecord) {
    throw Error("a row is over 256 MB, which is too large for a SequenceFile");
  }
  if (!header_.compresses_blocks) return add_record(key, header_.codec ? compressed(value) : value);
  keys_.add(key);
  values_.add(value);
  // The count ends a block of records that take no bytes.
  if (keys_.all.size() + values_.all.size() + ++block_rows_ >= kBlockBytes) end_block();
}

void RecordWriter::add_record(std::string_view key, std::string_view value) {
  if (out_.size() >= next_sync_) {
    header_.append_sync(out_);
    next_sync_ = out_.size() + kSyncInterval;
  }
  char* const at = out_.extend(kRecordHead + key.size() + value.size());
  store(at, std::byteswap(static_cast<int32_t>(key.size() + value.size())));
  store(at + 4, std::byteswap(static_cast<int32_t>(key.size())));
  put_piece(put_piece(at + kRecordHead, key), value);
}

void RecordWriter::end_block() {
  header_.append_sync(out_);
  hadoop::append_vint(std::exchange(block_rows_, 0), out_);
  for (Bytes* buffer : {&keys_.lengths, &keys_.all, &values_.lengths, &values_.all}) {
    hadoop::append_string(compressed(buffer->bytes()), out_);
    buffer->clear();
  }
}

std::string_view RecordWriter::compressed(std::string_view bytes) {
  compressed_.reset(0);
  if (header_.codec) header_.codec->compress(bytes, compressed_);
  return compressed_.bytes();
}

Bytes RecordWriter::finish() {
  if (block_rows_ > 0) end_block();
  next_sync_ = 0;
  return std::exchange(out_, {});
}

}  // namespace decant::sequencefile
