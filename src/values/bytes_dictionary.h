#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>

#include "values/slot_table.h"

namespace decant {

/// Distinct byte strings in PLAIN encoding. Every string given to it needs 64 bytes of slack.
class BytesDictionary {
 public:
  /// Fixed-length values have no length before them.
  explicit BytesDictionary(bool has_lengths) : prefix_(has_lengths ? 4 : 0) {}

  [[nodiscard]] size_t size() const { return entries_.empty() ? 0 : entries_.size() - 1; }
  std::string_view operator[](size_t index) const { return text_of(entries_[index + 1]); }
  [[nodiscard]] std::string_view plain(size_t count) const {
    return plain_.bytes().substr(0, count == 0 ? 0 : entries_[count].offset + entries_[count].size);
  }

  /// Looks up `value(0)` to `value(count - 1)`, adding the new ones. False if they do not fit.
  template <class Value>
  bool look_up(size_t count, Value value, size_t most_entries, size_t most_bytes,
               uint16_t* indices) {
    if (entries_.empty()) {
      entries_.push({.size = UINT32_MAX});  // Where empty slots lead; it matches nothing.
      plain_.room(0);
      table_.make_room(0, std::identity());
    }
    const auto insert_value = [&](size_t i) {
      const std::string_view text = value(i);
      return insert(text, size() < most_entries && plain_.size() + text.size() <= most_bytes);
    };
    const auto with_words = [&]<size_t kWords> {
      const auto probe = [&] {
        return Probe<kWords, Value>{value, entries_.data(), plain_.data()};
      };
      return table_.look_up(count, indices, probe, insert_value);
    };
    if (longest_ <= 8) return with_words.template operator()<1>();
    if (longest_ <= 16) return with_words.template operator()<2>();
    if (longest_ <= 32) return with_words.template operator()<4>();
    return with_words.template operator()<kMostWords>();
  }

  void drop(size_t keep) {
    table_ = {};
    if (keep > 0) return;
    longest_ = 0;
    entries_ = {};
    plain_ = {};
  }

 private:
  static constexpr size_t kMostWords = 6;

  struct Entry {
    uint32_t offset = 0;
    uint32_t size = 0;
  };

  /// A string's first words, padded with zeros, so that no branch depends on its length. Zero words
  /// add nothing to the hash, so it is the same for any number of words that covers the string.
  template <size_t kWords>
  class Key {
   public:
    explicit Key(std::string_view text)
        : text_(text), mask_(kMasks.data() + 8 * kMostWords - std::min(text.size(), 8 * kWords)) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kWords; ++i) words_[i] = word(text.data(), i);
    }

    [[nodiscard]] uint64_t hash() const {
      constexpr std::array<uint64_t, kMostWords> kFactors{0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93,
                                                          0xA24BAED4963EE407, 0xC2B2AE3D27D4EB4F,
                                                          0xE7037ED1A0B428DB, 0x8EBC6AF09C88C6E3};
      uint64_t hash = 0;
#pragma GCC unroll 8
      for (size_t i = 0; i < kWords; ++i) hash += words_[i] * kFactors[i];
      for (size_t end = text_.size(); kWords == kMostWords && end > 8 * kWords; end -= 8) {
        hash = (std::rotl(hash, 29) ^ load<uint64_t>(&text_[end - 8])) * kFactors[0];
      }
      return hash;
    }

    /// With fewer than the most words, a string that they do not cover is never equal.
    [[nodiscard]] bool is(const char* other, size_t size) const {
      if (kWords == kMostWords && text_.size() > 8 * kWords)
        return text_ == std::string_view(other, size);
      uint64_t difference = (size ^ text_.size()) | uint64_t{size > 8 * kWords};
#pragma GCC unroll 8
      for (size_t i = 0; i < kWords; ++i) difference |= word(other, i) ^ words_[i];
      return difference == 0;
    }

   private:
    static constexpr auto kMasks = [] {
      std::array<uint8_t, 16 * kMostWords> masks{};
      std::fill_n(masks.begin(), 8 * kMostWords, 0xFF);
      return masks;
    }();

    [[nodiscard]] uint64_t word(const char* text, size_t i) const {
      return load<uint64_t>(text + 8 * i) & load<uint64_t>(mask_ + 8 * i);
    }

    std::string_view text_;
    const uint8_t* mask_;
    std::array<uint64_t, kWords> words_;
  };

  template <size_t kWords, class Value>
  struct Probe {
    Value value;
    const Entry* entries;
    const char* plain;

    [[nodiscard]] uint64_t hash(size_t i) const { return Key<kWords>(value(i)).hash(); }
    void prefetch(uint16_t entry) const { __builtin_prefetch(plain + entries[entry].offset); }
    [[nodiscard]] bool is(uint16_t entry, size_t i) const {
      return Key<kWords>(value(i)).is(plain + entries[entry].offset, entries[entry].size);
    }
  };

  [[nodiscard]] std::string_view text_of(Entry entry) const {
    return {plain_.data() + entry.offset, entry.size};
  }

  /// 0 if the string is new and there is no room.
  [[gnu::noinline]] uint16_t insert(std::string_view text, bool has_room) {
    const Key<kMostWords> key(text);
    uint16_t& slot = table_.find(key.hash(), [&](uint16_t entry) {
      return key.is(&plain_[entries_[entry].offset], entries_[entry].size);
    });
    if (slot != 0 || !has_room) return slot;
    const auto entry = slot = static_cast<uint16_t>(entries_.size());
    const auto length = static_cast<uint32_t>(text.size());
    store(plain_.extend(prefix_), length);
    entries_.push({.offset = static_cast<uint32_t>(plain_.size()), .size = length});
    copy_with_slack(plain_.extend(length), text.data(), length);
    longest_ = std::max(longest_, text.size());
    table_.make_room(
        size(), [&](size_t other) { return Key<kMostWords>(text_of(entries_[other])).hash(); });
    return entry;
  }

  size_t prefix_;
  size_t longest_ = 0;
  Buffer<Entry> entries_;
  Bytes plain_;
  SlotTable table_;
};

}  // namespace decant
