#pragma once

// Values as bytes, between processes of one build of decant. A struct lists its members once, in a
// function `members(archive, value)`, which both directions call.

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "decant/error.h"

namespace decant::cluster {

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;

class Archive {
 public:
  /// For packing.
  Archive() = default;
  /// For unpacking.
  explicit Archive(std::string_view bytes) : unread_(bytes), is_reading_(true) {}

  [[nodiscard]] bool is_reading() const { return is_reading_; }
  std::string take_bytes() { return std::move(written_); }

  /// Packing changes none of them.
  template <class... Values>
  void operator()(Values&... values) {
    (pass(values), ...);
  }

  /// For a value that travels as a string.
  template <class T, class ToText, class FromText>
  void as_text(T& value, const ToText& to_text, const FromText& from_text) {
    std::string text = is_reading_ || !value ? std::string() : std::string(to_text(value));
    pass(text);
    if (is_reading_) value = text.empty() ? nullptr : from_text(text);
  }

 private:
  void pass_bytes(void* bytes, size_t size) {
    if (!is_reading_) {
      written_.append(static_cast<const char*>(bytes), size);
      return;
    }
    require(size);
    std::memcpy(bytes, unread_.data(), size);
    unread_.remove_prefix(size);
  }

  void require(size_t size) const {
    if (size > unread_.size()) throw Error("a message between the job's machines is cut");
  }

  size_t pass_size(size_t size) {
    pass(size);
    if (is_reading_) require(size);
    return size;
  }

  template <class T>
  void pass(T& value) {
    if constexpr (Plain<T>) {
      pass_bytes(&value, sizeof value);
    } else {
      members(*this, value);
    }
  }

  void pass(std::string& text) {
    text.resize(pass_size(text.size()));
    pass_bytes(text.data(), text.size());
  }

  template <class T>
  void pass(std::optional<T>& value) {
    bool is_set = value.has_value();
    pass(is_set);
    if (is_set) pass(value ? *value : value.emplace());
  }

  template <class T>
  void pass(std::vector<T>& values) {
    values.resize(pass_size(values.size()));
    for (T& value : values) pass(value);
  }

  template <class Item, class Container>
  void pass_copies(Container& values) {
    std::vector<Item> items(values.begin(), values.end());
    pass(items);
    if (is_reading_) values = Container(items.begin(), items.end());
  }
  void pass(std::vector<bool>& values) { pass_copies<uint8_t>(values); }
  template <class T, class Less>
  void pass(std::set<T, Less>& values) {
    pass_copies<T>(values);
  }
  template <class Key, class T>
  void pass(std::map<Key, T>& values) {
    pass_copies<std::pair<Key, T>>(values);
  }
  template <class First, class Second>
  void pass(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  std::string written_;
  std::string_view unread_;
  bool is_reading_ = false;
};

}  // namespace decant::cluster
