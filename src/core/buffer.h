#pragma once

#include <arrow/buffer.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace decant {

static_assert(std::endian::native == std::endian::little, "words are loaded as little-endian");

/// Bytes past the end of every Buffer that may be read and written, so that loops can work in
/// whole words and vectors.
constexpr size_t kSlack = 128;

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <class T>
void store(void* to, T value) {
  std::memcpy(to, &value, sizeof(T));
}

/// A memcpy for mostly short strings. It may read and write 32 bytes too many.
inline void copy_with_slack(char* to, const char* from, size_t size) {
  std::memcpy(to, from, 32);
  if (size > 32) {
    std::memcpy(to + 32, from + 32, 32);
    if (size > 64) std::memcpy(to + 64, from + 64, size - 64);
  }
}

/// `realloc`, with room for the slack. Throws rather than returning null.
void* reallocate(void* memory, size_t old_capacity, size_t capacity);
void deallocate(void* memory, size_t capacity);

/// Takes `memory` over. Its capacity includes the slack, so that its users can see that.
std::shared_ptr<arrow::Buffer> as_arrow_buffer(void* memory, size_t size, size_t capacity);

/// A growing array that does not initialise its elements, and can become an Arrow buffer.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (begin_ != nullptr) deallocate(begin_, capacity_bytes());
  }

  T* data() { return begin_; }
  [[nodiscard]] const T* data() const { return begin_; }
  [[nodiscard]] size_t size() const { return end_ - begin_; }
  [[nodiscard]] bool empty() const { return end_ == begin_; }
  T& operator[](size_t i) { return begin_[i]; }
  const T& operator[](size_t i) const { return begin_[i]; }
  T& back() { return end_[-1]; }
  T* begin() { return begin_; }
  T* end() { return end_; }
  [[nodiscard]] const T* begin() const { return begin_; }
  [[nodiscard]] const T* end() const { return end_; }
  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(begin_), size() * sizeof(T)};
  }

  /// Where up to `count` more elements may be written; `advance` or `end_at` then keeps them.
  T* room(size_t count) {
    if (static_cast<size_t>(limit_ - end_) <= count) [[unlikely]]
      grow(count);
    return end_;
  }
  void advance(size_t count) { end_ += count; }
  void end_at(T* end) { end_ = end; }

  /// Adds `count` elements for the caller to fill.
  T* extend(size_t count) {
    T* first = room(count);
    end_ += count;
    return first;
  }
  /// Holds exactly `count` elements for the caller to fill.
  T* reset(size_t count) {
    clear();
    return extend(count);
  }
  void push(T value) { *extend(1) = value; }
  void fill(size_t count, T value) { std::fill_n(extend(count), count, value); }
  void append(std::span<const T> values) { std::ranges::copy(values, extend(values.size())); }
  void append_text(std::string_view text)
    requires std::is_same_v<T, char>
  {
    append(text);
  }
  void truncate(size_t size) { end_ = begin_ + size; }
  void clear() { end_ = begin_; }

  /// Hands the contents over. The next allocation is sized for as much again.
  std::shared_ptr<arrow::Buffer> finish() {
    room(0);
    expected_ = size() + size() / 8;
    auto buffer = as_arrow_buffer(begin_, size() * sizeof(T), capacity_bytes());
    begin_ = end_ = limit_ = nullptr;
    return buffer;
  }

 private:
  [[nodiscard]] size_t capacity_bytes() const { return (limit_ - begin_) * sizeof(T); }

  [[gnu::noinline]] void grow(size_t count) {
    const size_t used = size();
    const size_t capacity = std::max({used + count + 1, used + used / 2, expected_, size_t{16}});
    begin_ = static_cast<T*>(reallocate(begin_, capacity_bytes(), capacity * sizeof(T)));
    end_ = begin_ + used;
    limit_ = begin_ + capacity;
  }

  void swap(Buffer& other) noexcept {
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
    std::swap(begin_, other.begin_);
    std::swap(expected_, other.expected_);
  }

  T* end_ = nullptr;
  T* limit_ = nullptr;
  T* begin_ = nullptr;
  size_t expected_ = 0;
};

using Bytes = Buffer<char>;

/// Seven bits to a byte, lowest first.
inline void append_varint(uint64_t value, Bytes& out) {
  char* at = out.room(10);
  for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
  *at++ = static_cast<char>(value);
  out.end_at(at);
}

/// Zigzag: 0, -1, 1, -2 and so on count up from 0.
constexpr uint64_t to_zigzag(int64_t value) {
  return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
}
constexpr int64_t from_zigzag(uint64_t value) {
  return static_cast<int64_t>(value >> 1 ^ -(value & 1));
}

/// Takes a varint from the front of `bytes`. Nothing if it is cut, or longer than `most_bytes`.
template <class Unsigned = uint64_t>
std::optional<Unsigned> take_varint(std::string_view& bytes,
                                    size_t most_bytes = (8 * sizeof(Unsigned) + 6) / 7) {
  Unsigned value = 0;
  for (size_t i = 0; i < std::min(bytes.size(), most_bytes); ++i) {
    value |= static_cast<Unsigned>(bytes[i] & 0x7F) << (7 * i);
    if ((bytes[i] & 0x80) != 0) continue;
    bytes.remove_prefix(i + 1);
    return value;
  }
  return std::nullopt;
}

/// A word with its `count` lowest bits set.
inline uint64_t low_bits(size_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// Calls `visit` with the position of each set bit, lowest first.
template <class Visit>
void for_each_bit(uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<size_t>(std::countr_zero(bits)));
}

/// An Arrow bitmap that grows by up to 64 bits at a time.
class BitmapBuilder {
 public:
  /// Bits of `bits` above the lowest `count` must be clear.
  void append(uint64_t bits, size_t count) {
    const size_t used = size_ % 64;
    if (used != 0) words_.back() |= bits << used;
    if (used == 0 || used + count > 64) words_.push(used == 0 ? bits : bits >> (64 - used));
    size_ += count;
    set_ += std::popcount(bits);
  }
  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(size_); }
  [[nodiscard]] int64_t clear_bits() const { return static_cast<int64_t>(size_ - set_); }

  std::shared_ptr<arrow::Buffer> finish() {
    size_ = set_ = 0;
    return words_.finish();
  }

 private:
  Buffer<uint64_t> words_;
  size_t size_ = 0;
  size_t set_ = 0;
};

}  // namespace decant
