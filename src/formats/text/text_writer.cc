#include "formats/text/text_writer.h"

namespace decant {
namespace {

struct TextChunk final : Chunk {
  Bytes text;
};

class TextEncoder final : public Encoder {
 public:
  TextEncoder(const TextLayout& layout, const Compression& compression)
      : layout_(layout), compression_(compression) {}

  void add(const arrow::RecordBatch& batch) override {
    if (!text_.empty()) text_.append_text(layout_.separator);
    layout_.print(batch, text_);
  }
  [[nodiscard]] std::optional<int64_t> bytes() const override { return std::ssize(text_); }

  std::unique_ptr<Chunk> finish() override {
    auto chunk = std::make_unique<TextChunk>();
    if (compression_.codec == Codec::kNone) {
      chunk->text = std::move(text_);
    } else {
      compress(compression_, Framing::kFile, text_.bytes(), chunk->text);
    }
    chunk->bytes = std::ssize(chunk->text);
    return chunk;
  }

 private:
  const TextLayout& layout_;
  const Compression& compression_;
  Bytes text_;
};

class TextWriter final : public Writer {
 public:
  TextWriter(const WriteRequest& request, TextLayout layout)
      : target_(request.target), compression_(request.compression), layout_(std::move(layout)) {}

  [[nodiscard]] std::unique_ptr<Encoder> make_encoder() const override {
    return std::make_unique<TextEncoder>(layout_, compression_);
  }

  void append(Chunk& chunk) override {
    const std::string& before = std::exchange(has_rows_, true) ? layout_.separator : layout_.header;
    if (!before.empty()) write(before);
    target_.write(static_cast<TextChunk&>(chunk).text.bytes());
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
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<Writer> make_text_writer(const WriteRequest& request, TextLayout layout) {
  return std::make_unique<TextWriter>(request, std::move(layout));
}

std::vector<Codec> text_codecs() {
  return {Codec::kNone, Codec::kGzip, Codec::kZstd, Codec::kBzip2, Codec::kXz, Codec::kLz4};
}

}  // namespace decant
