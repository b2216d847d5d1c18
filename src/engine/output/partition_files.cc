#include "engine/output/partition_files.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <ranges>

#include "core/check.h"
#include "core/strings.h"
#include "formats/uniform_rows.h"
#include "io/folder.h"
#include "io/folder_target.h"
#include "values/take.h"

namespace decant {
namespace {

/// A file that is open only while it is written to.
class StagedFile {
 public:
  StagedFile(std::string path, std::string name) : path_(std::move(path)), name_(std::move(name)) {}

  void write(std::string_view bytes) {
    constexpr size_t kSyncStep = size_t{4} << 20;
    // Where letter case makes no difference, two partitions must not share a file.
    const int how = std::exchange(exists_, true) ? O_APPEND : O_CREAT | O_EXCL;
    const Descriptor file(::open(path_.c_str(), O_WRONLY | O_CLOEXEC | how, 0666), name_);
    if (file.number() < 0) fail_system("cannot create", name_);
    file.write(bytes);
    unsynced_ += bytes.size();
    if (unsynced_ < kSyncStep) return;
    ::sync_file_range(file.number(), 0, 0, SYNC_FILE_RANGE_WRITE);
    unsynced_ = 0;
  }

 private:
  std::string path_;
  std::string name_;
  bool exists_ = false;
  size_t unsynced_ = 0;
};

bool make_folder(const std::string& path) {
  const auto make = [&] { return ::mkdir(path.c_str(), 0777) == 0 || errno == EEXIST; };
  return make() ||
         (errno == ENOENT && path.contains('/') && make_folder(parent_path(path)) && make());
}

/// Some of the rows, with only the files' columns.
class RowRange final : public Part {
 public:
  RowRange(const SchemaPtr& schema, const HeldRows& rows, int64_t first, int64_t count)
      : schema_(schema), rows_(rows), first_(first), count_(count) {}

  void decode(const BatchSink& sink) override {
    rows_.visit(first_, count_, [&](const BatchPtr& batch) {
      const auto columns = std::span(batch->column_data()).first(schema_->num_fields());
      sink(arrow::RecordBatch::Make(schema_, batch->num_rows(),
                                    arrow::ArrayDataVector(std::from_range, columns)));
    });
  }
  [[nodiscard]] std::optional<int64_t> row_count() const override { return count_; }

 private:
  const SchemaPtr& schema_;
  const HeldRows& rows_;
  int64_t first_;
  int64_t count_;
};

}  // namespace

struct PartitionFiles::File {
  File(const Plan& plan, std::string own_partition, std::string own_path)
      : partition(std::move(own_partition)),
        path(std::move(own_path)),
        staged(joined_path(plan.stage, path), joined_path(plan.name, path)),
        target(joined_path(plan.name, path),
               [this](std::string_view bytes) { staged.write(bytes); }) {}

  std::string partition;
  std::string path;
  StagedFile staged;
  Target target;
  std::unique_ptr<Writer> writer;
  Digest digest;
  int64_t rows = 0;
  int64_t chunk_bytes = 0;
};

PartitionFiles::PartitionFiles(Plan plan)
    : plan_(std::move(plan)),
      chunk_size_(plan_.kind.chunk_size(Budget(plan_.run))),
      encoding_(plan_.kind, plan_.schema, *plan_.storable, empty_file_),
      companion_(encoding_.companion()) {
  encoding_.writer().close();
  room_ = plan_.kind.options.max_file_size.value_or(INT64_MAX) - empty_file_.size();
  if (room_ <= 0) {
    throw Error(fmt::format("a file of these columns has {} before its first row",
                            counted(empty_file_.size(), "byte")),
                "use a larger --max-file-size");
  }
}

PartitionFiles::~PartitionFiles() = default;

std::vector<std::unique_ptr<Encoded>> PartitionFiles::encode_rows(const HeldRows& rows,
                                                                  int64_t first, int64_t count) {
  RowRange part(plan_.schema, rows, first, count);
  std::vector<std::unique_ptr<Encoded>> chunks;
  encoding_.encode(part, chunk_size_, [&](std::unique_ptr<Encoded> encoded) {
    if (plan_.kind.options.max_file_size) {
      // Only the writer knows what the chunk adds to the footer.
      Target trial("");
      const std::unique_ptr<Writer> writer = encoding_.make_writer(trial);
      writer->append(*encoded->chunk);
      writer->close();
      encoded->file_bytes = std::max<int64_t>(trial.size() - empty_file_.size(), 1);
    }
    chunks.push_back(std::move(encoded));
  });
  return chunks;
}

/// A large row gets a file of its own. A small one that does not fit means that none will.
void PartitionFiles::require_room(const Encoded& row, const HeldRows& rows, int64_t at) const {
  rows.visit(at, 1, [&](const BatchPtr& batch) {
    int64_t bytes = 0;
    const BatchPtr alone = take(*recast(*batch, batch->schema()), std::array{0});
    for (const DataPtr& column : alone->column_data()) bytes += buffer_bytes(*column);
    if (bytes > std::max<int64_t>(room_ / 8, 1024)) return;
    throw Error("a file of one row has " + counted(empty_file_.size() + row.file_bytes, "byte"),
                "use a larger --max-file-size");
  });
}

void PartitionFiles::encode(const std::string& partition, const HeldRows& rows,
                            const EncodedSink& sink) {
  std::optional<int64_t> fitting;  // How many rows fill a file, once a chunk was too large.
  for (int64_t done = 0; done < rows.count;) {
    const int64_t left = rows.count - done;
    const int64_t runs = fitting ? (left + *fitting - 1) / *fitting : 1;
    const int64_t count = std::min((left + runs - 1) / runs, chunk_size_.rows);
    std::vector<std::unique_ptr<Encoded>> chunks;
    try {
      chunks = in_file(joined_path(plan_.name, partition),
                       [&] { return encode_rows(rows, done, count); });
    } catch (Error& error) {
      error.problem().row.reset();  // It is no row of the input.
      throw;
    }
    const Encoded& largest = **std::ranges::max_element(chunks, {}, &Encoded::file_bytes);
    const bool fits = largest.file_bytes <= room_;
    if (fitting || !fits) {
      const double share =
          0.97 * static_cast<double>(room_) / static_cast<double>(largest.file_bytes);
      fitting =
          std::max(static_cast<int64_t>(std::min(share, 4.0) * static_cast<double>(largest.rows)),
                   int64_t{1});
    }
    if (!fits && count > 1) continue;
    if (!fits) require_room(largest, rows, done);
    for (std::unique_ptr<Encoded>& encoded : chunks) {
      encoded->partition = partition;
      sink(std::move(encoded));
    }
    done += count;
  }
}

PartitionFiles::Series& PartitionFiles::series_of(const std::string& partition) {
  const std::scoped_lock lock(mutex_);
  return series_[partition];
}

void PartitionFiles::open_file(const std::string& partition, Series& series) {
  File& file = *(series.file = std::make_unique<File>(plan_, partition,
                                                      plan_.path_of(partition, series.count++)));
  if (!make_folder(joined_path(plan_.stage, parent_path(file.path)))) {
    fail_system("cannot create", file.target.name());
  }
  file.writer = encoding_.make_writer(file.target);
}

void PartitionFiles::append(const Encoded& encoded) {
  Series& series = series_of(encoded.partition);
  // Further into a file, offsets have more digits.
  const int64_t bytes = encoded.file_bytes + encoded.file_bytes / 128 + 32;
  if (series.file && plan_.kind.options.max_file_size) {
    const auto* const uniform = dynamic_cast<const UniformRowsWriter*>(series.file->writer.get());
    if (uniform != nullptr) series.file->chunk_bytes += uniform->padding_for(*encoded.chunk);
    if (series.file->chunk_bytes + bytes > room_) close_file(*std::exchange(series.file, nullptr));
  }
  if (!series.file) open_file(encoded.partition, series);
  File& file = *series.file;
  in_file(file.target.name(), [&] { file.writer->append(*encoded.chunk); });
  file.digest.append(encoded.digest);
  file.rows += encoded.rows;
  file.chunk_bytes += bytes;
  // A small file is written in one call, when it is closed.
  if (file.target.size() > 16 << 10) file.target.rest();
}

void PartitionFiles::close_file(File& file) {
  file.writer->close();
  file.target.rest();
  const int64_t size = file.target.size();
  if (size == 0) file.staged.write({});
  if (plan_.kind.options.verify) {
    const bool is_small = size < 4 << 20;
    verify({.name = file.target.name(),
            .source = open_source(joined_path(plan_.stage, file.path), /*single_pass=*/false),
            .format = plan_.kind.format,
            .schema = plan_.schema,
            .options = plan_.kind.options,
            .companion = companion_.value_or(Companion()).text},
           file.digest,
           {.threads = is_small ? 1 : plan_.run.threads,
            .memory = plan_.run.memory,
            .stop = plan_.run.stop});
  }
  count({.partition = file.partition,
         .path = file.path,
         .rows = file.rows,
         .bytes = size,
         .is_oversized = file.rows == 1 && size - empty_file_.size() > room_});
}

void PartitionFiles::count(DataFile file) {
  const std::scoped_lock lock(mutex_);
  rows_ += file.rows;
  bytes_ += file.bytes;
  oversized_ += file.is_oversized ? 1 : 0;
  written_.push_back(std::move(file));
}

std::string PartitionFiles::adopt(DataFile file) {
  file.path = plan_.path_of(file.partition, series_of(file.partition).count++);
  count(std::move(file));
  return written_.back().path;
}

std::vector<std::string> PartitionFiles::paths() const {
  return std::ranges::to<std::vector>(written_ | std::views::transform(&DataFile::path));
}

void PartitionFiles::close(const std::string& partition) {
  Series& series = series_of(partition);
  if (!series.file) open_file(partition, series);
  close_file(*series.file);
  const std::scoped_lock lock(mutex_);
  series_.erase(partition);
}

void PartitionFiles::pour(OrderedWork::NextPart parts) {
  OrderedWork work(
      std::move(parts),
      [this](Part& part, const OrderedWork::Emit& emit) {
        encoding_.encode(part, chunk_size_,
                         [&](auto encoded) { emit(as_product(std::move(encoded))); });
      },
      Budget(plan_.run));
  while (const std::optional<Product> product = work.next()) {
    append(static_cast<const Encoded&>(*product->chunk));
  }
  close_all();
}

void PartitionFiles::close_all() {
  while (!series_.empty()) close(std::string(series_.begin()->first));
}

}  // namespace decant
