#include "formats/rcfile/container.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/check.h"
#include "formats/hadoop/writable.h"
#include "io/codec_limits.h"

namespace decant::rcfile {
namespace {

int column_count_of(const hadoop::Header& header) {
  const auto entry = header.metadata.find(kColumnCountKey);
  if (entry == header.metadata.end()) throw Error("the RCFile header has no count of columns");
  const std::string& text = entry->second;
  int count = -1;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 0 || count > kMostColumns) {
    throw Error(Problem{.reason = "the RCFile header's count of columns is not from 0 to 100,000",
                        .text = text});
  }
  return count;
}

void start_with_slack(Bytes& bytes) {
  bytes.clear();
  bytes.fill(kSlack, 0);
}

void check_group_expansion(size_t stored, size_t size) {
  if (size > most_decompressed(stored)) refuse_expansion("the row group", stored);
}

void require_readable(size_t stored, size_t size) {
  if (size <= most_decompressed(stored)) return;
  throw Error("a row group would expand to over 256 MB, and over 256 times its size",
              "--row-group-size sets fewer rows, and --compression snappy compresses less");
}

int32_t size_of_group_part(size_t size) {
  if (!std::in_range<int32_t>(size)) {
    throw Error("a row group would hold over 2 GB, which RCFile cannot",
                "--row-group-size sets fewer rows");
  }
  return static_cast<int32_t>(size);
}

}  // namespace

File::File(std::shared_ptr<Source> bytes)
    : source(std::move(bytes)),
      header(hadoop::Header::read(*source, hadoop::Header::Kind::kRcFile)),
      column_count(at_byte(0, [&] { return column_count_of(header); })) {}

GroupWalk::GroupWalk(const File& file)
    : file_(&file), window_(*file.source, /*read_ahead=*/512), offset_(file.header.size) {}

std::optional<GroupPlace> GroupWalk::next() {
  const auto is_at_end = [&] { return offset_ == window_.file_size(); };
  while (!is_at_end() &&
         at_byte(offset_, [&] { return file_->header.skip_sync(window_, offset_); })) {
  }
  if (is_at_end()) return std::nullopt;
  return at_byte(offset_, [&] {
    int64_t at = offset_;
    const int32_t size = window_.take_int(at);
    const int32_t key_size = window_.take_int(at);
    const int32_t stored_key_size = window_.take_int(at);
    if (key_size < 1 || size < key_size || stored_key_size < 1 ||
        (!file_->header.codec && stored_key_size != key_size)) {
      refuse_damaged(fmt::format("it claims {} bytes, with a key of {} that is stored in {}", size,
                                 key_size, stored_key_size));
    }
    const GroupPlace place{.offset = offset_,
                           .key_size = key_size,
                           .stored_key_size = stored_key_size,
                           .columns_size = size - key_size};
    window_.require(offset_, place.end() - offset_);
    offset_ = place.end();
    return place;
  });
}

std::string_view RowGroup::read(int64_t offset, int64_t size, Bytes& into) const {
  start_with_slack(into);
  const std::span<char> room(into.extend(size), size);
  if (file_->source->read_at(offset, room) < room.size())
    throw Error("the file was cut while it was read");
  return {room.data(), room.size()};
}

const char* RowGroup::expand(std::string_view stored, int32_t size, Bytes& into) const {
  start_with_slack(into);
  // Writers differ in what they store for no bytes.
  if (const auto& codec = file_->header.codec; codec && size > 0)
    codec->decompress(stored, size, into);
  if (into.size() != kSlack + size) {
    refuse_damaged(fmt::format("{} bytes come out of compression where it claims {}",
                               into.size() - kSlack, size));
  }
  return into.data() + kSlack;
}

void RowGroup::open(const GroupPlace& place) {
  offset_ = place.offset;
  stored_size_ = place.columns_size;
  // Otherwise each column would keep the most that it ever took.
  constexpr size_t kMostKept = size_t{16} << 20;
  if (std::exchange(loaded_size_, 0) > kMostKept) memory_.clear();
  at_byte(offset_, [&] {
    const bool is_compressed = file_->header.codec.has_value();
    std::string_view key =
        read(place.key_offset(), place.stored_key_size, is_compressed ? stored_ : key_);
    if (is_compressed) key = std::string_view(expand(key, place.key_size, key_), place.key_size);
    parse_key(key, place);
  });
  memory_.resize(columns_.size());
}

void RowGroup::parse_key(std::string_view key, const GroupPlace& place) {
  const char* at = key.data();
  const char* const end = at + key.size();
  const auto take_count = [&] {
    const int64_t count = hadoop::read_vint(at);
    if (at > end) refuse_damaged("its key ends before the last column");
    if (count < 0 || count > INT32_MAX) refuse_damaged(fmt::format("its key counts {}", count));
    return static_cast<int32_t>(count);
  };
  rows_ = take_count();
  columns_.clear();
  int64_t offset = place.columns_offset();
  for (int i = 0; i < file_->column_count; ++i) {
    const int32_t stored_size = take_count();
    const int32_t size = take_count();
    const int32_t sizes_size = take_count();
    if (sizes_size > end - at) refuse_damaged("its key ends before the last column");
    if (!file_->header.codec && size != stored_size)
      refuse_damaged("a column that is not compressed has two sizes");
    columns_.push_back({.offset = std::exchange(offset, offset + stored_size),
                        .stored_size = stored_size,
                        .size = size,
                        .cell_sizes = std::string_view(at, sizes_size)});
    at += sizes_size;
  }
  if (at != end) refuse_damaged("its key goes on after the last column");
  if (offset != place.end()) refuse_damaged("the sizes of its columns do not add up to its own");
  // No cell will be asked for, so nothing else would notice rows that this count hides.
  for (int i = 0; rows_ == 0 && i < file_->column_count; ++i) cells_of(i).take(0);
}

CellReader RowGroup::cells_of(int column) const {
  return {columns_[column].cell_sizes, rows_, columns_[column].size};
}

void RowGroup::load_run(int first, int end) {
  for (int i = first; i < end; ++i) loaded_size_ += columns_[i].size;
  // Each column is held to this too, but a row group may have very many.
  at_byte(offset_, [&] { check_group_expansion(stored_size_, loaded_size_); });
  const int64_t start = columns_[first].offset;
  const bool is_compressed = file_->header.codec.has_value();
  const std::string_view all =
      read(start, columns_[end - 1].offset + columns_[end - 1].stored_size - start,
           is_compressed ? stored_ : memory_[first]);
  for (int i = first; i < end; ++i) {
    Column& column = columns_[i];
    const std::string_view stored = all.substr(column.offset - start, column.stored_size);
    column.bytes = at_byte(column.offset, [&] {
      return is_compressed ? expand(stored, column.size, memory_[i]) : stored.data();
    });
  }
}

void RowGroup::load(std::span<const int> columns) {
  while (!columns.empty()) {
    int count = 1;
    while (count < std::ssize(columns) && columns[count] == columns[0] + count) ++count;
    load_run(columns[0], columns[0] + count);
    columns = columns.subspan(count);
  }
}

const char* RowGroup::bytes_of(int column) {
  if (columns_[column].bytes == nullptr) load_run(column, column + 1);
  return columns_[column].bytes;
}

void RowGroup::check_rows() const {
  const auto simplest =
      std::ranges::min_element(columns_, {}, [](const Column& c) { return c.cell_sizes.size(); });
  if (simplest == columns_.end()) return;
  at_byte(offset_, [&] { cells_of(static_cast<int>(simplest - columns_.begin())).skip(rows_); });
}

size_t append_group(const hadoop::Header& header, int64_t rows, std::span<WrittenColumn> columns,
                    Bytes& out) {
  const std::optional<HadoopCodec>& codec = header.codec;
  Bytes key;
  Bytes compressed;
  size_t columns_size = 0;
  size_t expanded_size = 0;
  hadoop::append_vint(size_of_group_part(rows), key);
  for (WrittenColumn& column : columns) {
    const int32_t size = size_of_group_part(column.bytes.size());
    if (codec) codec->compress(column.bytes.bytes(), compressed);
    const size_t stored_size = codec ? compressed.size() - columns_size : size;
    require_readable(stored_size, size);
    columns_size += stored_size;
    expanded_size += size;
    hadoop::append_vint(size_of_group_part(stored_size), key);
    hadoop::append_vint(size, key);
    hadoop::append_string(column.cell_sizes.finish(), key);
  }
  Bytes compressed_key;
  if (codec) codec->compress(key.bytes(), compressed_key);
  const std::string_view stored_key = (codec ? compressed_key : key).bytes();

  require_readable(columns_size, expanded_size);
  require_readable(stored_key.size(), key.size());
  out.room(hadoop::kSyncSize + 12 + stored_key.size() + columns_size);
  header.append_sync(out);
  hadoop::append_big(size_of_group_part(key.size() + columns_size), out);
  hadoop::append_big(size_of_group_part(key.size()), out);
  hadoop::append_big(size_of_group_part(stored_key.size()), out);
  out.append_text(stored_key);
  if (codec) {
    out.append_text(compressed.bytes());
  } else {
    for (const WrittenColumn& column : columns) out.append_text(column.bytes.bytes());
  }
  return columns_size;
}

}  // namespace decant::rcfile
