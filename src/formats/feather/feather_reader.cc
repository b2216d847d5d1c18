#include <arrow/io/interfaces.h>
#include <arrow/ipc/feather.h>
#include <arrow/ipc/reader.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>
#include <arrow/util/byte_size.h>

#include <cmath>
#include <mutex>

#include "core/check.h"
#include "formats/batches_part.h"
#include "formats/feather/feather.h"
#include "formats/feather/version_1.h"
#include "formats/pieces.h"
#include "formats/portion.h"
#include "formats/validate.h"

namespace decant {
namespace {

using FilePtr = std::shared_ptr<arrow::io::RandomAccessFile>;

arrow::ipc::IpcReadOptions read_options() {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  options.memory_pool = Allowance::pool();
  options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
  return options;
}

template <class T>
T opened(arrow::Result<T> result) {
  if (!result.ok()) {
    throw Error("the file is cut, damaged or not a kind of Arrow that can be read: " +
                result.status().message());
  }
  return std::move(result).ValueUnsafe();
}

/// Arrow decompresses a whole batch, into as much memory as that claims to need.
template <class Read>
BatchPtr read_batch(const FilePtr& file, Read read) {
  const Allowance allowance(unwrap(file->GetSize()));
  return opened(read());
}

void hand_on_checked(const BatchPtr& batch, const FilePtr& file, const BatchSink& sink) {
  validate(*batch);
  hand_on_weighed(batch, unwrap(file->GetSize()), sink);
}

class IpcFileReader final : public Reader, public Divisible {
 public:
  IpcFileReader(FilePtr file, const ColumnChoice& choice) : file_(std::move(file)) {
    const auto whole = open();
    schema_ = whole->schema();
    batches_.second = batch_count_ = whole->num_record_batches();
    rows_ = opened(whole->CountRows());
    // Arrow misplaces the buffers of unions from before 1.0 when it reads only some fields.
    const bool reads_all =
        contains_type(*arrow::struct_(schema_->fields()),
                      [](const arrow::DataType& type) { return arrow::is_union(type.id()); });
    for (int i = 0; i < schema_->num_fields() && !reads_all; ++i) {
      if (choice.wants(schema_->field(i)->name())) options_.included_fields.push_back(i);
    }
    idle_.push_back(open());
    batch_schema_ = idle_[0]->schema();
  }

  [[nodiscard]] SchemaPtr schema() const override { return schema_; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return batch_schema_; }
  std::optional<int64_t> row_count() override { return rows_; }

  bool divide(Portion& portion) override {
    batches_ = portion.among(batch_count_);
    return true;
  }

  void start(const PartSize& size) override {
    const double share =
        std::min(static_cast<double>(size.rows) / static_cast<double>(rows_ + 1),
                 static_cast<double>(size.bytes) / static_cast<double>(unwrap(file_->GetSize())));
    step_ = std::max(1, static_cast<int>(std::lround(std::min(share, 1.0) * batch_count_)));
    next_ = batches_.first;
  }

  std::unique_ptr<Part> next_part() override {
    if (next_ == batches_.second) return nullptr;
    const int first = std::exchange(next_, std::min(next_ + step_, batches_.second));
    return std::make_unique<Batches>(*this, first, next_);
  }

 private:
  using ArrowReader = std::shared_ptr<arrow::ipc::RecordBatchFileReader>;

  class Batches final : public Part {
   public:
    Batches(IpcFileReader& owner, int first, int end) : owner_(owner), first_(first), end_(end) {}

    void decode(const BatchSink& sink) override {
      ArrowReader reader = owner_.borrow();
      for (int i = first_; i < end_; ++i) {
        const FilePtr& file = owner_.file_;
        hand_on_checked(read_batch(file, [&] { return reader->ReadRecordBatch(i); }), file, sink);
      }
      const std::scoped_lock lock(owner_.mutex_);
      owner_.idle_.push_back(std::move(reader));
    }
    [[nodiscard]] std::optional<double> reach() const override {
      return 1.0 * end_ / owner_.batch_count_;
    }

   private:
    IpcFileReader& owner_;
    int first_;
    int end_;
  };

  [[nodiscard]] ArrowReader open() const {
    return opened(arrow::ipc::RecordBatchFileReader::Open(file_, options_));
  }

  /// Arrow's reader serves one thread at a time, and each new one reads the dictionaries again.
  ArrowReader borrow() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return open();
    ArrowReader reader = std::move(idle_.back());
    idle_.pop_back();
    return reader;
  }

  FilePtr file_;
  arrow::ipc::IpcReadOptions options_ = read_options();
  SchemaPtr schema_;
  SchemaPtr batch_schema_;
  int batch_count_ = 0;
  std::pair<int, int> batches_;  // Those that are read.
  int64_t rows_ = 0;
  int step_ = 1;
  int next_ = 0;
  std::mutex mutex_;
  std::vector<ArrowReader> idle_;
};

class UncheckedBatches final : public BatchesPart {
 public:
  explicit UncheckedBatches(FilePtr file) : file_(std::move(file)) {}

  void decode(const BatchSink& sink) override {
    BatchesPart::decode([&](const BatchPtr& batch) { hand_on_checked(batch, file_, sink); });
  }

 private:
  FilePtr file_;
};

class IpcStreamReader final : public Reader {
 public:
  explicit IpcStreamReader(FilePtr file) : file_(std::move(file)), schema_(open()->schema()) {}

  [[nodiscard]] SchemaPtr schema() const override { return schema_; }

  void start(const PartSize& size) override {
    size_ = size;
    stream_ = open();
  }

  std::unique_ptr<Part> next_part() override {
    auto part = std::make_unique<UncheckedBatches>(file_);
    for (int64_t bytes = 0; stream_ && part->rows() < size_.rows && bytes < size_.bytes;) {
      BatchPtr batch = read_batch(file_, [&] { return stream_->Next(); });
      if (!batch) {
        end_stream();
        break;
      }
      bytes += arrow::util::TotalBufferSize(*batch);
      part->add(std::move(batch));
      after_last_batch_ = position();
    }
    part->set_fraction(static_cast<double>(position()) /
                       static_cast<double>(unwrap(file_->GetSize())));
    return part->empty() ? nullptr : std::move(part);
  }

 private:
  [[nodiscard]] int64_t position() const { return unwrap(file_->Tell()); }

  std::shared_ptr<arrow::RecordBatchReader> open() {
    check(file_->Seek(0));
    auto stream = opened(arrow::ipc::RecordBatchStreamReader::Open(file_, read_options()));
    after_last_batch_ = position();
    return stream;
  }

  /// Arrow takes a stream that is cut between batches for a shorter one.
  void end_stream() {
    stream_ = nullptr;
    int32_t marker = -1;
    if (position() > after_last_batch_) unwrap(file_->ReadAt(position() - 4, 4, &marker));
    if (marker != 0) throw Error("the stream is cut: it has no end marker");
    if (position() < unwrap(file_->GetSize())) {
      throw Error("more data follows the stream's end marker, at byte " +
                  std::to_string(position()));
    }
  }

  FilePtr file_;
  int64_t after_last_batch_ = 0;
  SchemaPtr schema_;
  PartSize size_{};
  std::shared_ptr<arrow::RecordBatchReader> stream_;
};

/// Version 1 has no batches: each column is stored whole.
class FeatherV1Reader final : public Reader {
 public:
  explicit FeatherV1Reader(const std::shared_ptr<Source>& source)
      : file_(as_arrow_file(source)), reader_(open_feather_v1(source)) {}

  [[nodiscard]] SchemaPtr schema() const override { return reader_->schema(); }
  void start(const PartSize& /*size*/) override { is_done_ = false; }

  std::unique_ptr<Part> next_part() override {
    if (std::exchange(is_done_, true)) return nullptr;
    std::shared_ptr<arrow::Table> table;
    check(reader_->Read(&table));
    check(table->Validate());
    auto part = std::make_unique<UncheckedBatches>(file_);
    for (BatchPtr& batch : unwrap(arrow::TableBatchReader(table).ToRecordBatches()))
      part->add(std::move(batch));
    return part;
  }

 private:
  FilePtr file_;
  std::shared_ptr<arrow::ipc::feather::Reader> reader_;
  bool is_done_ = false;
};

}  // namespace

std::unique_ptr<Reader> open_feather(const ReadRequest& request) {
  const std::string head = request.source->read_text(0, 6);
  FilePtr file = as_arrow_file(request.source);
  if (head == "ARROW1") return std::make_unique<IpcFileReader>(std::move(file), request.columns);
  if (head.starts_with("FEA1")) return std::make_unique<FeatherV1Reader>(request.source);
  return std::make_unique<IpcStreamReader>(std::move(file));
}

}  // namespace decant
