#include "io/source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

#include "core/check.h"
#include "core/input_note.h"
#include "io/descriptor.h"
#include "io/on_disk.h"
#include "io/store.h"
#include "io/unchanged.h"

namespace decant {
namespace {

constexpr size_t kReadSize = size_t{256} << 10;

/// Keeps open the files that were opened last, so that a table of thousands needs few descriptors.
class OpenFiles {
 public:
  std::shared_ptr<Descriptor> add(Descriptor file) {
    auto shared = std::make_shared<Descriptor>(std::move(file));
    const std::scoped_lock lock(mutex_);
    if (files_.size() == kMost) files_.erase(files_.begin());
    return files_.emplace_back(std::move(shared));
  }
  void remove(const std::shared_ptr<Descriptor>& file) {
    const std::scoped_lock lock(mutex_);
    std::erase(files_, file);
  }

 private:
  static constexpr size_t kMost = 128;

  std::mutex mutex_;
  std::vector<std::shared_ptr<Descriptor>> files_;
};

OpenFiles& open_files() {
  static OpenFiles files;
  return files;
}

Descriptor open_to_read(const std::string& path, FileStatus& status) {
  const bool is_stdin = path == "-";
  Descriptor file(is_stdin ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC),
                  is_stdin ? "standard input" : path);
  if (file.number() < 0) fail_system("cannot open", file.name());
  note_input(file.name());
  status = status_of(file);
  return file;
}

/// Reads with pread rather than mapping the file: resident memory stays small, and a file that is
/// cut meanwhile gives an error rather than a signal.
class FileSource final : public Source {
 public:
  /// For a file that cannot be opened again.
  FileSource(Descriptor file, const FileStatus& status, int64_t start)
      : opened_(status),
        held_(std::make_shared<Descriptor>(std::move(file))),
        file_(held_),
        start_(start),
        size_(status.st_size - start) {}
  FileSource(Descriptor file, const FileStatus& status)
      : path_(file.name()),
        opened_(status),
        file_(open_files().add(std::move(file))),
        size_(status.st_size) {}
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override { open_files().remove(file_.lock()); }

  size_t read_at(int64_t offset, std::span<char> out) override {
    const auto wanted = std::min<size_t>(out.size(), std::max<int64_t>(size_ - offset, 0));
    if (wanted == 0) return 0;
    const std::shared_ptr<Descriptor> file = descriptor();
    if (!path_.empty()) note_input(path_);
    const size_t count = file->read_at(start_ + offset, out.first(wanted));
    require_as_opened(*file, opened_);
    if (count < wanted) refuse_changed_input(file->name(), size_, 0);
    return wanted;
  }
  void release(int64_t offset) override {
    if (offset == kAllRead && is_lent_) require_as_opened(*descriptor(), opened_);
  }
  [[nodiscard]] std::optional<int64_t> size() const override { return size_; }

  [[nodiscard]] bool is_whole() const { return start_ == 0; }
  Descriptor duplicate() {
    is_lent_ = true;
    const std::shared_ptr<Descriptor> file = descriptor();
    Descriptor copy(::fcntl(file->number(), F_DUPFD_CLOEXEC, 0), file->name());
    if (copy.number() < 0) fail_system("cannot open", copy.name());
    return copy;
  }

 private:
  std::shared_ptr<Descriptor> descriptor() {
    const std::scoped_lock lock(mutex_);
    if (std::shared_ptr<Descriptor> file = file_.lock()) return file;
    FileStatus status{};
    std::shared_ptr<Descriptor> file = open_files().add(open_to_read(path_, status));
    if (status.st_ino != opened_.st_ino) refuse_replaced_input(path_);
    file_ = file;
    return file;
  }

  std::string path_;
  FileStatus opened_;
  std::atomic<bool> is_lent_ = false;
  std::mutex mutex_;
  std::shared_ptr<Descriptor> held_;
  std::weak_ptr<Descriptor> file_;
  int64_t start_ = 0;
  int64_t size_;
};

class PipeStream final : public Stream {
 public:
  explicit PipeStream(std::shared_ptr<Descriptor> pipe) : pipe_(std::move(pipe)) {}
  size_t read(std::span<char> out) override { return pipe_->read_some(out); }

 private:
  std::shared_ptr<Descriptor> pipe_;
};

/// Copies a pipe to disk only as far as it is read, so that `head` ends on an endless pipe.
class SpooledPipe final : public Source {
 public:
  explicit SpooledPipe(Descriptor pipe) : pipe_(std::move(pipe)), piece_(kReadSize, '\0') {}

  size_t read_at(int64_t offset, std::span<char> out) override {
    {
      const std::scoped_lock lock(mutex_);
      while (!ended_ && spooled_ < offset + std::ssize(out)) {
        const size_t count = pipe_.read_some(piece_);
        spool_.write({piece_.data(), count});
        spooled_ += static_cast<int64_t>(count);
        ended_ = count == 0;
      }
    }
    return spool_.read_at(offset, out);
  }

 private:
  Descriptor pipe_;
  Descriptor spool_ = Descriptor::spool();
  std::mutex mutex_;
  std::string piece_;
  int64_t spooled_ = 0;
  bool ended_ = false;
};

Descriptor spooled(std::shared_ptr<Source> source) {
  Descriptor spool = Descriptor::spool();
  SourceCursor cursor(std::move(source));
  for (auto piece = cursor.peek(); !piece.empty(); piece = cursor.peek()) {
    spool.write({piece.data(), piece.size()});
    cursor.skip(piece.size());
  }
  return spool;
}

}  // namespace

std::optional<double> Source::fraction_at(int64_t offset) const {
  return size().transform([&](int64_t size) {
    return offset >= size ? 1.0 : static_cast<double>(offset) / static_cast<double>(size);
  });
}

bool Source::has_byte_at(int64_t offset) {
  if (const auto known = size()) return offset < *known;
  std::array<char, 1> byte{};
  return read_at(offset, byte) == 1;
}

std::string Source::read_text(int64_t offset, size_t size) {
  if (const auto known = this->size()) {
    size = std::min<size_t>(size, std::max<int64_t>(*known - offset, 0));
  }
  std::string text(size, '\0');
  text.resize(read_at(offset, text));
  return text;
}

std::shared_ptr<Source> open_source(const std::string& path, bool single_pass) {
  if (is_url(path)) return open_object(path, std::nullopt);
  FileStatus status{};
  Descriptor file = open_to_read(path, status);
  if (S_ISDIR(status.st_mode)) throw Error("this is a folder, and a file is needed");
  if (S_ISREG(status.st_mode)) {
    if (path != "-") return std::make_shared<FileSource>(std::move(file), status);
    const int64_t start = ::lseek(file.number(), 0, SEEK_CUR);
    return std::make_shared<FileSource>(std::move(file), status, start);
  }
  if (!single_pass) return std::make_shared<SpooledPipe>(std::move(file));
  return buffer_stream([pipe = std::make_shared<Descriptor>(std::move(file))]() mutable {
    if (!pipe) throw Error("a pipe cannot be read twice");
    return std::make_unique<PipeStream>(std::exchange(pipe, nullptr));
  });
}

std::shared_ptr<Source> make_seekable(std::shared_ptr<Source> source) {
  if (source->size()) return source;
  Descriptor spool = spooled(std::move(source));
  const FileStatus status = status_of(spool);
  return std::make_shared<FileSource>(std::move(spool), status, 0);
}

Descriptor on_disk(std::shared_ptr<Source> source) {
  auto* const file = dynamic_cast<FileSource*>(source.get());
  return file != nullptr && file->is_whole() ? file->duplicate() : spooled(std::move(source));
}

std::string read_small_file(const std::string& path) {
  constexpr int64_t kLargest = int64_t{64} << 20;
  const std::shared_ptr<Source> source = make_seekable(open_source(path, /*single_pass=*/true));
  const int64_t size = source->size().value_or(0);
  if (size > kLargest) throw Error("this is too large for a schema: it is over 64 MB");
  return source->read_text(0, size);
}

SourceCursor::SourceCursor(std::shared_ptr<Source> source) : source_(std::move(source)) {
  source_->rewind();
}

std::span<char> SourceCursor::peek(size_t minimum) {
  if (held_.size() - begin_ < minimum) {
    held_offset_ += static_cast<int64_t>(std::exchange(begin_, 0));
    source_->release(held_offset_);
    held_.resize(std::max(kReadSize, minimum));
    held_.resize(source_->read_at(held_offset_, held_));
  }
  return std::span(held_).subspan(begin_);
}

std::optional<double> SourceCursor::fraction_read() const {
  return source_->fraction_at(held_offset_);
}

}  // namespace decant
