#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/portion.h"
#include "formats/reader.h"
#include "formats/text/text_file.h"
#include "formats/text/text_inputs.h"

namespace decant {

/// The request's source as UTF-8.
std::shared_ptr<Source> text_source(const ReadRequest& request);

/// Cuts a text file into byte ranges. A part owns the records that start in its range. It guesses
/// where the first one is, and the guess is confirmed against the end of the part before it.
class TextReader final : public Reader, public Divisible {
 public:
  TextReader(const ReadRequest& request, std::shared_ptr<Source> source, Typing& typing,
             std::unique_ptr<TextFile> file);

  [[nodiscard]] SchemaPtr schema() const override { return typing_.schema(); }
  [[nodiscard]] SchemaPtr batch_schema() const override { return typing_.batch_schema(); }
  bool read_only(std::span<const Stretch> stretches) override;
  bool divide(Portion& portion) override;
  void start(const PartSize& size) override;
  std::unique_ptr<Part> next_part() override;

  /// Whether the last pass reached the end.
  [[nodiscard]] bool is_finished() const { return finished_; }
  /// Whether the last records seem to need other types: totals, or fields that were added late.
  /// Where they start is only a guess, so this is a hint and never evidence.
  bool end_disagrees();

 private:
  friend class TextPart;

  std::unique_ptr<Part> next_stretch();
  [[nodiscard]] int64_t end() const { return portion_ != nullptr ? portion_->end : INT64_MAX; }
  /// Takes the pass to be at a record.
  void begin_at(const Seam& seam);
  /// Tells the portion how far the pass is, after a part of so many lines and rows.
  void extend_run(int64_t lines, int64_t rows);

  std::string name_;
  std::shared_ptr<Source> source_;
  bool is_file_;
  TextInputs& inputs_;
  Typing& typing_;
  std::unique_ptr<TextFile> file_;
  TextFile::Layout layout_;
  int64_t first_line_ = 1;
  std::vector<Stretch> stretches_;
  Portion* portion_ = nullptr;
  std::optional<Seam> first_ = Seam{.offset = layout_.first_record};  // Unless it must be guessed.

  // For the thread that hands out parts.
  int64_t part_bytes_ = 0;
  int64_t next_begin_ = 0;
  size_t next_stretch_ = 0;
  /// Shared with the parts. When the last lets go, the source frees its buffers for the next file.
  std::shared_ptr<Source> lease_;

  // For the thread that commits them: where the next record starts.
  bool has_position_ = false;
  int64_t position_ = 0;
  std::string surroundings_;
  int64_t line_ = 1;
  bool has_match_ = false;  // Of a key with the schema.
  std::vector<std::string> unmatched_;
  std::atomic<bool> finished_ = false;
};

}  // namespace decant
