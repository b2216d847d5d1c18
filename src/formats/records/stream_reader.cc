#include "formats/records/stream_reader.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "core/check.h"
#include "core/strings.h"
#include "formats/pieces.h"

namespace decant::records {
namespace {

constexpr size_t kBlockBytes = size_t{256} << 10;

/// Whole records.
struct Block {
  int64_t offset;
  Bytes bytes;
};

class StreamReader final : public Reader {
 public:
  StreamReader(const ReadRequest& request, std::shared_ptr<const Protocol> protocol)
      : source_(request.source),
        reading_(std::move(protocol), &request.columns),
        text_inputs_(request.text_inputs),
        rows_only_(request.columns.rows_only) {}

  [[nodiscard]] SchemaPtr schema() const override { return reading_.protocol().schema; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return reading_.batch_schema(); }

  void start(const PartSize& size) override {
    source_->rewind();
    size_ = size;
    offset_ = 0;
    rest_.clear();
    problem_.reset();
  }

  std::unique_ptr<Part> next_part() override {
    if (problem_) throw Error(*problem_);
    // A short file is cut finer, to keep the threads busy.
    const int64_t share = source_->size().value_or(INT64_MAX) / (2 * int64_t{size_.threads});
    const int64_t most_bytes =
        std::min({size_.bytes / 2, std::max(share, int64_t{4} << 20), int64_t{16} << 20});
    const int64_t first = offset_;
    auto part = std::make_unique<Records>(*this);
    try {
      while ((part->rows == 0 || (part->rows < size_.rows && offset_ - first < most_bytes)) &&
             add_block(*part)) {
      }
    } catch (Error& error) {
      explain(error);
      // The rows before the damage come first: they may be all that is asked for.
      if (part->rows == 0) throw;
      problem_ = error.problem();
    }
    if (source_->size()) part->fraction = source_->fraction_at(offset_);
    part->end = offset_;
    return part->rows == 0 ? nullptr : std::move(part);
  }

 private:
  struct Records final : Part {
    explicit Records(StreamReader& owner) : reader(owner) {}
    void decode(const BatchSink& sink) override { reader.decode(*this, sink); }
    [[nodiscard]] std::optional<int64_t> row_count() const override { return rows; }
    [[nodiscard]] std::optional<double> reach() const override { return fraction; }
    std::optional<double> commit() override {
      unknown.report(reader.text_inputs_);
      return reader.source_->fraction_at(end);
    }

    StreamReader& reader;
    std::vector<Block> blocks;
    int64_t rows = 0;
    int64_t end = 0;
    std::optional<double> fraction;
    UnknownFields unknown;
  };

  /// Reads after `bytes`, which start at `offset_`, until there are `wanted`. False at the end.
  bool read_more(Bytes& bytes, size_t wanted) {
    const int64_t from = offset_ + std::ssize(bytes);
    const size_t lacking = wanted - bytes.size();
    const size_t count = source_->read_at(from, {bytes.room(lacking), lacking});
    bytes.advance(count);
    source_->release(from);  // `read_record` may give back what follows.
    // What is read past the end is then the same on every run.
    std::memset(bytes.end(), 0, kSlack);
    return count > 0;
  }

  /// Makes `bytes` start with a whole record, unless the stream has ended.
  void read_record(Bytes& bytes) {
    read_more(bytes, std::max(kBlockBytes, bytes.size()));
    while (!bytes.empty()) {
      const size_t size = reading_.protocol().measure(bytes.bytes());
      // Each part would copy all the rest of a long read.
      if (size <= bytes.size()) return bytes.truncate(std::min(bytes.size(), size + kBlockBytes));
      const auto left = static_cast<size_t>(source_->size().value_or(INT64_MAX) - offset_);
      if (size > kLongestRecord && size <= left) throw Error("the record here claims over 256 MB");
      // Memory follows the bytes that are there, not the size that is claimed.
      if (size > left || !read_more(bytes, std::min(2 * bytes.size(), kLongestRecord))) {
        throw Error(
            fmt::format("the record here is cut: it needs at least {}, and has {}",
                        counted(static_cast<int64_t>(std::min<size_t>(size, INT32_MAX)), "byte"),
                        source_->size() ? left : bytes.size()));
      }
    }
  }

  bool add_block(Records& part) {
    Bytes bytes = std::exchange(rest_, spare_bytes());
    at_byte(offset_, [&] { read_record(bytes); });
    if (bytes.empty()) return false;
    const Protocol& protocol = reading_.protocol();
    std::string_view rest = bytes.bytes();
    const int64_t most_rows = std::max<int64_t>(size_.rows, 1);
    try {
      for (; !rest.empty() && part.rows < most_rows; ++part.rows) {
        const size_t size = protocol.measure(rest);
        if (size > rest.size()) break;
        rest.remove_prefix(size);
      }
    } catch (const Error&) {
      rest_.clear();  // That record starts the next block, and is refused there.
    }
    rest_.room(kBlockBytes);
    rest_.append_text(rest);
    bytes.truncate(bytes.size() - rest.size());
    const int64_t offset = std::exchange(offset_, offset_ + std::ssize(bytes));
    part.blocks.push_back({.offset = offset, .bytes = std::move(bytes)});
    return true;
  }

  Bytes spare_bytes() {
    const std::scoped_lock lock(spare_mutex_);
    if (spare_.empty()) return {};
    Bytes bytes = std::move(spare_.back());
    spare_.pop_back();
    return bytes;
  }

  /// Memory that is used again costs no page faults.
  void recycle(std::span<Block> blocks) {
    const std::scoped_lock lock(spare_mutex_);
    for (Block& block : blocks) {
      Bytes bytes = std::move(block.bytes);
      if (bytes.size() > kBlockBytes || source_->size().value_or(INT64_MAX) < size_.bytes) continue;
      bytes.clear();
      spare_.push_back(std::move(bytes));
    }
  }

  void explain(Error& error) const {
    constexpr int64_t kLargestDiagnosed = int64_t{16} << 20;
    const int64_t size = source_->size().value_or(INT64_MAX);
    if (size > kLargestDiagnosed) return;
    Bytes file;
    file.truncate(source_->read_at(0, {file.reset(size), static_cast<size_t>(size)}));
    const std::string hint = reading_.protocol().diagnose(file.bytes());
    if (!hint.empty()) error.problem().hint = hint;
  }

  /// Values are checked a batch at a time, so finding the record of a bad one takes a second look:
  /// at ever smaller runs of them.
  void blame_a_record(std::string_view records, int64_t offset) const {
    std::vector<size_t> starts{0};
    while (starts.back() < records.size()) {
      starts.push_back(starts.back() + reading_.protocol().measure(records.substr(starts.back())));
    }
    const auto try_records = [&](size_t first, size_t end) {
      const std::unique_ptr<Decoder> decoder = reading_.make_decoder();
      for (auto rest = records.substr(starts[first], starts[end] - starts[first]); !rest.empty();) {
        decoder->add_stream(rest);
        std::ignore = reading_.finish(*decoder);
      }
    };
    size_t first = 0;
    for (size_t end = starts.size() - 1; end - first > 1;) {
      const size_t middle = first + (end - first) / 2;
      try {
        try_records(first, middle);
        first = middle;
      } catch (const Error&) {
        end = middle;
      }
    }
    at_byte(offset + static_cast<int64_t>(starts[first]), [&] { try_records(first, first + 1); });
  }

  void decode(Records& part, const BatchSink& sink) {
    if (rows_only_) {
      recycle(part.blocks);
      return sink(arrow::RecordBatch::Make(batch_schema(), part.rows, arrow::ArrayDataVector()));
    }
    std::unique_ptr<Decoder> decoder = reading_.make_decoder();
    Block* first = part.blocks.data();  // The earliest with rows in the decoder.
    for (Block& block : part.blocks) {
      for (std::string_view rest = block.bytes.bytes(); !rest.empty();) {
        BatchPtr batch;
        try {
          decoder->add_stream(rest);
          if (decoder->is_full() || &block == &part.blocks.back())
            batch = reading_.finish(*decoder);
        } catch (const Error&) {
          decoder = nullptr;  // It may hold much.
          refuse({first, &block + 1});
          throw;
        }
        if (!batch) continue;
        recycle({std::exchange(first, &block), &block});
        hand_on_recast(batch, batch_schema(), Codes::kAll, sink);
      }
    }
    recycle({first, part.blocks.data() + part.blocks.size()});
    part.unknown = std::move(decoder->unknown_fields());
  }

  void refuse(std::span<const Block> blocks) const {
    try {
      for (const Block& block : blocks) blame_a_record(block.bytes.bytes(), block.offset);
    } catch (Error& error) {
      error.problem().row.reset();
      explain(error);
      throw;
    }
  }

  std::shared_ptr<Source> source_;
  Reading reading_;
  TextInputs& text_inputs_;
  bool rows_only_;
  PartSize size_{};
  int64_t offset_ = 0;  // Of the first record that is in no part.
  Bytes rest_;          // What has been read from there on.
  std::optional<Problem> problem_;
  std::mutex spare_mutex_;
  std::vector<Bytes> spare_;
};

}  // namespace

std::unique_ptr<Reader> open_stream(const ReadRequest& request,
                                    std::shared_ptr<const Protocol> protocol) {
  return std::make_unique<StreamReader>(request, std::move(protocol));
}

}  // namespace decant::records
