#include "formats/hadoop/header.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "core/check.h"
#include "formats/hadoop/writable.h"

namespace decant::hadoop {
namespace {

constexpr std::string_view kSequenceMagic = "SEQ";
constexpr std::string_view kRcMagic = "RCF\1";
constexpr std::string_view kRcKeyClass = "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer";
constexpr std::string_view kDefaultCodec = "org.apache.hadoop.io.compress.DefaultCodec";
constexpr int64_t kLargestHeader = int64_t{64} << 20;
constexpr int64_t kMostEntries = 100'000;

// The first version of SequenceFile that has each.
constexpr int kWithMarker = 2;
constexpr int kWithCompression = 3;
constexpr int kWithBlocks = 4;
constexpr int kWithCodecName = 5;
constexpr int kWithMetadata = 6;

class HeaderCursor {
 public:
  explicit HeaderCursor(Source& source) : window_(source, 4096) {}

  std::string bytes(int64_t size) {
    return at_byte(offset, [&] {
      window_.require(offset, size);
      if (size > kLargestHeader - offset) throw Error("the header is damaged, or is over 64 MB");
      return std::string(window_.take(offset, size));
    });
  }
  std::string text() {
    return bytes(at_byte(offset, [&] { return window_.take_vint(offset); }));
  }
  /// As the class UTF8, which came before Text.
  std::string old_text() { return bytes(load_big<uint16_t>(bytes(2).data())); }
  bool flag() { return bytes(1)[0] != 0; }

  int32_t entry_count() {
    return at_byte(offset, [&] {
      const int32_t count = window_.take_int(offset);
      if (count >= 0 && count <= kMostEntries) return count;
      throw Error(fmt::format("the header is damaged: it claims {} entries of metadata", count));
    });
  }

  int64_t offset = kRcMagic.size();

 private:
  Window window_;
};

[[noreturn]] void refuse_kind(Source& source, Header::Kind wanted) {
  const bool wants_rc = wanted == Header::Kind::kRcFile;
  Problem problem{.reason = wants_rc ? "this is not an RCFile: " : "this is not a SequenceFile: ",
                  .offset = 0};
  if (Header::kind_of(source)) {
    problem.reason += wants_rc ? "it is a SequenceFile" : "it is an RCFile";
    problem.hint = wants_rc ? "--from sequencefile" : "--from rcfile";
  } else {
    problem.reason += source.has_byte_at(0) ? "it does not start with a known version's magic bytes"
                                            : "it is empty, and even one with no rows has a header";
  }
  throw Error(std::move(problem));
}

}  // namespace

std::optional<Header::Kind> Header::kind_of(Source& source) {
  const std::string head = source.read_text(0, 5 + kRcKeyClass.size());
  if (head.starts_with(kRcMagic)) return Kind::kRcFile;
  if (head.size() < 4 || !head.starts_with(kSequenceMagic)) return std::nullopt;
  if (head[3] < 1 || head[3] > kWithMetadata) return std::nullopt;
  return head.ends_with(kRcKeyClass) ? Kind::kRcFile : Kind::kSequenceFile;
}

Header Header::read(Source& source, Kind kind) {
  if (kind_of(source) != kind) refuse_kind(source, kind);
  const std::string magic = source.read_text(0, kRcMagic.size());
  const bool names_classes = magic != kRcMagic;
  const int version = names_classes ? std::bit_cast<uint8_t>(magic[3]) : kWithMetadata;

  HeaderCursor cursor(source);
  Header header{.kind = kind};
  if (names_classes) {
    header.key_class = version < kWithBlocks ? cursor.old_text() : cursor.text();
    header.value_class = version < kWithBlocks ? cursor.old_text() : cursor.text();
  }
  const bool is_compressed = version >= kWithCompression && cursor.flag();
  if (names_classes && version >= kWithBlocks) {
    header.compresses_blocks = cursor.flag();
    if (header.compresses_blocks && (!is_compressed || kind == Kind::kRcFile)) {
      throw Error(Problem{.reason = "the header is damaged: such a file has no compressed blocks",
                          .offset = cursor.offset - 1});
    }
  }
  if (is_compressed) {
    header.codec = at_byte(cursor.offset, [&] {
      return HadoopCodec::of_class(version >= kWithCodecName ? cursor.text()
                                                             : std::string(kDefaultCodec));
    });
  }
  for (int32_t left = version >= kWithMetadata ? cursor.entry_count() : 0; left > 0; --left) {
    std::string key = cursor.text();
    header.metadata.insert_or_assign(std::move(key), cursor.text());
  }
  if (version >= kWithMarker) header.marker = cursor.bytes(kMarkerSize);
  header.size = cursor.offset;
  return header;
}

Header Header::make(Kind kind, const std::optional<HadoopCodec>& codec) {
  std::string marker(kMarkerSize, '\0');
  std::random_device random;
  for (int64_t i = 0; i < kMarkerSize; i += 4) store<uint32_t>(&marker[i], random());
  return {.kind = kind, .codec = codec, .marker = marker};
}

Bytes Header::bytes() const {
  Bytes out;
  if (kind == Kind::kRcFile) {
    out.append_text(kRcMagic);
  } else {
    out.append_text(kSequenceMagic);
    out.push(kWithMetadata);
    append_string(key_class, out);
    append_string(value_class, out);
  }
  out.push(codec ? 1 : 0);
  if (kind == Kind::kSequenceFile) out.push(compresses_blocks ? 1 : 0);
  if (codec) append_string(codec->class_name(), out);
  append_big(static_cast<int32_t>(metadata.size()), out);
  for (const auto& [key, value] : metadata) {
    append_string(key, out);
    append_string(value, out);
  }
  out.append_text(marker);
  if (std::ssize(out) > kLargestHeader || std::ssize(metadata) > kMostEntries) {
    throw Error("the header would have over 64 MB or 100,000 entries of metadata");
  }
  return out;
}

bool Header::skip_sync(Window& window, int64_t& offset) const {
  int64_t next = offset;
  if (marker.empty() || window.take_int(next) != kSyncEscape) return false;
  if (window.take(next, kMarkerSize) != marker) {
    throw Error("the file is damaged: the sync marker here is not the one in its header");
  }
  offset = next;
  return true;
}

void Header::append_sync(Bytes& out) const {
  append_big(kSyncEscape, out);
  out.append_text(marker);
}

std::optional<int64_t> Header::find_sync(Source& source, int64_t from, int64_t before) const {
  if (marker.empty()) return std::nullopt;
  Bytes sync;
  append_sync(sync);
  Window window(source, int64_t{128} << 10);  // Hadoop puts one every 100 kB.
  before = std::min(before, window.file_size() - kSyncSize + 1);
  while (from < before) {
    const std::string_view bytes =
        window.from(from, kSyncSize).substr(0, before - from + kSyncSize - 1);
    if (const void* found = memmem(bytes.data(), bytes.size(), sync.data(), sync.size())) {
      return from + (static_cast<const char*>(found) - bytes.data());
    }
    from += std::ssize(bytes) - kSyncSize + 1;
  }
  return std::nullopt;
}

}  // namespace decant::hadoop
