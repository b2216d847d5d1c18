#include "formats/parquet/pages.h"

#include <fmt/format.h>
#include <isa-l/crc.h>

#include "core/check.h"
#include "formats/parquet/thrift.h"

namespace decant {
namespace {

/// Reads Thrift's compact protocol. Past the end it reads zeros, which end every struct.
class ThriftCursor {
 public:
  explicit ThriftCursor(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] size_t position() const { return at_; }
  [[nodiscard]] bool is_cut() const { return at_ > bytes_.size(); }

  /// Calls `read(id, type)` for each field, which returns false to have it skipped.
  template <class Read>
  void read_struct(Read read) {
    if (++depth_ > kDeepest) refuse_page("its header nests too deeply");
    int32_t id = 0;
    while (const uint8_t header = byte()) {
      id = header >> 4 != 0 ? id + (header >> 4) : static_cast<int16_t>(integer());
      if (!read(id, header & 15)) skip(header & 15);
    }
    --depth_;
  }

  /// Reads the field into the one of `targets` at its id, from 1, if that is not null.
  bool read_into(std::initializer_list<int32_t*> targets, int32_t id, int type) {
    int32_t* const target =
        id >= 1 && std::cmp_less_equal(id, targets.size()) ? targets.begin()[id - 1] : nullptr;
    if (target == nullptr || type != ThriftStruct::kI32) return false;
    *target = integer();
    return true;
  }

  int32_t integer() { return static_cast<int32_t>(from_zigzag(varint())); }

 private:
  static constexpr int kDeepest = 16;

  uint8_t byte() { return at_++ < bytes_.size() ? bytes_[at_ - 1] : 0; }

  uint64_t varint() {
    uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t next = byte();
      bits |= uint64_t{next & 0x7FU} << shift;
      if (next < 0x80) break;
    }
    return bits;
  }

  void skip(int type) {
    switch (type) {
      case ThriftStruct::kTrue:
      case ThriftStruct::kFalse: break;
      case ThriftStruct::kByte: byte(); break;
      case ThriftStruct::kI16:
      case ThriftStruct::kI32:
      case ThriftStruct::kI64: varint(); break;
      case ThriftStruct::kDouble: at_ += 8; break;
      case ThriftStruct::kBinary: at_ += std::min<uint64_t>(varint(), INT32_MAX); break;
      case ThriftStruct::kStruct: read_struct([](int32_t, int) { return false; }); break;
      default: refuse_page("its header has a field of a kind that none has");
    }
  }

  std::string_view bytes_;
  size_t at_ = 0;
  int depth_ = 0;
};

void read_details(ThriftCursor& cursor, int32_t kind, PageHeader& page) {
  constexpr int32_t kOfDataPage = 5;
  constexpr int32_t kOfDictionaryPage = 7;
  cursor.read_struct([&](int32_t id, int type) {
    if (kind == kOfDataPage) {
      return cursor.read_into(
          {&page.values, &page.encoding, &page.definition_encoding, &page.repetition_encoding}, id,
          type);
    }
    if (kind == kOfDictionaryPage)
      return cursor.read_into({&page.values, &page.encoding}, id, type);
    if (id == 7) page.is_compressed = type != ThriftStruct::kFalse;
    return cursor.read_into({&page.values, nullptr, nullptr, &page.encoding, &page.definition_size,
                             &page.repetition_size},
                            id, type);
  });
}

PageHeader parse_header(ThriftCursor& cursor) {
  PageHeader page;
  cursor.read_struct([&](int32_t id, int type) {
    if (id == 4 && type == ThriftStruct::kI32) {
      page.checksum = cursor.integer();
    } else if (type == ThriftStruct::kStruct && (id == 5 || id == 7 || id == 8)) {
      read_details(cursor, id, page);
    } else {
      return cursor.read_into({&page.type, &page.size, &page.stored_size}, id, type);
    }
    return true;
  });
  return page;
}

}  // namespace

void refuse_page(std::string_view detail) {
  throw Error(fmt::format("the Parquet page here is damaged: {}", detail));
}

PageHeader ChunkPlace::read_header(int64_t at) const {
  return at_byte(at, [&] {
    const int64_t room = source->size().value_or(0) - at;
    // A header is long only if it holds the bounds of long strings.
    constexpr int64_t kLongestHeader = int64_t{16} << 20;
    for (int64_t guess = 512; at >= 0 && guess <= kLongestHeader; guess *= 8) {
      const std::string bytes = source->read_text(at, guess);
      ThriftCursor cursor(bytes);
      PageHeader page = parse_header(cursor);
      if (cursor.is_cut() && guess < room) continue;
      page.offset = at;
      page.body_offset = at + static_cast<int64_t>(cursor.position());
      const int64_t level_size = int64_t{page.definition_size} + page.repetition_size;
      if (std::min({page.type, page.values, page.definition_size, page.repetition_size}) < 0 ||
          level_size > std::min(page.size, page.stored_size) || page.end() - at > room) {
        break;
      }
      return page;
    }
    refuse_page("its header is not one");
  });
}

void ChunkPlace::read_body(const PageHeader& header, Bytes& out) const {
  thread_local Bytes compressed;
  const size_t levels = header.definition_size + header.repetition_size;
  const bool is_compressed = codec != Codec::kNone &&
                             (header.is_compressed || ignores_compressed_flag) &&
                             std::cmp_greater(header.stored_size, levels);
  Bytes& stored = is_compressed ? compressed : out;
  stored.reset(header.stored_size);
  source->read_at(header.body_offset, stored);
  if (header.checksum &&
      header.checksum !=
          crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(stored.data()), stored.size())) {
    refuse_page("its checksum does not match");
  }
  if (!is_compressed) return;
  out.clear();
  out.append_text(stored.bytes().substr(0, levels));
  decompress(codec, framing, stored.bytes().substr(levels), header.size - levels, out);
  if (std::ssize(out) != header.size) refuse_page("it is shorter than its header says");
}

}  // namespace decant
