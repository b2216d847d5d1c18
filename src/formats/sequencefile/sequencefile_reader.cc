#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>

#include "formats/pieces.h"
#include "formats/portion.h"
#include "formats/sequencefile/contents.h"
#include "formats/sequencefile/record_reader.h"
#include "formats/sequencefile/sequencefile.h"
#include "formats/sequencefile/splitter.h"

namespace decant::sequencefile {
namespace {

using hadoop::Header;

constexpr size_t kBatchRows = 4096;

/// What the parts of one pass share.
struct Pass {
  Source& source;
  const Header& header;
  const Contents& contents;
  TextInputs& notices;
  // The parts so far that count, and where their last frame ends.
  std::atomic<int64_t> committed = 0;
  std::atomic<int64_t> end = header.size;
};

class RecordsPart final : public Part {
 public:
  RecordsPart(std::shared_ptr<Pass> pass, const Split& split)
      : pass_(std::move(pass)), split_(split) {}

  void decode(const BatchSink& sink) override {
    RecordReader records(pass_->source, pass_->header, pass_->contents.wanted, split_.begin,
                         split_.end);
    const std::unique_ptr<RecordDecoder> decoder = pass_->contents.make_decoder();
    while (records.next()) {
      const size_t step = records.size() / (records.size() / (kBatchRows + 1) + 1) + 1;
      for (size_t first = 0; first < records.size();) {
        const BatchPtr batch =
            decode_some(*decoder, records, first, std::min(step, records.size() - first));
        first += batch->num_rows();
        hand_on_recast(batch, pass_->contents.batch_schema, Codes::kAll, sink);
      }
    }
    reached_ = records.offset();
    report_ = decoder->report();
  }

  [[nodiscard]] std::optional<int64_t> row_count() const override { return split_.rows; }
  [[nodiscard]] bool is_guess() const override { return split_.is_guess; }

  bool confirm() override {
    if (!split_.is_guess) return true;
    const int64_t begin = pass_->end;
    return std::exchange(split_.begin, begin) == begin;
  }

  [[nodiscard]] std::optional<double> reach() const override {
    return split_.rows ? pass_->source.fraction_at(split_.end) : std::nullopt;
  }

  std::optional<double> commit() override {
    if (report_) report_(pass_->notices);
    pass_->end = reached_;
    ++pass_->committed;
    return pass_->source.fraction_at(reached_);
  }

 private:
  [[nodiscard]] BatchPtr decode_some(RecordDecoder& decoder, const RecordReader& records,
                                     size_t first, size_t count) const {
    const Wanted wanted = pass_->contents.wanted;
    const Cells none{.count = count};
    try {
      return decoder.decode(wanted.keys ? records.keys().slice(first, count) : none,
                            wanted.values ? records.values().slice(first, count) : none);
    } catch (Error& error) {
      Problem& problem = error.problem();
      problem.offset = records.offset_of(first + problem.row.value_or(1) - 1);
      throw;
    }
  }

  std::shared_ptr<Pass> pass_;
  Split split_;
  int64_t reached_ = 0;
  RecordDecoder::Report report_;
};

class SequenceReader final : public Reader, public Divisible {
 public:
  explicit SequenceReader(const ReadRequest& request)
      : source_(request.source),
        notices_(request.text_inputs),
        header_(Header::read(*source_, Header::Kind::kSequenceFile)),
        contents_(find_contents(request, header_)) {}

  [[nodiscard]] SchemaPtr schema() const override { return contents_.schema; }
  [[nodiscard]] SchemaPtr batch_schema() const override { return contents_.batch_schema; }

  /// Only parts that are sure of their ends can be passed over.
  bool read_only(std::span<const Stretch> /*stretches*/) override {
    may_guess_ = false;
    return false;
  }

  bool divide(Portion& portion) override {
    if (!header_.marker.empty()) portion_ = &portion;
    return portion_ != nullptr;
  }

  void start(const PartSize& size) override {
    pass_ = std::make_shared<Pass>(*source_, header_, contents_, notices_);
    splitter_.emplace(*source_, header_, size, may_guess_);
    if (portion_ != nullptr) pass_->end = splitter_->keep_between(portion_->begin, portion_->end);
    parts_ = 0;
  }

  std::unique_ptr<Part> next_part() override {
    if (!splitter_) return nullptr;
    // Parts that are taken one at a time need not guess, and nothing confirms them.
    if (pass_->committed == parts_) splitter_->settle(pass_->end);
    const std::optional<Split> split = splitter_->next();
    if (!split) return nullptr;
    ++parts_;
    return std::make_unique<RecordsPart>(pass_, *split);
  }

 private:
  std::shared_ptr<Source> source_;
  TextInputs& notices_;
  Header header_;
  Contents contents_;
  bool may_guess_ = true;
  const Portion* portion_ = nullptr;
  std::shared_ptr<Pass> pass_;
  std::optional<Splitter> splitter_;
  int64_t parts_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open(const ReadRequest& request) {
  return std::make_unique<SequenceReader>(request);
}

}  // namespace decant::sequencefile
