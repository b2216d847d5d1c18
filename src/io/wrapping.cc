#include "io/wrapping.h"

#include <simdutf.h>

#include <filesystem>

#include "core/strings.h"
#include "io/block_streams.h"

namespace decant {
namespace {

/// The magic of bzip2's block is printable, but the checksum and the tables after it are no text.
bool goes_on_as_text(Source& source, int64_t offset) {
  constexpr size_t kLookedAt = 64;
  const std::string head = source.read_text(offset, kLookedAt);
  return (head.size() == kLookedAt || head.ends_with('\n')) && !head.contains('\0') &&
         simdutf::validate_utf8(head.data(), simdutf::trim_partial_utf8(head.data(), head.size()));
}

}  // namespace

Wrapping wrapping_at(Source& source, int64_t offset) {
  using namespace std::string_view_literals;
  constexpr std::string_view kZstd = "\x28\xB5\x2F\xFD";
  const std::string head = source.read_text(offset, 10);
  const auto has_flag = [&](size_t at, int bits) {
    return at < head.size() && (head[at] & bits) != 0;
  };
  if (head.starts_with("\x1F\x8B")) return {.name = "gzip", .has_checksum = true};
  if (head.starts_with("\3757zXZ\0"sv)) return {.name = "xz", .has_checksum = has_flag(7, 0x0F)};
  if (head.starts_with(kZstd)) return {.name = "zstd", .has_checksum = has_flag(4, 0x04)};
  // Parallel zstd starts its files with a skippable frame of 12 bytes.
  if (head.starts_with("\x50\x2A\x4D\x18")) {
    const std::string next = source.read_text(offset + 12, 5);
    return {.name = "zstd", .has_checksum = next.starts_with(kZstd) && (next.back() & 0x04) != 0};
  }
  if (head.starts_with("\x04\x22\x4D\x18"))
    return {.name = "lz4", .has_checksum = has_flag(4, 0x14)};
  // "BZh" could start a header row, so the magic of a block or of the end must follow.
  if (head.starts_with("BZh") && (head.ends_with("\x17rE8P\x90") ||
                                  (head.ends_with("1AY&SY") && !goes_on_as_text(source, offset)))) {
    return {.name = "bzip2", .has_checksum = true};
  }
  if (head.starts_with("PK\3\4")) return {.name = "zip", .has_checksum = true};
  if (head.starts_with(kLzopMagic)) return {.name = "lzo", .has_checksum = true};
  if (head.starts_with(kSnappyMagic)) return {.name = "snappy", .has_checksum = true};
  return {};
}

Wrapping wrapping_of(Source& source, const std::string& path) {
  if (const Wrapping wrapping = wrapping_at(source, 0); !wrapping.name.empty()) return wrapping;
  // Files that are compressed inside, such as Parquet, are given these suffixes too.
  const std::string suffix = last_suffix(path);
  const std::string head = source.read_text(0, 2);
  if (head.empty()) return {};
  const auto first = static_cast<uint8_t>(head[0]);
  if (suffix == "deflate") {
    const bool is_zlib = head.size() == 1 || (first << 8 | static_cast<uint8_t>(head[1])) % 31 == 0;
    if (is_zlib && (first & 0x8F) == 8) return {.name = "deflate", .has_checksum = true};
  }
  // The top of the first block's size, where text would have a tab or more.
  if (first >= '\t') return {};
  if (suffix == "snappy") return {.name = "hadoop-snappy"};
  if (suffix == "lz4") return {.name = "hadoop-lz4"};
  if (suffix == "lzo" || suffix == "lzo_deflate") return {.name = "hadoop-lzo"};
  return {};
}

std::string last_suffix(const std::string& path) {
  const std::string dotted = std::filesystem::path(path).extension();
  return dotted.empty() ? dotted : lower(dotted.substr(1));
}

bool is_read_only_suffix(std::string_view suffix) {
  return suffix == "zip" || suffix == "snappy" || suffix == "deflate" || suffix == "lzo" ||
         suffix == "lzo_deflate";
}

}  // namespace decant
