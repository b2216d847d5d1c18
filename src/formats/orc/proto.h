#pragma once

// As much of Protocol Buffers as ORC's metadata needs. Field numbers are those of orc_proto.proto.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "decant/error.h"
#include "formats/orc/layout.h"

namespace decant::orc {

[[noreturn]] inline void refuse_damaged(std::string_view what, int64_t offset) {
  throw Error(Problem{.reason = "the file is damaged: " + std::string(what), .offset = offset});
}

enum class WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

class Message {
 public:
  template <class Number>
  Message& number(int id, Number value) {
    append_varint(static_cast<uint64_t>(value), key(id, WireType::kVarint));
    return *this;
  }
  Message& signed_number(int id, int64_t value) { return number(id, to_zigzag(value)); }
  Message& real(int id, double value) {
    store(key(id, WireType::kFixed64).extend(sizeof value), value);
    return *this;
  }
  Message& text(int id, std::string_view value) {
    append_varint(value.size(), key(id, WireType::kBytes));
    bytes_.append_text(value);
    return *this;
  }
  Message& nested(int id, const Message& inner) { return text(id, inner.bytes()); }
  Message& packed(int id, std::span<const uint64_t> values) {
    Bytes all;
    for (const uint64_t value : values) append_varint(value, all);
    return values.empty() ? *this : text(id, all.bytes());
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_.bytes(); }

 private:
  Bytes& key(int id, WireType type) {
    append_varint(id << 3 | static_cast<int>(type), bytes_);
    return bytes_;
  }

  Bytes bytes_;
};

/// One field of a message, or a whole message.
struct Field {
  std::string_view bytes;
  int64_t offset = 0;  ///< In the file, of the metadata that this is a part of.
  uint64_t id = 0;
  uint64_t number = 0;
  WireType type = WireType::kBytes;

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::string_view rest = bytes; !rest.empty();) {
      const uint64_t key = varint(rest);
      Field field{.offset = offset, .id = key >> 3, .type = static_cast<WireType>(key & 7)};
      uint64_t size = 0;
      switch (field.type) {
        case WireType::kVarint: field.number = varint(rest); break;
        case WireType::kBytes: size = varint(rest); break;
        case WireType::kFixed64: size = 8; break;
        case WireType::kFixed32: size = 4; break;
        default: refuse();
      }
      if (size > rest.size() || field.id == 0) refuse();
      field.bytes = rest.substr(0, size);
      rest.remove_prefix(size);
      visit(field);
    }
  }

  /// The last field of this number, or an empty one.
  [[nodiscard]] Field operator[](uint64_t wanted) const {
    Field found{.offset = offset};
    for_each([&](const Field& field) {
      if (field.id == wanted) found = field;
    });
    return found;
  }
  [[nodiscard]] bool exists() const { return id != 0; }

  /// For a repeated number, be it packed or not.
  void add_numbers_to(std::vector<uint64_t>& numbers) const {
    if (type == WireType::kVarint) numbers.push_back(number);
    for (std::string_view rest = bytes; !rest.empty();) numbers.push_back(varint(rest));
  }

 private:
  [[noreturn]] void refuse() const { refuse_damaged("its metadata does not parse", offset); }
  uint64_t varint(std::string_view& rest) const {
    const std::optional<uint64_t> value = take_varint(rest);
    if (!value) refuse();
    return *value;
  }
};

}  // namespace decant::orc
