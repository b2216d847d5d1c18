#include "formats/text/text_writer.h"

#include <arrow/type.h>

#include <mutex>

#include "formats/text/field_count.h"

namespace decant {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The buffers of chunks that are written. Fresh memory would cost a page fault for each 4 kB.
class SpareBuffers {
 public:
  Bytes take() {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty()) return {};
    Bytes buffer = std::move(spare_.back());
    spare_.pop_back();
    return buffer;
  }
  void give_back(Bytes buffer) {
    buffer.clear();
    const std::scoped_lock lock(mutex_);
    spare_.push_back(std::move(buffer));
  }

 private:
  std::mutex mutex_;
  std::vector<Bytes> spare_;
};

struct TextChunk final : Chunk {
  TextChunk() = default;
  TextChunk(const TextChunk&) = delete;
  TextChunk& operator=(const TextChunk&) = delete;
  ~TextChunk() override {
    if (spare != nullptr) spare->give_back(std::move(held));
  }

  Bytes held;
  std::string_view text;
  SpareBuffers* spare = nullptr;
  bool starts_with_mark = false;
};

class TextEncoder final : public Encoder {
 public:
  TextEncoder(const TextLayout& layout, const Compression& compression, SpareBuffers& spare)
      : layout_(layout), compression_(compression), spare_(spare), print_(layout.make_printer()) {}

  void add(const arrow::RecordBatch& batch) override {
    if (text_.data() == nullptr) text_ = spare_.take();
    if (text_.empty()) text_.room(largest_);
    print_(batch, text_);
  }
  [[nodiscard]] std::optional<int64_t> bytes() const override { return std::ssize(text_); }
  /// Plain text is best written while it is still in cache.
  [[nodiscard]] bool is_ready() const override {
    return compression_.codec == Codec::kNone && text_.size() >= size_t{512} << 10;
  }
  [[nodiscard]] Codes takes_codes() const override { return Codes::kAll; }
  [[nodiscard]] bool is_reusable() const override { return true; }

  std::unique_ptr<Chunk> finish() override {
    auto chunk = std::make_unique<TextChunk>();
    chunk->text = text_.bytes().substr(layout_.separator.size());
    chunk->starts_with_mark = chunk->text.starts_with(kByteOrderMark);
    if (compression_.codec == Codec::kNone) {
      largest_ = std::max(largest_, text_.size() + text_.size() / 8);
      chunk->held = std::exchange(text_, {});
      chunk->spare = &spare_;
    } else {
      compress(compression_, Framing::kFile, chunk->text, chunk->held);
      chunk->text = chunk->held.bytes();
      text_.clear();
    }
    chunk->bytes = std::ssize(chunk->text);
    return chunk;
  }

 private:
  const TextLayout& layout_;
  const Compression& compression_;
  SpareBuffers& spare_;
  PrintRows print_;
  Bytes text_;
  size_t largest_ = 0;
};

class TextWriter final : public Writer {
 public:
  TextWriter(const WriteRequest& request, TextLayout layout)
      : target_(request.target), compression_(request.compression), layout_(std::move(layout)) {}

  [[nodiscard]] std::unique_ptr<Encoder> make_encoder() const override {
    return std::make_unique<TextEncoder>(layout_, compression_, spare_);
  }

  void append(Chunk& chunk) override {
    const auto& rows = static_cast<const TextChunk&>(chunk);
    const bool is_first = !std::exchange(has_rows_, true);
    std::string_view before = is_first ? layout_.header : layout_.separator;
    // Readers drop the file's first mark, which must not be that of a value.
    if (is_first && before.empty() && rows.starts_with_mark) before = kByteOrderMark;
    if (!before.empty()) write(before);
    target_.write(rows.text);
  }

  void close() override {
    // Even an empty text needs a member, to be a valid compressed file.
    if (!has_rows_) write(layout_.header);
    if (!layout_.trailer.empty()) write(layout_.trailer);
  }

 private:
  void write(std::string_view text) {
    Bytes member;
    compress(compression_, Framing::kFile, text, member);
    target_.write(member.bytes());
  }

  Target& target_;
  Compression compression_;
  TextLayout layout_;
  mutable SpareBuffers spare_;
  bool has_rows_ = false;
};

}  // namespace

PrintRows joined_rows(std::vector<PrinterPtr> columns, std::string_view suffix) {
  return [joiner = Joiner(std::move(columns), suffix)](const arrow::RecordBatch& batch,
                                                       Bytes& out) mutable {
    joiner.append_rows(batch, out, [] {});
  };
}

std::unique_ptr<Writer> make_text_writer(const WriteRequest& request, TextLayout layout) {
  if (count_arrays(request.stored->fields()) > kMostTextFields) {
    throw Error(too_many_fields().reason, "text of more would not read back; --select writes some");
  }
  return std::make_unique<TextWriter>(request, std::move(layout));
}

std::vector<Codec> text_codecs() {
  return {Codec::kNone, Codec::kGzip, Codec::kZstd, Codec::kBzip2, Codec::kXz, Codec::kLz4};
}

}  // namespace decant
