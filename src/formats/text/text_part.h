#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/text/text_reader.h"

namespace decant {

/// The records that start between two offsets of a text file. They are read in blocks small enough
/// to stay in cache from the read to the last column's conversion.
class TextPart final : public Part, public PartContext {
 public:
  /// How far past its end a part reads, to finish its last record without another block.
  static constexpr int64_t kOverlap = int64_t{64} << 10;

  TextPart(TextReader& reader, int64_t begin, int64_t end);

  void decode(const BatchSink& sink) override;
  [[nodiscard]] bool is_guess() const override { return true; }
  bool confirm() override;
  void locate(Problem& problem) const override;
  std::optional<double> commit() override;

  [[nodiscard]] const Typing& typing() const override { return reader_.typing_; }
  Shape& shape() override { return result_.shape; }
  std::string& surroundings() override { return result_.surroundings; }
  [[nodiscard]] bool is_surveying() const override { return surveying_; }
  bool report_miss() override;
  [[nodiscard]] bool takes_rejects() const override { return reader_.inputs_.takes_rejects(); }
  void reject(int32_t begin, int32_t end, Problem problem, std::optional<int64_t> row) override;
  [[noreturn]] void refuse(int32_t position, Problem problem) override;
  Names* dropped_keys() override {
    return typing().choice().is_reading() ? &result_.dropped_keys : nullptr;
  }
  void report_keys(bool any_matched) override { result_.has_match = any_matched; }
  void notice(std::string_view text) override { result_.notices.emplace(text); }

 private:
  struct Result {
    std::optional<int64_t> start;  // Unset if no guess could be made, or a guess was given up.
    int64_t position = 0;          // After the records taken so far.
    int64_t lines = 0;
    int64_t rows = 0;
    bool complete = false;
    bool reached_end = false;
    bool has_trailer = false;
    bool missed = false;
    std::optional<bool> has_match;
    Names dropped_keys;
    Shape shape;
    std::string surroundings;
    std::vector<Reject> rejects;
    std::set<std::string> notices;
  };

  std::optional<int64_t> guess_start(TextBlock& block) const;
  void read_records(TextBlock& block, const BatchSink& sink);
  /// Returns whether the part goes on.
  bool take_block(RecordDecoder& decoder, Range range, const BatchSink& sink);
  void check_text(int32_t begin, int32_t end);
  void send_batch(RecordDecoder& decoder, const BatchSink& sink);
  void commit_keys();
  int64_t line_at(int32_t position);
  [[nodiscard]] size_t usual_block_size() const;

  TextReader& reader_;
  std::shared_ptr<Source> lease_ = reader_.lease_;
  int64_t begin_;
  int64_t end_;
  std::optional<int64_t> known_start_;
  std::string first_surroundings_;
  int64_t most_rows_;
  bool surveying_ = false;
  Result result_;

  const TextBlock* block_ = nullptr;
  int64_t block_lines_ = 0;  // The part's lines before the block.
  struct {
    int32_t position = 0;
    int64_t lines = 0;
  } counted_;  // In the block.
  int64_t most_batch_rows_ = 0;
  int64_t batch_rows_ = 0;
  int64_t batch_start_ = 0;
  std::set<int64_t> dropped_rows_;
};

}  // namespace decant
