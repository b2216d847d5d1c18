#include "formats/text/text_reader.h"

#include <arrow/type.h>

#include <algorithm>

#include "core/strings.h"
#include "formats/text/field_count.h"
#include "formats/text/fuzzing.h"
#include "formats/text/text_part.h"
#include "io/transcode.h"

namespace decant {
namespace {

constexpr int64_t kSmallestPart = (int64_t{128} << 10) / kFuzzingScale;
constexpr int64_t kSurveyPart = int64_t{4} << 20;
/// A part of a stream stays in memory until it is committed.
constexpr int64_t kLargestStreamPart = int64_t{32} << 20;

int64_t divide_up(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

/// Equal parts of about `wanted` bytes. Where there are few, they are made smaller so that no
/// thread is idle in the last round, but never so small that their chunks would suffer.
int64_t even_part_size(int64_t total, int64_t wanted, int threads) {
  const int64_t count = std::max<int64_t>((total + wanted * 4 / 5) / wanted, 1);
  const int64_t most = std::clamp(total / kSurveyPart, count, 4 * count);
  return std::max<int64_t>(divide_up(total, std::min(divide_up(count, threads) * threads, most)),
                           1);
}

/// Also checks that the text up to `end` is UTF-8.
int64_t count_lines(Source& source, int64_t end) {
  constexpr int64_t kPiece = int64_t{1} << 20;
  int64_t lines = 0;
  TextBlock block;
  for (int64_t at = 0; at < end; at += block.size()) {
    const std::string text = source.read_text(at, std::min(end - at, kPiece + 1));
    std::string_view piece = utf8_prefix(text, kPiece);
    if (piece.size() < text.size() && piece.ends_with('\r')) piece.remove_suffix(1);
    if (piece.empty()) break;
    block.assign(piece);
    try {
      require_utf8(block, 0, block.size());
    } catch (Error& error) {
      error.problem().line = lines + error.problem().line.value_or(1);
      throw;
    }
    lines += lines_before(block, block.size());
  }
  return lines;
}

}  // namespace

std::shared_ptr<Source> text_source(const ReadRequest& request) {
  return as_utf8(request.source, request.options.encoding, request.name);
}

TextReader::TextReader(const ReadRequest& request, std::shared_ptr<Source> source, Typing& typing,
                       std::unique_ptr<TextFile> file)
    : name_(request.name),
      source_(std::move(source)),
      is_file_(request.is_file),
      inputs_(request.text_inputs),
      typing_(typing),
      file_(std::move(file)),
      layout_(file_->layout()) {
  first_line_ += count_lines(*source_, layout_.first_record);
  inputs_.add_reader(*this);
  if (is_file_) source_->forget();
}

bool TextReader::read_only(std::span<const Stretch> stretches) {
  if (source_->size()) stretches_.assign_range(stretches);
  return !stretches_.empty();
}

bool TextReader::divide(Portion& portion) {
  if (!source_->size()) return false;
  portion_ = &portion;
  if (portion.start || portion.begin > layout_.first_record) first_ = portion.start;
  if (first_) portion.rows_before = first_->rows;
  return true;
}

void TextReader::begin_at(const Seam& seam) {
  has_position_ = true;
  position_ = seam.offset;
  surroundings_ = seam.surroundings;
  line_ = first_line_ + seam.lines;
  has_match_ |= seam.has_match;
  if (portion_ == nullptr) return;
  portion_->run = {.first = seam};
  extend_run(0, 0);
}

void TextReader::extend_run(int64_t lines, int64_t rows) {
  if (portion_ == nullptr || !portion_->run) return;
  Portion::Run& run = *portion_->run;
  run.last = {.offset = position_,
              .surroundings = surroundings_,
              .lines = run.last.lines + lines,
              .rows = run.last.rows + rows,
              .has_match = has_match_};
  run.reached_end = finished_;
}

void TextReader::start(const PartSize& size) {
  lease_ = nullptr;
  source_->rewind();
  if (is_file_) lease_ = {source_.get(), [](Source* source) { source->forget(); }};
  next_begin_ = first_ ? first_->offset : portion_->begin;
  next_stretch_ = 0;
  finished_ = has_position_ = false;
  if (first_) begin_at(*first_);

  const auto for_rows = static_cast<double>(size.rows) * layout_.bytes_per_record;
  const auto for_bytes = static_cast<double>(size.bytes * layout_.bytes_per_value_byte);
  part_bytes_ = std::max(static_cast<int64_t>(std::min(for_rows, for_bytes)), kSmallestPart);
  if (typing_.converts()) {
    const int64_t arrays = count_arrays(batch_schema()->fields());
    if (arrays > kMostTextFields) {
      throw Error(Problem{
          .reason = too_many_fields().reason,
          .hint = "--select reads some, and --cast COLUMN=json keeps a nested column as text",
          .file = name_});
    }
    const int64_t rows = size.slots / (arrays + 1);
    const double for_slots = std::max(static_cast<double>(rows) * layout_.bytes_per_record, 4096.0);
    part_bytes_ = static_cast<int64_t>(std::min(static_cast<double>(part_bytes_), for_slots));
  }
  if (const auto total = source_->size()) {
    part_bytes_ = even_part_size(std::min(*total, end()) - next_begin_, part_bytes_, size.threads);
  } else {
    part_bytes_ = std::min(part_bytes_, kLargestStreamPart);
  }
}

std::unique_ptr<Part> TextReader::next_stretch() {
  const auto offset_at = [&](double fraction) {
    const auto bytes = static_cast<double>(source_->size().value_or(0) - layout_.first_record);
    return layout_.first_record + static_cast<int64_t>(fraction * bytes);
  };
  const Stretch& stretch = stretches_[next_stretch_++];
  return std::make_unique<TextPart>(*this, offset_at(stretch.begin), offset_at(stretch.end));
}

std::unique_ptr<Part> TextReader::next_part() {
  const bool sampling = typing_.stage() == Typing::Stage::kSampling;
  const int64_t begin = next_begin_;
  if (finished_ || begin >= end() || inputs_.rows_left() <= 0 ||
      (sampling && typing_.has_sample()) ||
      (stretches_.empty() ? begin > layout_.first_record && !source_->has_byte_at(begin)
                          : next_stretch_ == stretches_.size())) {
    lease_ = nullptr;
    return nullptr;
  }

  if (!stretches_.empty()) return next_stretch();

  // Parts grow from small where the pass may end early.
  int64_t size = typing_.converts() ? part_bytes_ : std::min(part_bytes_, kSurveyPart);
  if (sampling || inputs_.is_limited()) size = std::min(size, std::max(begin / 2, kSmallestPart));
  next_begin_ += std::min(size, end() - begin);
  // A stream is decoded here, where that is one thread's job anyway, and a little beyond the part,
  // so that reading its last record need not wait for the next part's turn at the stream.
  if (!inputs_.is_limited()) source_->has_byte_at(next_begin_ + TextPart::kOverlap);
  return std::make_unique<TextPart>(*this, begin, next_begin_);
}

bool TextReader::end_disagrees() {
  const std::optional<int64_t> size = source_->size();
  if (!size || finished_) return false;
  const auto last_records = static_cast<int64_t>(4 * layout_.bytes_per_record);
  TextPart part(*this, std::max(*size - std::max(kSmallestPart / 2, last_records), position_),
                *size);
  try {
    part.decode([](const BatchPtr&) {});
  } catch (const Error&) {
    return false;  // If the error is real, the pass that gets there reports it.
  }
  return typing_.would_change(part.shape());
}

}  // namespace decant
