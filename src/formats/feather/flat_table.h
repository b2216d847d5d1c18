#pragma once

// As much of FlatBuffers as it takes to read the sizes in Arrow's metadata, which Arrow's library
// keeps to itself. Every offset is checked.

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/buffer.h"
#include "decant/error.h"

namespace decant {

class FlatTable {
 public:
  /// The root of `bytes`, which outlive it.
  explicit FlatTable(std::string_view bytes) : bytes_(bytes), start_(pointee(0)) {}

  [[nodiscard]] bool has(int field) const { return place_of(field) != 0; }

  /// 0 if the table leaves it out.
  template <class Number>
  [[nodiscard]] Number number(int field) const {
    const int64_t place = place_of(field);
    return place == 0 ? 0 : at<Number>(place);
  }
  [[nodiscard]] std::optional<FlatTable> table(int field) const {
    const int64_t place = place_of(field);
    return place == 0 ? std::nullopt : std::optional(FlatTable(bytes_, pointee(place)));
  }

  /// Of a vector.
  [[nodiscard]] int64_t size(int field) const {
    const int64_t place = place_of(field);
    return place == 0 ? 0 : at<uint32_t>(pointee(place));
  }
  template <class Item>
  [[nodiscard]] Item item(int field, int64_t index) const {
    return at<Item>(place_of_item(field, index, sizeof(Item)));
  }
  [[nodiscard]] FlatTable table(int field, int64_t index) const {
    return {bytes_, pointee(place_of_item(field, index, sizeof(uint32_t)))};
  }

  [[noreturn]] static void refuse() {
    throw Error("the file is cut or damaged: its metadata does not parse");
  }

 private:
  FlatTable(std::string_view bytes, int64_t start) : bytes_(bytes), start_(start) {}

  template <class Value>
  [[nodiscard]] Value at(int64_t place) const {
    if (place < 0 || place + int64_t{sizeof(Value)} > std::ssize(bytes_)) refuse();
    return load<Value>(bytes_.data() + place);
  }
  [[nodiscard]] int64_t pointee(int64_t place) const { return place + at<uint32_t>(place); }

  [[nodiscard]] int64_t place_of(int field) const {
    const int64_t places = start_ - at<int32_t>(start_);
    const int entry = 4 + 2 * field;
    const int offset = entry < at<uint16_t>(places) ? at<uint16_t>(places + entry) : 0;
    return offset == 0 ? 0 : start_ + offset;
  }
  [[nodiscard]] int64_t place_of_item(int field, int64_t index, int64_t width) const {
    if (index >= size(field)) refuse();
    return pointee(place_of(field)) + 4 + index * width;
  }

  std::string_view bytes_;
  int64_t start_;
};

}  // namespace decant
