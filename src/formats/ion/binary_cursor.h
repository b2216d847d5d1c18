#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/buffer.h"
#include "formats/ion/load.h"
#include "formats/ion/symbols.h"

namespace decant::ion {

/// Reads binary Ion: see content.h. The bytes need a Buffer's slack.
class BinaryCursor {
 public:
  static constexpr bool kIsText = false;

  /// With `in_list`, the bytes are a list's items.
  BinaryCursor(std::string_view bytes, const SymbolTable& symbols, bool in_list)
      : begin_(reinterpret_cast<const uint8_t*>(bytes.data())),
        at_(begin_),
        end_(begin_ + bytes.size()),
        limit_(end_),
        symbols_(symbols),
        depth_(in_list ? 1 : 0) {}

  /// For bytes that have been read once before.
  void trust_strings() { checks_strings_ = false; }
  [[nodiscard]] int64_t offset() const { return at_ - begin_; }
  /// After an error: whether more bytes might have prevented it.
  [[nodiscard]] bool is_short() const { return is_short_; }
  /// Of the container that was just read.
  [[nodiscard]] uint64_t content_size() const { return size_; }

  bool has_more() {
    while (at_ < limit_ && is_padding()) skip();
    return at_ < limit_;
  }
  void end_row() { load_.end_row(); }
  Load& load() { return load_; }

  const Value& read() {
    value_.annotations.clear();
    read_plain();
    return value_;
  }
  void skip() {
    read_size(*at_++);
    skip_content();
  }
  void skip_content() { at_ = content_end(); }

  template <class Visit>
  void items(Type /*type*/, Visit visit) {
    const Nesting nesting(depth_);
    const uint8_t* const outer = std::exchange(limit_, content_end());
    while (has_more()) {
      load_.add_value();
      visit();
    }
    limit_ = outer;
  }

  template <class Visit>
  void fields(Visit visit) {
    const Nesting nesting(depth_);
    const uint8_t* const outer = std::exchange(limit_, content_end());
    while (at_ < limit_) {
      const uint64_t id = read_unsigned(limit_);
      if (at_ == limit_) fail_past_end();
      if (is_padding()) {
        skip();
      } else {
        load_.add_value();
        visit(load_.spelled(symbols_[id]));
      }
    }
    limit_ = outer;
  }

 private:
  static constexpr int kLongSize = 14;
  static constexpr int kNullSize = 15;

  [[nodiscard]] bool is_padding() const { return *at_ < kNullSize; }

  /// A VarUInt.
  uint64_t read_unsigned(const uint8_t* end) {
    if (at_ < end && *at_ >= 0x80) [[likely]]
      return *at_++ & 0x7F;
    return read_long_unsigned(end);
  }
  void read_size(uint8_t descriptor) {
    constexpr uint8_t kSortedStruct = 0xD1;
    size_ = descriptor & 15;
    if (size_ == kNullSize || descriptor >> 4 == static_cast<int>(Type::kBool)) {
      size_ = 0;
    } else if (size_ == kLongSize || descriptor == kSortedStruct) {
      size_ = read_unsigned(limit_);
      if (size_ == 0 && descriptor == kSortedStruct)
        refuse("a struct that is marked as sorted is empty");
    }
  }
  const uint8_t* content_end() {
    if (size_ > static_cast<uint64_t>(limit_ - at_)) fail_past_end();
    return at_ + size_;
  }

  uint64_t read_long_unsigned(const uint8_t* end);
  /// A VarInt, which has a negative zero.
  Number read_signed(const uint8_t* end);
  void read_plain();
  void read_annotated(uint8_t descriptor);
  /// The bytes up to `end`, of which the first has a sign bit if `is_signed`.
  void read_number(const uint8_t* end, bool is_signed, Number& number);
  void read_decimal(const uint8_t* end, Number& number);
  void read_timestamp(const uint8_t* end);
  void read_fraction(const uint8_t* end);
  [[noreturn]] void fail_past_end();

  const uint8_t* begin_;
  const uint8_t* at_;
  const uint8_t* end_;
  const uint8_t* limit_;  // The end of the container.
  const SymbolTable& symbols_;
  int depth_;
  bool checks_strings_ = true;
  bool is_short_ = false;
  uint64_t size_ = 0;
  Value value_;
  Load load_;
  std::string digits_;
};

}  // namespace decant::ion
