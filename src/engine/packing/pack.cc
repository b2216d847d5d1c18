#include "decant/pack.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <simdutf.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/check.h"
#include "core/interruption.h"
#include "core/strings.h"
#include "engine/output/output.h"
#include "engine/packing/file_walk.h"
#include "io/descriptor.h"
#include "io/folder.h"
#include "io/store.h"
#include "io/unchanged.h"

namespace decant {
namespace {

constexpr size_t kBatchBytes = size_t{512} << 10;
/// Opening a file takes about as long as packing this many bytes.
constexpr int64_t kCostOfFile = 2048;

void require_packable(const std::string& name, int64_t size) {
  if (!simdutf::validate_utf8(name.data(), name.size())) {
    throw Error("the name is not UTF-8, and a Text must be", "rename the file");
  }
  if (size > kLargestPackedFile) {
    throw Error(fmt::format("the file is over {} MB, which is the most that one record may hold",
                            kLargestPackedFile >> 20));
  }
}

/// Strings or bytes, one after another.
class StringColumn {
 public:
  StringColumn() { offsets_.push(0); }

  Bytes& bytes() { return bytes_; }
  void end_value() { offsets_.push(static_cast<int32_t>(bytes_.size())); }

  DataPtr finish(const TypePtr& type) {
    const int64_t count = std::ssize(offsets_) - 1;
    DataPtr data =
        arrow::ArrayData::Make(type, count, {nullptr, offsets_.finish(), bytes_.finish()}, 0);
    offsets_.push(0);
    return data;
  }

 private:
  Buffer<int32_t> offsets_;
  Bytes bytes_;
};

struct Packing {
  const std::string& folder;
  const PackOptions& options;
  const RunOptions& run;
  SchemaPtr schema = arrow::schema({arrow::field("key", arrow::utf8(), /*nullable=*/false),
                                    arrow::field("value", arrow::binary(), /*nullable=*/false)});
  PackSummary done;
};

class FilesPart final : public Part {
 public:
  FilesPart(Packing& packing, std::vector<WalkedFile> files)
      : packing_(packing), files_(std::move(files)) {}

  void decode(const BatchSink& sink) override {
    StringColumn names;
    StringColumn contents;
    for (const WalkedFile& file : files_) {
      const std::string path = joined_path(packing_.folder, file.name);
      in_file(path, [&] { read(path, file.name, contents.bytes()); });
      contents.end_value();
      names.bytes().append_text(file.name);
      names.end_value();
      if (contents.bytes().size() < kBatchBytes && &file != &files_.back()) continue;
      bytes_ += std::ssize(contents.bytes());
      const DataPtr keys = names.finish(arrow::utf8());
      sink(arrow::RecordBatch::Make(packing_.schema, keys->length,
                                    {keys, contents.finish(arrow::binary())}));
    }
  }
  [[nodiscard]] std::optional<int64_t> row_count() const override { return std::ssize(files_); }

  std::optional<double> commit() override {
    packing_.done.files += std::ssize(files_);
    packing_.done.bytes += bytes_;
    if (packing_.run.on_progress) packing_.run.on_progress(packing_.done.files, std::nullopt);
    return std::nullopt;
  }

 private:
  /// The name may have come to stand for something else since it was listed. Files in /proc hold
  /// more than their size says.
  void read(const std::string& path, const std::string& name, Bytes& out) const {
    const int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
    const Descriptor file(
        ::open(path.c_str(), packing_.options.follow_links ? flags : flags | O_NOFOLLOW), path);
    struct stat status{};
    if (file.number() < 0 || ::fstat(file.number(), &status) != 0) fail_system("cannot open", path);
    if (!S_ISREG(status.st_mode)) throw Error("something else changed the file while decant ran");
    int64_t size = 0;
    for (int64_t expected = status.st_size;; expected = 2 * size) {
      require_packable(name, std::max(size, status.st_size));
      const size_t wanted = expected - size + 1;
      const size_t count = file.read_at(size, {out.room(wanted), wanted});
      out.advance(count);
      size += static_cast<int64_t>(count);
      if (count < wanted) break;
    }
    require_as_opened(file, status);
    require_packable(name, size);
  }

  Packing& packing_;
  std::vector<WalkedFile> files_;
  int64_t bytes_ = 0;
};

std::unique_ptr<Part> next_files(FileWalk& walk, Packing& packing, const PartSize& size) {
  std::vector<WalkedFile> files;
  for (int64_t bytes = 0; bytes < size.bytes;) {
    std::optional<WalkedFile> file = walk.next();
    if (!file) break;
    bytes += file->size + kCostOfFile;
    files.push_back(*std::move(file));
  }
  return files.empty() ? nullptr : std::make_unique<FilesPart>(packing, std::move(files));
}

void require_paths(const std::string& folder, const std::string& output) {
  if (is_url(folder)) throw Error(Problem{.reason = "pack takes a folder on disk", .file = folder});
  const Format* const named = FileName(output).format;
  if (named != nullptr && named->name != "sequencefile") {
    throw Error(Problem{
        .reason = fmt::format("pack writes a SequenceFile, and the name says {}", named->name),
        .hint = "end it with .seq",
        .file = output});
  }
}

}  // namespace

PackSummary pack(const std::string& folder, const std::string& output_path,
                 const PackOptions& options, const RunOptions& run) {
  return with_own_errors([&] {
    require_paths(folder, output_path);
    FileWalk walk(folder, options);
    const WriteOptions write{.to = "sequencefile",
                             .compression = options.compression,
                             .compress_by = options.compress_by,
                             .verify = options.verify};
    const auto output = Output::open(output_path, {folder}, write, run);
    Packing packing{.folder = folder, .options = options, .run = run};
    const PartSize size = output->part_size();
    output->pour(packing.schema, packing.schema, [&] { return next_files(walk, packing, size); });
    output->verify();
    const Uninterrupted whole;
    output->commit();
    if (run.on_notice) std::ranges::for_each(walk.notices(), run.on_notice);
    return packing.done;
  });
}

}  // namespace decant
