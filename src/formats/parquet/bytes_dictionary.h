#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "formats/parquet/dictionary_encoder.h"

namespace decant {

/// Distinct byte strings in PLAIN encoding. Every string given to it needs 32 bytes of slack.
class BytesDictionary {
 public:
  /// Fixed-length values have no length before them.
  explicit BytesDictionary(bool has_lengths) : prefix_(has_lengths ? 4 : 0) {}

  [[nodiscard]] size_t size() const { return entries_.empty() ? 0 : entries_.size() - 1; }
  std::string_view operator[](size_t index) const {
    const Entry& entry = entries_[index + 1];
    return {plain_.data() + entry.offset, entry.key.size};
  }
  [[nodiscard]] std::string_view plain(size_t count) const {
    return plain_.bytes().substr(
        0, count == 0 ? 0 : entries_[count].offset + entries_[count].key.size);
  }

  /// Looks up `value(0)` to `value(count - 1)`, adding the new ones. False if they do not fit.
  template <class Value>
  bool look_up(size_t count, Value value, size_t most_entries, size_t most_bytes,
               uint16_t* indices) {
    if (entries_.empty()) {
      entries_.push({.key = {.size = UINT32_MAX}});  // Where empty slots lead; it matches nothing.
      table_.make_room(0, std::identity());
    }
    for (size_t i = 0; i < count; ++i) {
      const std::string_view text = value(i);
      const Key key = key_of(text);
      const uint64_t hash = hash_of(key, text);
      uint16_t entry = table_.slots()[hash >> table_.shift()];
      if (!matches(entries_[entry], key, text)) [[unlikely]] {
        entry = insert(text, key, hash,
                       size() < most_entries && plain_.size() + text.size() <= most_bytes);
        if (entry == 0) return false;
      }
      indices[i] = entry - 1;
    }
    return true;
  }

  void drop(size_t keep) {
    table_ = {};
    if (keep > 0) return;
    entries_ = {};
    plain_ = {};
  }

 private:
  static constexpr size_t kKeyBytes = 24;

  /// A string's first bytes, padded with zeros. Most strings that repeat are compared by this
  /// alone.
  struct Key {
    std::array<uint64_t, kKeyBytes / 8> words{};
    uint32_t size = 0;
  };
  struct Entry {
    [[no_unique_address]] Key key;
    uint32_t offset = 0;
  };

  static Key key_of(std::string_view text) {
    static constexpr auto kMasks = [] {
      std::array<uint8_t, 2 * kKeyBytes> masks{};
      std::fill_n(masks.begin(), kKeyBytes, 0xFF);
      return masks;
    }();
    const uint8_t* const mask = kMasks.data() + kKeyBytes - std::min(text.size(), kKeyBytes);
    const auto word = [&](size_t at) {
      return load<uint64_t>(text.data() + at) & load<uint64_t>(mask + at);
    };
    return {.words = {word(0), word(8), word(16)}, .size = static_cast<uint32_t>(text.size())};
  }

  static uint64_t mix(uint64_t a, uint64_t b) {
    const auto product =
        static_cast<unsigned __int128>(a ^ 0x9E3779B97F4A7C15) * (b ^ 0xD6E8FEB86659FD93);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }

  static uint64_t hash_of(const Key& key, std::string_view text) {
    uint64_t hash = mix(key.words[0], key.words[1]) + key.words[2];
    for (size_t end = text.size(); end > kKeyBytes; end -= 16) {
      hash = mix(load<uint64_t>(&text[end - 16]) ^ hash, load<uint64_t>(&text[end - 8]));
    }
    return hash * 0x9E3779B97F4A7C15;
  }

  [[nodiscard]] bool matches(const Entry& entry, const Key& key, std::string_view text) const {
    const Key& own = entry.key;
    const uint64_t difference = (own.words[0] ^ key.words[0]) | (own.words[1] ^ key.words[1]) |
                                (own.words[2] ^ key.words[2]) | (own.size ^ key.size);
    return difference == 0 && (text.size() <= kKeyBytes ||
                               std::memcmp(&plain_[entry.offset], text.data(), text.size()) == 0);
  }

  /// 0 if the string is new and there is no room.
  [[gnu::noinline]] uint16_t insert(std::string_view text, Key key, uint64_t hash, bool has_room) {
    uint16_t& slot =
        table_.find(hash, [&](uint16_t entry) { return matches(entries_[entry], key, text); });
    if (slot != 0 || !has_room) return slot;
    const auto entry = slot = static_cast<uint16_t>(entries_.size());
    store(plain_.extend(prefix_), key.size);
    entries_.push({.key = key, .offset = static_cast<uint32_t>(plain_.size())});
    copy_with_slack(plain_.extend(text.size()), text.data(), text.size());
    table_.make_room(
        size(), [&](size_t other) { return hash_of(entries_[other].key, (*this)[other - 1]); });
    return entry;
  }

  size_t prefix_;
  Buffer<Entry> entries_;
  Bytes plain_;
  SlotTable table_;
};

}  // namespace decant
