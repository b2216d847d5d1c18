#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>

#include "core/check.h"
#include "io/source.h"

namespace decant {
namespace {

class ArrowFile final : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowFile(std::shared_ptr<Source> source)
      : source_(std::move(source)), size_(source_->size().value_or(0)) {}

  arrow::Status Close() override { return {}; }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Result<int64_t> GetSize() override { return size_; }

  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return {};
  }

  using arrow::io::RandomAccessFile::ReadAt;

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t count, bool allow_short_read,
                                void* out) override {
    ARROW_ASSIGN_OR_RAISE(count, available(position, count, allow_short_read));
    try {
      source_->read_at(position, {static_cast<char*>(out), static_cast<size_t>(count)});
    } catch (const Error& error) {
      return arrow::Status::IOError(error.problem().reason);
    }
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t count,
                                                       bool allow_short_read) override {
    ARROW_ASSIGN_OR_RAISE(count, available(position, count, allow_short_read));
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(count));
    ARROW_RETURN_NOT_OK(ReadAt(position, count, false, buffer->mutable_data()));
    return buffer;
  }

  arrow::Result<int64_t> Read(int64_t count, void* out) override {
    ARROW_ASSIGN_OR_RAISE(count, ReadAt(position_, count, true, out));
    position_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t count) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, ReadAt(position_, count, true));
    position_ += buffer->size();
    return buffer;
  }

 private:
  /// Checked before allocating, so that a false length in a file costs no memory.
  [[nodiscard]] arrow::Result<int64_t> available(int64_t position, int64_t count,
                                                 bool allow_short_read) const {
    if (position < 0 || count < 0 || position > size_ ||
        (!allow_short_read && count > size_ - position)) {
      return arrow::Status::IOError("the file is cut or damaged: it has no ", count,
                                    " bytes at byte ", position);
    }
    return std::min(count, size_ - position);
  }

  std::shared_ptr<Source> source_;
  int64_t size_;
  int64_t position_ = 0;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> as_arrow_file(std::shared_ptr<Source> source) {
  return std::make_shared<ArrowFile>(std::move(source));
}

}  // namespace decant
