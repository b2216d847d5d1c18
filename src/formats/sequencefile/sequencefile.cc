#include "formats/sequencefile/sequencefile.h"

#include "core/strings.h"
#include "formats/file_layout.h"
#include "formats/hadoop/header.h"
#include "formats/hive/serde.h"
#include "formats/sequencefile/contents.h"
#include "formats/sequencefile/frames.h"
#include "values/print.h"

namespace decant {
namespace {

using hadoop::Header;
constexpr Header::Kind kKind = Header::Kind::kSequenceFile;

Listing header_listing(const Header& header) {
  const auto text = [](std::string_view name) { return json_string(printable(name)); };
  const std::string unit = text(header.compresses_blocks ? "block" : "record");
  return {
      .title = "Records",
      .heading = {"key class", "value class", "compressed by"},
      .rows = {{text(header.key_class), text(header.value_class), header.codec ? unit : "null"}}};
}

FileLayout describe(const std::shared_ptr<Source>& source, const ReadOptions& /*options*/) {
  const Header header = Header::read(*source, kKind);
  FileLayout layout{.schema = sequencefile::own_schema(*source, header),
                    .codecs = {header.codec ? header.codec->name() : "none"},
                    .unit = header.compresses_blocks ? "block" : "sync interval"};
  hadoop::Window window = sequencefile::walking_window(*source, header);
  int64_t rows = 0;
  bool follows_marker = true;
  for (int64_t offset = header.size; offset < window.file_size();) {
    const auto frame = sequencefile::Frame::at(offset, window, header);
    if (header.compresses_blocks || (follows_marker && frame.rows > 0)) ++layout.units;
    follows_marker = frame.rows == 0;
    rows += frame.rows;
    offset = frame.end;
  }
  layout.rows = rows;
  layout.splits = layout.units > 1;
  layout.listings.push_back(header_listing(header));
  return layout;
}

std::string_view checksummed(const std::shared_ptr<Source>& source) {
  const Header header = Header::read(*source, kKind);
  if (!header.codec || !header.codec->has_checksum() || !source->has_byte_at(header.size))
    return {};
  return header.compresses_blocks ? "blocks" : "values";
}

Traits traits() {
  using enum Codec;
  using enum Engine;
  // Hadoop needs its native library for zstd.
  const std::vector usual{kGzip, kSnappy, kLz4, kBzip2, kNone};
  return {.splits = true, .read_by = {{kSpark, usual}, {kHive, usual}}};
}

}  // namespace

Format sequencefile_format() {
  return {
      .name = "sequencefile",
      .description = "Hadoop SequenceFile",
      .extensions = {"seq", "sequencefile"},
      .codecs = HadoopCodec::written(),
      .own_options = {"--compress-by"},
      .reader_divides = true,
      .traits = traits(),
      .schema_drops = "the records' keys and the table's delimiters",
      .recognizes = [](Source& source) { return Header::kind_of(source) == kKind; },
      .holds = hive_holds,
      .open = sequencefile::open,
      .create = sequencefile::create,
      .describe = describe,
      .checksummed = checksummed,
      .stored_as = sequencefile::stored_as,
  };
}

}  // namespace decant
