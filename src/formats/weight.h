#pragma once

// What values take on their way to a writer, once their dictionaries, runs and views are spelled
// out. Readers spend their Allowance by this measure, and writers hold their rows to it.

#include <arrow/array/data.h>

#include <cstdint>
#include <span>

#include "formats/allowance.h"

namespace decant {

/// For each array that has a slot for a list's item: its levels, its offset, its position.
constexpr int64_t kSlotWeight = 16;

/// Of one item of a list, without its strings' bytes and the items of its own lists.
int64_t item_weight(const arrow::DataType& type);

/// Of some rows of a valid batch. It stops counting soon after `most`.
double weight_of_rows(const arrow::RecordBatch& batch, int64_t first, int64_t count, double most);

/// Spends on the strings that a dictionary's codes stand for.
class CodeScales {
 public:
  CodeScales() = default;
  /// It has no offset, and outlives this.
  explicit CodeScales(const arrow::ArrayData& dictionary);

  /// The batch has `before` codes already. Few or short strings are not worth a look.
  template <class Code>
  void spend_on(std::span<const Code> codes, size_t before = 0) const {
    constexpr size_t kUncounted = size_t{4} << 20;
    if ((before + codes.size()) * longest_ <= kUncounted) return;
    uint64_t bytes = 0;
    for (const Code code : codes) bytes += starts_[code + 1] - starts_[code];
    Allowance::spend(bytes);
  }

 private:
  const int32_t* starts_ = nullptr;
  size_t longest_ = 0;
};

/// For a writer, which must not pack a row so tightly that a reader would refuse it.
class HeaviestRow {
 public:
  void add(const arrow::RecordBatch& batch);
  /// `stored` is the size of all the rows in the file.
  void require_readable(size_t stored) const;

 private:
  double weight_ = 0;
};

/// Throws unless a reader would take a piece of `size` bytes that is stored in so few.
void require_readable_size(size_t size, size_t stored);

}  // namespace decant
