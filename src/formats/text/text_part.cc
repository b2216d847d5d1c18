#include "formats/text/text_part.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "core/check.h"
#include "core/strings.h"
#include "formats/text/fuzzing.h"
#include "formats/text/slots.h"
#include "values/byte_scan.h"

namespace decant {
namespace {

constexpr size_t kSmallestBlock = size_t{256} << 10;
constexpr size_t kLargestUsualBlock = size_t{1} << 20;
/// A wrong guess can make the rest of the file look like one record, so a guess gives up here.
constexpr size_t kLongestGuessedRecord = size_t{8} << 20;

constexpr int64_t kBatchRows = 4096;
constexpr int64_t kBatchSlots = int64_t{1} << 20;
constexpr int64_t kBatchBytes = int64_t{4} << 20;

}  // namespace

TextPart::TextPart(TextReader& reader, int64_t begin, int64_t end)
    : reader_(reader), begin_(begin), end_(end), most_rows_(reader.inputs_.rows_left()) {
  if (!reader.first_ || begin != reader.first_->offset) return;
  known_start_ = begin;
  first_surroundings_ = reader.first_->surroundings;
}

size_t TextPart::usual_block_size() const {
  // Enough rows that what each column costs for each block does not show.
  return std::clamp(static_cast<size_t>(256 * reader_.layout_.bytes_per_record), kSmallestBlock,
                    kLargestUsualBlock) /
         kFuzzingScale;
}

std::optional<int64_t> TextPart::guess_start(TextBlock& block) const {
  for (size_t size = usual_block_size(); size <= kLongestGuessedRecord; size *= 4) {
    const bool is_last = read_block(*reader_.source_, begin_ - 1, size, block).is_last_block;
    if (const auto record = reader_.file_->guess_record(block)) return begin_ - 1 + *record;
    if (is_last || std::cmp_greater(size, end_ - begin_)) break;
  }
  return std::nullopt;
}

void TextPart::decode(const BatchSink& sink) {
  surveying_ = !typing().converts();
  result_ = {.shape = surveying_ ? Shape{.most_members = typing().most_columns()}
                                 : typing().decided_evidence(),
             .surroundings = first_surroundings_};
  batch_rows_ = 0;
  const int64_t arrays = surveying_ ? 0 : count_arrays(typing().batch_schema()->fields());
  most_batch_rows_ = std::clamp<int64_t>(kSlotsAtOnce / (arrays + 1), 1, kBatchRows);
  dropped_rows_.clear();

  TextBlock block;
  result_.start = known_start_ ? known_start_ : guess_start(block);
  if (!result_.start) return;
  result_.position = batch_start_ = *result_.start;
  if (most_rows_ > 0 && result_.position < end_) read_records(block, sink);
  result_.complete = true;
}

void TextPart::read_records(TextBlock& block, const BatchSink& sink) {
  const auto decoder = reader_.file_->make_decoder(*this, result_.position);
  block_ = &block;
  for (size_t size = 0;;) {
    const int64_t offset = result_.position;
    if (size == 0) {
      size = std::min<size_t>(usual_block_size(), std::max<int64_t>(end_ - offset, 0) + kOverlap);
    }
    Range range = read_block(*reader_.source_, offset, size, block);
    range.stop = static_cast<int32_t>(std::clamp<int64_t>(end_ - offset, 0, INT32_MAX));
    block_lines_ = result_.lines;
    counted_ = {};
    decoder->load(block);
    if (!take_block(*decoder, range, sink)) break;

    if (result_.position > offset) {
      check_passed_over(*reader_.source_, offset - end_);
      size = size > usual_block_size() && 2 * (result_.position - offset) > block.size() ? size : 0;
    } else if (!known_start_ && size >= kLongestGuessedRecord) {
      result_.start.reset();
      return;
    } else {
      size = longer_block(*reader_.source_, offset, size, decoder->record_end(),
                          {.hint = reader_.layout_.too_long_hint, .line = line_at(0)});
    }
  }
  send_batch(*decoder, sink);
}

bool TextPart::take_block(RecordDecoder& decoder, Range range, const BatchSink& sink) {
  for (;;) {
    surveying_ |= !typing().converts();
    range.most_rows = std::min(most_rows_ - result_.rows, most_batch_rows_ - batch_rows_);
    const Taken taken = decoder.take(range);
    check_text(range.begin, taken.end);
    result_.position += taken.end - range.begin;
    result_.rows += taken.rows;
    batch_rows_ += taken.rows;
    range.begin = taken.end;

    result_.has_trailer = taken.reason == Taken::Reason::kLastRecord;
    result_.reached_end =
        result_.has_trailer || (range.is_last_block && taken.end == block_->size());
    if (result_.reached_end || taken.reason == Taken::Reason::kStop || result_.rows == most_rows_) {
      return false;
    }
    if (surveying_ || batch_rows_ == most_batch_rows_ ||
        result_.position - batch_start_ >= kBatchBytes || decoder.slots() >= kBatchSlots) {
      send_batch(decoder, sink);
    }
    if (taken.rows < range.most_rows) return true;
  }
}

void TextPart::check_text(int32_t begin, int32_t end) {
  const TextTally tally = tally_text(block_->view(begin, end));
  result_.lines += tally.line_ends;
  if (tally.is_ascii) return;
  try {
    require_utf8(*block_, begin, end);
  } catch (Error& error) {
    error.problem().line = block_lines_ + error.problem().line.value_or(1);
    throw;
  }
}

void TextPart::send_batch(RecordDecoder& decoder, const BatchSink& sink) {
  const int64_t rows = std::exchange(batch_rows_, 0);
  batch_start_ = result_.position;
  if (surveying_ || rows == 0) return;
  BatchPtr batch = arrow::RecordBatch::Make(typing().batch_schema(), rows, decoder.finish_batch());
  if (!dropped_rows_.empty()) {
    arrow::RecordBatchVector kept;
    int64_t first = 0;
    dropped_rows_.insert(rows);
    for (const int64_t dropped : std::exchange(dropped_rows_, {})) {
      kept.push_back(batch->Slice(first, dropped - first));
      first = dropped + 1;
    }
    batch = unwrap(arrow::ConcatenateRecordBatches(kept));
  }
  sink(std::move(batch));
}

bool TextPart::report_miss() {
  if (typing().stage() == Typing::Stage::kSettled) return false;
  surveying_ = result_.missed = true;
  return true;
}

int64_t TextPart::line_at(int32_t position) {
  // Bad rows come nearly in order, and there may be one on every line.
  if (position < counted_.position) counted_ = {};
  position = std::min(position, block_->size());
  counted_.lines += tally_text(block_->view(counted_.position, position)).line_ends;
  counted_.position = position;
  return 1 + block_lines_ + counted_.lines;
}

void TextPart::reject(int32_t begin, int32_t end, Problem problem, std::optional<int64_t> row) {
  std::string_view record = block_->view(begin, end);
  while (!record.empty() && is_newline(record.back())) record.remove_suffix(1);
  if (!takes_rejects()) {
    // A wrong encoding explains more than the damage that it does.
    check_text(begin, end);
    if (!problem.text) problem.text = utf8_prefix(record, 1024);
    problem.hint += problem.hint.empty() ? "" : "; ";
    problem.hint += "--rejects FILE sets bad rows aside";
    refuse(begin, std::move(problem));
  }
  if (row && !dropped_rows_.insert(*row).second) return;
  if (row) --result_.rows;
  if (surveying_) return;
  problem.line = line_at(begin);
  result_.rejects.push_back({.problem = std::move(problem), .record = std::string(record)});
}

void TextPart::refuse(int32_t position, Problem problem) {
  problem.line = line_at(position);
  throw Error(std::move(problem));
}

bool TextPart::confirm() {
  if (!reader_.stretches_.empty() && !reader_.finished_) {
    // Nothing can check a guess after a gap. A file's last bytes may have no record's start.
    if (!result_.start && end_ != reader_.source_->size()) throw Error("no record was found");
    reader_.position_ = result_.start.value_or(result_.position = end_);
    return true;
  }
  if (!reader_.has_position_) {
    // Whoever has the portion before this one will check the guess.
    if (!result_.start) throw Error("no record was found");
    reader_.begin_at({.offset = *result_.start});
  }
  const int64_t rows_left = reader_.finished_ ? 0 : reader_.inputs_.rows_left();
  // Under a limit, what lies past it must add neither an error nor evidence.
  const bool overran = most_rows_ > rows_left && (!result_.complete || result_.rows >= rows_left);
  const bool is_right =
      result_.start == reader_.position_ && first_surroundings_ == reader_.surroundings_;
  if (is_right && !overran) return true;
  first_surroundings_ = reader_.surroundings_;
  known_start_ = reader_.position_;
  most_rows_ = rows_left;
  return false;
}

void TextPart::locate(Problem& problem) const {
  // An error that names its file came from the source, which counts lines from the very start.
  if (problem.line && problem.file.empty()) *problem.line += reader_.line_ - 1;
}

void TextPart::commit_keys() {
  reader_.inputs_.drop(result_.dropped_keys);
  if (result_.has_match == true) reader_.has_match_ = true;
  if (result_.has_match == false && reader_.unmatched_.empty()) {
    reader_.unmatched_.assign_range(result_.dropped_keys);
  }
  if (reader_.finished_ && !reader_.has_match_ && !reader_.unmatched_.empty()) {
    throw Error(no_match_problem(reader_.unmatched_));
  }
}

std::optional<double> TextPart::commit() {
  TextInputs& inputs = reader_.inputs_;
  std::ranges::stable_sort(result_.rejects, {}, [](const Reject& r) { return r.problem.line; });
  for (Reject& reject : result_.rejects) {
    locate(reject.problem);
    reject.problem.file = reader_.name_;
    inputs.reject(reject);
  }
  for (const std::string& text : result_.notices) inputs.notice(reader_.name_ + ": " + text);
  inputs.count_rows(result_.rows);
  reader_.typing_.add(result_.shape, result_.rows, result_.position - reader_.position_);
  if (result_.missed) reader_.typing_.set_stage(Typing::Stage::kSurveying);

  reader_.position_ = result_.position;
  reader_.surroundings_ = result_.surroundings;
  reader_.line_ += result_.lines;
  if (result_.has_trailer) {
    try {
      reader_.file_->check_trailer(*reader_.source_, result_.position);
    } catch (Error& error) {
      locate(error.problem());
      throw;
    }
  }
  const std::optional<int64_t> size = reader_.source_->size();
  if (result_.reached_end || (size && result_.position >= *size)) reader_.finished_ = true;
  commit_keys();
  reader_.extend_run(result_.lines, result_.rows);
  // The next part looks at the byte before its range.
  reader_.source_->release(end_ - 1);
  return reader_.source_->fraction_at(result_.position);
}

}  // namespace decant
