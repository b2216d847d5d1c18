#include "values/member_index.h"

#include <algorithm>
#include <ranges>

#include "values/byte_scan.h"

namespace decant {

size_t MemberIndex::slot_of(std::string_view key, int occurrence) const {
  const size_t mask = table_.size() - 1;
  size_t slot = (std::hash<std::string_view>()(key) + size_t{0x9E3779B1} * occurrence) & mask;
  for (int entry = 0; (entry = table_[slot]) != 0; slot = (slot + 1) & mask) {
    if (keys_[entry - 1] == key && occurrences_[entry - 1] == occurrence) break;
  }
  return slot;
}

int MemberIndex::find(std::string_view key, int occurrence) const {
  return table_.empty() ? kUnknown : table_[slot_of(key, occurrence)] - 1;
}

int MemberIndex::add(std::string_view key) {
  if (4 * keys_.size() >= table_.size()) {
    table_.assign(std::max<size_t>(16, 2 * table_.size()), 0);
    for (int member = 0; member < size(); ++member) {
      table_[slot_of(keys_[member], occurrences_[member])] = member + 1;
    }
  }
  const int first = find(key, 0);
  const int occurrence = first == kUnknown ? 0 : ++entries_[first + 1].repeats;
  table_[slot_of(key, occurrence)] = size() + 1;
  keys_.emplace_back(key);
  occurrences_.push_back(occurrence);

  Entry& entry = entries_.emplace_back(Entry{.last_object = object_});
  const std::string pattern = '"' + keys_.back() + "\":";
  if (occurrence == 0 && pattern.size() <= sizeof(entry.words) &&
      find_special(key, '"', '\\') == key.size()) {
    entry.words = {};
    std::memcpy(entry.words.data(), pattern.data(), pattern.size());
    std::memset(entry.mask.data(), 0xFF, pattern.size());
    entry.size = static_cast<int32_t>(pattern.size());
  }
  return size() - 1;
}

int32_t MemberIndex::look_up(JsonText& text, int32_t position, int& member, std::string_view& key) {
  position = text.read_key(position, key);
  if (position == JsonText::kFailed) return position;
  int entry = find(key, 0) + 1;
  if (entry != 0 && entries_[entry].last_object == object_) {
    // The occurrences that this object has had are the first ones.
    const auto later = std::views::iota(1, entries_[entry].repeats + 1);
    const auto next = std::ranges::partition_point(
        later, [&](int occurrence) { return was_read(find(key, occurrence)); });
    entry = next == later.end() ? 0 : find(key, *next) + 1;
  }
  if (entry != 0) {
    entries_[entry].last_object = object_;
    entries_[previous_].next = entry;
    previous_ = entry;
  }
  member = entry - 1;
  return position;
}

}  // namespace decant
