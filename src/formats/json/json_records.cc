#include "formats/json/json_records.h"

#include <algorithm>

#include "core/strings.h"
#include "formats/json/slips.h"
#include "formats/json/value_end.h"
#include "formats/text/slots.h"
#include "values/json_decoder.h"

namespace decant {
namespace {

constexpr int32_t kFailed = JsonText::kFailed;

MaySkip unwanted_keys(const ColumnChoice& choice) {
  if (!choice.is_partial) return nullptr;
  return [&choice](const std::string& path, std::string_view key) {
    if (path.empty()) return choice.declared || !choice.selects(std::string(key));
    return !choice.wants_path(path + "." + std::string(key));
  };
}

class JsonRecords final : public RecordDecoder {
 public:
  JsonRecords(const JsonPlan& plan, PartContext& context, bool is_first)
      : plan_(plan), context_(context), state_(is_first ? State::kAtStart : State::kBeforeRecord) {
    const Typing& typing = context.typing();
    const ColumnChoice& choice = typing.choice();
    if (context.is_surveying() || choice.rows_only) return;
    const bool whole = choice.declared ? plan.declares_whole_records : typing.has_whole_records();
    bytes_at_once_ = 2 * items_at_once(*typing.batch_schema());
    TextRules rules = plan.rules;
    rules.dropped_keys = context.dropped_keys();
    if (whole && !typing.columns().empty()) {
      decoder_ = std::make_unique<JsonDecoder>(typing.columns()[0], &context.shape(), rules);
    } else {
      decoder_ = std::make_unique<JsonDecoder>(typing.columns(), unwanted_keys(choice),
                                               context.shape(), rules);
      watches_keys_ = choice.is_reading() && choice.selects_all();
    }
  }

  void load(TextBlock& block) override {
    text_.load(block);
    checked_until_ = 0;
  }

  Taken take(const Range& range) override {
    const State state = state_;
    const bool was_surveying = context_.is_surveying();
    const Taken taken = take_records(range);
    if (decoder_ && !context_.is_surveying()) flush();
    if (watches_keys_ && taken.rows > 0) context_.report_keys(decoder_->has_read_column());
    if (context_.is_surveying() == was_surveying) return taken;
    state_ = state;
    return take_records(range);
  }

  [[nodiscard]] RecordEnd record_end() const override { return json_value_end(); }

  [[nodiscard]] int64_t slots() const override { return decoder_ ? decoder_->slots() : 0; }

  arrow::ArrayDataVector finish_batch() override {
    if (!decoder_) return {};
    arrow::ArrayDataVector arrays = decoder_->finish();
    arrays.resize(context_.typing().columns().size());
    return arrays;
  }

 private:
  enum class State : uint8_t { kAtStart, kBeforeRecord, kAfterRecord };

  Taken take_records(const Range& range) {
    const bool was_surveying = context_.is_surveying();
    extents_.clear();
    Taken taken{.end = range.begin};
    int64_t next_look = range.begin + bytes_at_once_;
    while (taken.rows < range.most_rows && find_record(range, taken)) {
      const int32_t begin = taken.end;
      const bool is_sound = !context_.takes_rejects() || check_ahead(begin);
      int32_t end = is_sound ? read(begin) : kFailed;
      if (end != kFailed) {
        extents_.push({.before = begin - 1, .end = end});
        ++taken.rows;
      } else {
        end = is_sound ? recover(begin, range) : set_bad_line_aside(begin, range);
        if (end == kFailed || context_.is_surveying() != was_surveying) break;
      }
      taken.end = end;
      state_ = State::kAfterRecord;
      if (end < next_look) continue;
      if (is_full(begin, end)) break;
      next_look = end + bytes_at_once_;
    }
    return taken;
  }

  /// Whether the batch should end with this record.
  bool is_full(int32_t begin, int32_t end) {
    if (context_.is_surveying()) return false;
    const int64_t count = slots();
    if (const auto problem = sparseness_problem(count, end - begin))
      context_.refuse(begin, *problem);
    return count >= kSlotsAtOnce;
  }

  /// Moves to the start of the next record, if it is this part's and in this block.
  bool find_record(const Range& range, Taken& taken) {
    int32_t& at = taken.end;
    at = text_.skip_space(at);
    if (plan_.in_array && state_ != State::kBeforeRecord && text_[at] == ']') {
      ++at;
      taken.reason = Taken::Reason::kLastRecord;
      return false;
    }
    if (plan_.in_array && state_ == State::kAfterRecord && at < text_.size()) {
      if (text_[at] != ',') refuse_at(at, "expected ',' or ']'");
      at = text_.skip_space(at + 1);
      state_ = State::kBeforeRecord;
    }
    if (at >= text_.size()) {
      if (plan_.in_array && range.is_last_block) {
        context_.refuse(std::max(at - 1, 0), {.reason = "the file is cut: the array does not end"});
      }
      return false;
    }
    if (at >= range.stop) taken.reason = Taken::Reason::kStop;
    return at < range.stop;
  }

  /// Whether all is JSON to the end of the line. No part of a line that is set aside may become a
  /// row, or leave evidence.
  bool check_ahead(int32_t position) {
    while (plan_.by_lines && position >= checked_until_) {
      const int32_t end = text_.skip_value(position);
      if (end == kFailed) return false;
      position = text_.skip_space(end);
      if (position >= text_.size() ||
          text_.view(end, position).find_first_of("\r\n") != std::string_view::npos) {
        checked_until_ = position;
        break;
      }
    }
    return true;
  }

  int32_t read(int32_t position) {
    if (!context_.is_surveying()) {
      return decoder_ ? decoder_->decode(text_, position) : text_.skip_value(position);
    }

    return context_.shape().survey(text_, position, plan_.rules, added_keys_);
  }

  /// After a record failed: where to go on, or kFailed if the block must be longer.
  int32_t recover(int32_t begin, const Range& range) {
    const std::optional<Problem> mismatch = decoder_ ? decoder_->take_mismatch() : std::nullopt;
    if (!mismatch && text_.was_cut() && !range.is_last_block) return kFailed;
    if (const int32_t end = text_.skip_value(begin); end != kFailed) {
      if (!context_.report_miss()) {
        context_.reject(begin, end,
                        mismatch.value_or(Problem{.reason = "the record does not fit"}));
      }
      return end;
    }
    return set_bad_line_aside(begin, range);
  }

  int32_t set_bad_line_aside(int32_t begin, const Range& range) {
    if (text_.was_cut() && !range.is_last_block) return kFailed;
    const JsonText::Failure failure = text_.failure();
    if (!plan_.in_array && !context_.takes_rejects() && text_[begin] == ',') {
      context_.refuse(begin, {.reason = "a comma follows a record that is in no array",
                              .hint = "put [ and ] around the records, or leave the commas out"});
    }
    const std::string_view rest = text_.view(begin, text_.size());
    const size_t length = rest.find_first_of("\r\n");
    const bool runs_out =
        text_.was_cut() || (range.lacks_line_end && failure.position >= last_token());
    if (runs_out &&
        (!plan_.by_lines || rest.find_first_not_of(" \t\r\n", length) == std::string_view::npos)) {
      context_.refuse(plan_.by_lines ? begin : text_.size() - 1,
                      {.reason = "the file is cut: it ends inside a record",
                       .text = std::string(rest.substr(0, length))});
    }
    if (!plan_.by_lines || !context_.takes_rejects()) {
      const bool ran_on = plan_.by_lines && length != std::string_view::npos &&
                          std::cmp_greater(failure.position - begin, length);
      if (!ran_on) refuse_at(failure.position, failure.reason);
    }
    if (length == std::string_view::npos) return kFailed;
    const int32_t end = begin + static_cast<int32_t>(length);
    const std::string_view reason =
        failure.position > end ? "the line ends inside a record" : failure.reason;
    context_.reject(begin, end, {.reason = std::string(reason)});
    return end;
  }

  /// Where the block's last word starts: a failure from there on may be only that it was cut.
  [[nodiscard]] int32_t last_token() const {
    const std::string_view all = text_.view(0, text_.size() - 1);
    return static_cast<int32_t>(all.find_last_of(",:[]{}\" \t\r\n") + 1);
  }

  void refuse_at(int32_t position, std::string_view reason) {
    const std::string_view rest = utf8_prefix(text_.view(position, text_.size()), 40);
    context_.refuse(position, {.reason = std::string(name_slip(rest).value_or(reason)),
                               .hint = plan_.by_lines ? "--rejects FILE sets bad lines aside" : "",
                               .text = std::string(rest.substr(0, rest.find_first_of("\r\n")))});
  }

  void flush() {
    std::vector<JsonDecoder::Misfit> misfits;
    decoder_->flush(text_, misfits);
    const auto is_inferred = [](const JsonDecoder::Misfit& misfit) { return misfit.is_inferred; };
    if (std::ranges::any_of(misfits, is_inferred) && context_.report_miss()) return;
    std::ranges::stable_sort(misfits, {}, &JsonDecoder::Misfit::row);
    const int64_t first_row = decoder_->rows() - std::ssize(extents_);
    for (auto& [row, problem, inferred] : misfits) {
      const Marks extent = extents_[row - first_row];
      if (text_.skip_value(extent.before + 1) == kFailed) {
        problem = {.reason = std::string(text_.failure().reason), .text = problem.text};
      }
      context_.reject(extent.before + 1, extent.end, std::move(problem), row);
    }
  }

  const JsonPlan& plan_;
  PartContext& context_;
  State state_;
  bool watches_keys_ = false;
  int32_t checked_until_ = 0;
  int64_t added_keys_ = 0;
  int64_t bytes_at_once_ = INT32_MAX;  // Between two looks at the slots.
  JsonText text_;
  std::unique_ptr<JsonDecoder> decoder_;
  Buffer<Marks> extents_;  // Of the rows since the last flush.
};

}  // namespace

std::unique_ptr<RecordDecoder> make_json_records(const JsonPlan& plan, PartContext& context,
                                                 bool is_first) {
  return std::make_unique<JsonRecords>(plan, context, is_first);
}

}  // namespace decant
