#include "formats/orc/stripe_reader.h"

#include <algorithm>

#include "io/held_source.h"

namespace decant::orc {
namespace {

class StripeCursor final : public ColumnCursor {
 public:
  StripeCursor(const StripeContext& context, const StripeInformation& stripe,
               const ColumnPart& source, int64_t most_passed)
      : reader_(make_top_reader(context, *source.column, source.type)),
        rows_(stripe.rows),
        group_rows_(stripe.has_index() ? context.file.group_rows : 0),
        most_passed_(most_passed) {}

  DataPtr read(int64_t first, const Picks& rows) override {
    const int64_t group = group_rows_ == 0 ? 0 : first / group_rows_;
    if (group * group_rows_ > next_row_ && reader_->can_seek(group)) {
      reader_->seek(group);
      next_row_ = group * group_rows_;
    }
    while (next_row_ < first) read_next(Picks::none(std::min(first - next_row_, most_passed_)));
    DataPtr values = read_next(rows);
    if (next_row_ == rows_) reader_->require_end();
    return values;
  }

 private:
  DataPtr read_next(const Picks& rows) {
    next_row_ += static_cast<int64_t>(rows.length());
    return reader_->read(Presence::all(rows));
  }

  std::unique_ptr<ColumnReader> reader_;
  int64_t rows_;
  int64_t group_rows_;
  int64_t most_passed_;
  int64_t next_row_ = 0;
};

/// Small streams are fetched at once: all of a small stripe's, or else those of a small index.
Storage storage_of(const File& file, const StripeInformation& stripe, bool needs_index) {
  constexpr int64_t kMostHeld = int64_t{256} << 10;
  const int64_t whole = stripe.footer.end() - stripe.offset;
  const int64_t index = needs_index && stripe.index_size <= kMostHeld ? stripe.index_size : 0;
  Storage storage = file.storage;
  storage.source = with_held(storage.source, stripe.offset, whole <= kMostHeld ? whole : index);
  return storage;
}

}  // namespace

int64_t read_range(const File& file, const StripeRange& range, std::span<const ColumnPart> sources,
                   const Sieve& sieve, int64_t row_bytes, const BatchSink& sink) {
  const StripeInformation& stripe = *range.stripe;
  const StripeFooter footer(file, stripe);
  const Storage storage =
      storage_of(file, stripe, sieve.filter() != nullptr || range.runs[0].first > 0);
  const StripeContext context{
      .file = file, .storage = storage, .footer = footer, .cache = *range.cache};
  constexpr int64_t kMostPassedBytes = int64_t{16} << 20;
  const int64_t most_passed = std::clamp<int64_t>(kMostPassedBytes / (row_bytes + 1), 1, 16'384);
  std::vector<std::unique_ptr<ColumnCursor>> cursors;
  const auto open = [&]() -> Sieve::Cursors {
    cursors.clear();
    for (const ColumnPart& source : sources) {
      cursors.push_back(std::make_unique<StripeCursor>(context, stripe, source, most_passed));
    }
    return cursors;
  };
  const int64_t stored = stripe.footer.end() - stripe.offset;
  return sieve.read(range.runs, {.open = open, .stored_bytes = stored, .row_bytes = row_bytes},
                    sink);
}

}  // namespace decant::orc
