#pragma once

// Typed values that have no schema, such as Ion's and Python's. A format walks them twice with one
// template: into a LooseShape, which finds their type, and into a LooseColumn of that type. Both
// give a `Place`, a small handle that takes one value:
//
//   place.null();  place.boolean(true);  place.integer(1);  place.real(0.5);  place.text("a");
//   auto list = place.list();      walk(list.item());                     list.end();
//   auto record = place.record();  walk(record.member("a"));              record.end();
//   auto map = place.map();        walk(map.key());  walk(map.value());   map.end();
//
// The walk checks that text is UTF-8, and bounds its own recursion.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "values/calendar.h"
#include "values/member_index.h"

namespace decant {

struct LooseKind {
  enum Id : uint8_t {
    kBool,
    kInteger,
    kDecimal,
    kFloat,
    kText,
    kBytes,
    kUuid,
    kDate,
    kTime,  ///< This one and the next three are given as a LooseTime.
    kTimestamp,
    kInstant,
    kDuration,
    kList,
    kRecord,
    kMap,
    kCount,
  };
};

/// A number of any size: the digits, times ten to the power of minus `scale`.
struct LooseDigits {
  bool negative = false;
  std::string_view digits;  ///< Without zeros in front, so that zero has none.
  int32_t scale = 0;

  /// "1.50" or "15E400": the digits and the scale can be read back from it.
  [[nodiscard]] std::string text() const;
};

/// The digits of an unsigned big-endian number. Throws if it is so long that this would be slow.
std::string decimal_digits(std::string_view magnitude);

inline uint64_t magnitude_of(int64_t value) {
  return value < 0 ? -static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

/// Since 1970 or since midnight, or a length of time.
struct LooseTime {
  int64_t seconds = 0;
  int32_t nanos = 0;  ///< From 0 to 999,999,999, also where `seconds` is negative.
  /// Of the fraction as the format has it. They choose the unit; 10 stands for any that are finer.
  int digits = 6;

  [[nodiscard]] __int128 total_nanos() const { return __int128{seconds} * kNanosPerSecond + nanos; }
  /// In ISO 8601, for a column whose values no unit holds.
  [[nodiscard]] std::string text(LooseKind::Id kind) const;
};

/// The keys of the records at one place. Each remembers which one followed it, which is tried
/// first.
class LooseKeys {
 public:
  static constexpr int kUnknown = MemberIndex::kUnknown;

  [[nodiscard]] const MemberIndex& index() const { return index_; }

  void begin_record() {
    ++record_;
    previous_ = 0;
  }

  /// The member for the next occurrence of `key` in this record.
  int next(std::string_view key) {
    const int expected = entries_[previous_].next;
    if (expected == 0 || entries_[expected].last_record == record_ ||
        index_.key(expected - 1) != key) [[unlikely]] {
      return look_up(key);
    }
    entries_[expected].last_record = record_;
    previous_ = expected;
    return expected - 1;
  }

  /// Adds the next occurrence of `key`, as one that this record has had.
  int add(std::string_view key);

 private:
  struct Entry {
    int64_t last_record = 0;
    int next = 0;
    // On a key's first occurrence: how many more `repeating_record` has had.
    int repeats = 0;
    int64_t repeating_record = 0;
  };

  int look_up(std::string_view key);

  MemberIndex index_;
  // Entry 0 stands for the start of a record; member i has entry i + 1.
  std::vector<Entry> entries_ = std::vector<Entry>(1);
  int64_t record_ = 0;
  int previous_ = 0;
};

}  // namespace decant
