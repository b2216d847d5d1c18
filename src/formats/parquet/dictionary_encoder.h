#pragma once

#include <cstdint>

#include "formats/parquet/kernels.h"
#include "formats/parquet/value_encoder.h"
#include "values/slot_table.h"

namespace decant {

/// Chooses between a dictionary and PLAIN as values come, for numbers and strings alike.
///
/// Values are kept PLAIN until there are enough to judge; a column that has few in a row group
/// never holds a table for long. The dictionary is given up when it is full, or when new values
/// keep coming as fast as before. The page at hand then becomes PLAIN, and earlier pages stay as
/// they are.
class DictionaryEncoder : public ValueEncoder {
 public:
  [[nodiscard]] size_t pending_bytes() const final { return plain_.size() + 2 * indices_.size(); }
  PageValues end_page(Bytes& page, bool is_last) final;
  [[nodiscard]] DictionaryValues dictionary() const final { return entries(entries_in_pages_); }

 protected:
  static constexpr size_t kMostEntries = 65'000;
  static constexpr size_t kMostBytes = size_t{1} << 20;

  /// Calls `look_up(first, count, indices)` or `write_plain(first, count, bytes)` for runs of the
  /// values. `look_up` returns false if the dictionary is full.
  template <class LookUp, class WritePlain>
  void add_values(size_t count, LookUp look_up, WritePlain write_plain) {
    size_t done = 0;
    while (done < count && mode_ != Mode::kPlain) {
      const size_t run = std::min(count - done, next_review_ - seen_);
      if (mode_ == Mode::kUndecided) {
        write_plain(done, run, plain_);
      } else if (look_up(done, run, indices_.room(run))) {
        indices_.advance(run);
      } else {
        give_up();
        break;
      }
      done += run;
      seen_ += run;
      if (seen_ == next_review_) review();
    }
    if (done < count) write_plain(done, count - done, plain_);
  }

  /// Keeps the dictionary for as long as it has room, whether or not it pays. False if it is too
  /// late.
  bool insist();

  [[nodiscard]] virtual size_t entry_count() const = 0;
  [[nodiscard]] virtual DictionaryValues entries(size_t count) const = 0;
  /// Looks up `count` PLAIN values; false if the dictionary is full.
  virtual bool look_up_plain(const Bytes& plain, size_t count, uint16_t* indices) = 0;
  virtual void write_entries(std::span<const uint16_t> indices, Bytes& plain) const = 0;
  /// Frees all that serves look-ups, and the entries from `keep` on.
  virtual void drop_entries(size_t keep) = 0;
  /// Of the page, which has either indices or PLAIN values.
  virtual PageValues take_bounds(std::span<const uint16_t> indices, const Bytes& plain) = 0;

 private:
  enum class Mode : uint8_t { kUndecided, kDictionary, kPlain };

  static constexpr size_t kGlanceValues = 256;
  static constexpr size_t kTrialValues = 8192;

  void try_dictionary(bool is_all);
  void glance();
  void review();
  void give_up();

  Mode mode_ = Mode::kUndecided;
  Bytes plain_;
  Buffer<uint16_t> indices_;
  size_t seen_ = 0;
  size_t next_review_ = kGlanceValues;
  size_t entries_at_review_ = 0;
  double new_share_ = 1;  // Of the values between the last two reviews.
  size_t entries_in_pages_ = 0;
};

}  // namespace decant
