#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "core/buffer.h"

namespace decant {

/// An open-addressing table of 16-bit entry numbers, from 1; 0 is an empty slot. It is kept sparse,
/// because each collision takes the slow path.
class SlotTable {
 public:
  /// Writes the index, from 0, of each of `count` values. First each value's own slot is tried,
  /// with no branch on the outcome, by the `hash(i)`, `prefetch(entry)` and `is(entry, i)` of the
  /// object that `make_probe()` returns. The others then go through `insert(i)`, in order, which
  /// gives the entry or 0 if there is no room.
  template <class MakeProbe, class Insert>
  bool look_up(size_t count, uint16_t* indices, MakeProbe make_probe, Insert insert) {
    for (size_t first = 0; first < count; first += kRun) {
      const size_t end = std::min(count, first + kRun);
      const Misses misses = slots_.size() <= kCachedSlots
                                ? probe_near(first, end, indices, make_probe())
                                : probe_far(first, end, indices, make_probe());
      for (size_t block = first; block < end; block += 64) {
        for (uint64_t left = misses[(block - first) / 64]; left != 0;
             left ^= std::bit_floor(left)) {
          const size_t i = std::min(end, block + 64) - std::bit_width(left);
          const uint16_t entry = insert(i);
          if (entry == 0) return false;
          indices[i] = entry - 1;
        }
      }
    }
    return true;
  }

  /// The slot of the entry that `matches`, or else the empty one where it belongs.
  template <class Matches>
  uint16_t& find(uint64_t hash, Matches matches) {
    size_t slot = hash >> shift_;
    while (slots_[slot] != 0 && !matches(slots_[slot])) slot = (slot + 1) & (slots_.size() - 1);
    return slots_[slot];
  }

  /// Call after adding an entry; `hash_of(entry)` may be asked for all of them.
  template <class HashOf>
  void make_room(size_t entries, HashOf hash_of) {
    constexpr size_t kMostSlots = size_t{1} << 17;
    if (8 * entries < slots_.size() || slots_.size() == kMostSlots) return;
    const size_t size = std::max<size_t>(1024, 2 * slots_.size());
    slots_.clear();
    slots_.fill(size, 0);
    shift_ = 64 - std::countr_zero(size);
    for (size_t entry = 1; entry <= entries; ++entry) {
      find(hash_of(entry), [](uint16_t) { return false; }) = static_cast<uint16_t>(entry);
    }
  }

 private:
  static constexpr size_t kRun = 512;
  static constexpr size_t kCachedSlots = 8192;

  /// A word for each 64 values, in which the last has the lowest bit.
  using Misses = std::array<uint64_t, kRun / 64>;

  template <class Probe, class EntryOf>
  static Misses compare(size_t first, size_t end, uint16_t* indices, const Probe& probe,
                        EntryOf entry_of) {
    Misses misses;
    for (size_t block = first; block < end; block += 64) {
      const size_t block_end = std::min(end, block + 64);
      uint64_t bits = 0;
#pragma GCC unroll 2
      for (size_t i = block; i < block_end; ++i) {
        const uint16_t entry = entry_of(i);
        bits += bits + (probe.is(entry, i) ? 0 : 1);
        indices[i] = entry - 1;
      }
      misses[(block - first) / 64] = bits;
    }
    return misses;
  }

  template <class Probe>
  [[gnu::noinline, gnu::flatten]] Misses probe_near(size_t first, size_t end, uint16_t* indices,
                                                    const Probe probe) const {
    return compare(first, end, indices, probe,
                   [&probe, slots = slots_.data(), shift = shift_](size_t i) {
                     return slots[probe.hash(i) >> shift];
                   });
  }

  /// A large table is out of cache, so each step is a short loop whose misses overlap.
  template <class Probe>
  [[gnu::noinline, gnu::flatten]] Misses probe_far(size_t first, size_t end, uint16_t* indices,
                                                   const Probe probe) const {
    const uint16_t* const slots = slots_.data();
    const int shift = shift_;
    std::array<uint32_t, kRun> places;
    for (size_t i = first; i < end; ++i) {
      places[i - first] = static_cast<uint32_t>(probe.hash(i) >> shift);
      __builtin_prefetch(slots + places[i - first]);
    }
    for (size_t i = first; i < end; ++i) probe.prefetch(indices[i] = slots[places[i - first]]);
    return compare(first, end, indices, probe, [indices](size_t i) { return indices[i]; });
  }

  Buffer<uint16_t> slots_;
  int shift_ = 0;
};

}  // namespace decant
