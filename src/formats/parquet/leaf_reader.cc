#include "formats/parquet/leaf_reader.h"

#include <parquet/schema.h>

#include <algorithm>

#include "core/check.h"
#include "values/byte_scan.h"

namespace decant {
namespace {

constexpr size_t kLevelsAtOnce = 4096;

uint8_t narrow_level(int16_t level) {
  if (!std::in_range<uint8_t>(level)) throw Error("a column nests deeper than 255 levels");
  return static_cast<uint8_t>(level);
}

[[noreturn]] void refuse_row_count() {
  throw Error("the file is damaged: a row group does not have as many rows as its metadata says");
}

size_t count_equal(std::span<const uint8_t> levels, uint8_t level) {
  thread_local Buffer<uint64_t> marks;
  return mark_equal(levels, level, marks.reset(levels.size() / 64 + 1));
}

/// The first Parquet files packed their levels from the highest bit down, with no runs.
void repack_old_levels(std::string_view packed, size_t count, int width, Bytes& out) {
  Buffer<uint8_t> levels;
  levels.fill(count, 0);
  for (size_t bit = 0; bit < count * width; ++bit) {
    levels[bit / width] =
        static_cast<uint8_t>(levels[bit / width] << 1 | (packed[bit / 8] >> (7 - bit % 8) & 1));
  }
  out.clear();
  append_hybrid(levels, width, out);
}

}  // namespace

std::vector<PageStart>::const_iterator PageList::page_of(int64_t row) const {
  return std::prev(std::ranges::upper_bound(pages, row, {}, &PageStart::rows_before));
}

LeafReader::LeafReader(const ChunkPlace& chunk, const parquet::ColumnDescriptor& column,
                       TypePtr type)
    : chunk_(chunk),
      highest_definition_(narrow_level(column.max_definition_level())),
      highest_repetition_(narrow_level(column.max_repetition_level())),
      values_(column, std::move(type)),
      next_offset_(chunk.offset) {}

/// The chunk's size is not trusted, since old writers left its dictionary's header out.
bool LeafReader::next_header() {
  while (values_seen_ < chunk_.values) {
    header_ = chunk_.read_header(next_offset_);
    next_offset_ = header_.end();
    if (!header_.has_rows() || header_.values == 0) continue;
    values_seen_ += header_.values;
    return true;
  }
  return false;
}

HybridReader LeafReader::take_levels(std::string_view& body, int32_t encoding, int32_t stated_size,
                                     uint8_t highest, Bytes& storage) const {
  const int width = std::bit_width(highest);
  size_t size = stated_size;
  size_t prefix = 0;
  if (header_.type == kDataPage && highest > 0) {
    if (encoding != kRle && encoding != kBitPacked)
      refuse_page("its levels have no known encoding");
    prefix = encoding == kRle ? 4 : 0;
    size = encoding == kRle ? load<uint32_t>(body.data())
                            : (static_cast<size_t>(header_.values) * width + 7) / 8;
  }
  if (prefix + size > body.size()) refuse_page("its levels are cut");
  const std::string_view levels = body.substr(prefix, size);
  body.remove_prefix(prefix + size);
  if (encoding == kRle || highest == 0) return {levels, width};
  repack_old_levels(levels, header_.values, width, storage);
  return {storage.bytes(), width};
}

/// Returns the values' bytes.
std::string_view LeafReader::open_levels(bool needs_values) {
  ChunkPlace chunk = chunk_;
  if (!needs_values && header_.type == kDataPageV2)
    chunk.codec = Codec::kNone;  // As its levels are.
  chunk.read_body(header_, page_);
  std::string_view body = page_.bytes();
  repetition_reader_ = take_levels(body, header_.repetition_encoding, header_.repetition_size,
                                   highest_repetition_, repacked_[0]);
  definition_reader_ = take_levels(body, header_.definition_encoding, header_.definition_size,
                                   highest_definition_, repacked_[1]);
  left_in_page_ = header_.values;
  return body;
}

void LeafReader::load_dictionary() {
  const auto load = [&] {
    const PageHeader header = chunk_.read_header(chunk_.offset);
    thread_local Bytes body;
    chunk_.read_body(header, body);
    return values_.read_dictionary(header, body.bytes());
  };
  if (shared_ == nullptr) return values_.set_dictionary(at_byte(chunk_.offset, load));
  const std::scoped_lock lock(shared_->mutex);
  if (!shared_->dictionary) shared_->dictionary = at_byte(chunk_.offset, load);
  values_.set_dictionary(shared_->dictionary);
}

void LeafReader::open_page() {
  if (has_codes(header_.encoding) && !values_.dictionary()) load_dictionary();
  values_.start_page(header_, open_levels(/*needs_values=*/true));
}

void LeafReader::list_pages(int64_t rows, PageList& list) {
  PageStart start{};
  while (next_header()) {
    start.offset = header_.offset;
    start.size = header_.size;
    list.pages.push_back(start);
    if (has_codes(header_.encoding)) {
      list.last_coded_offset = header_.offset;
      list.coded_values = values_seen_;
    }
    start.values_before = values_seen_;
    if (highest_repetition_ == 0) {
      start.rows_before += header_.values;
      continue;
    }
    // A version 2 header has a count of rows, but Arrow 11 put the count of values there.
    at_byte(header_.offset, [&] {
      for (open_levels(/*needs_values=*/false); left_in_page_ > 0; left_in_page_ -= ahead_.size()) {
        const size_t count = std::min(left_in_page_, kLevelsAtOnce);
        repetition_reader_.read(ahead_.reset(count), count);
        start.rows_before += static_cast<int64_t>(count_equal(ahead_, 0));
      }
    });
  }
  if (start.rows_before != rows) refuse_row_count();
}

void LeafReader::seek(PageList& list, int64_t row) {
  const PageStart page = *list.page_of(row);
  shared_ = &list;
  next_offset_ = page.offset;
  values_seen_ = page.values_before;
  rows_to_skip_ = row - page.rows_before;
  // Readers that start together take turns at the columns' dictionaries, and none waits.
  if (page.offset <= list.last_coded_offset && !list.is_claimed.exchange(true)) load_dictionary();
}

/// Takes levels up to the start of a row once `rows` is 0, and returns how many.
size_t LeafReader::take_repetitions(int64_t& rows) {
  if (ahead_taken_ == ahead_.size()) {
    const size_t count = std::min(left_in_page_, kLevelsAtOnce);
    repetition_reader_.read(ahead_.reset(count), count);
    ahead_taken_ = 0;
  }
  std::span<const uint8_t> levels = std::span(ahead_).subspan(ahead_taken_);
  if (const auto starts = static_cast<int64_t>(count_equal(levels, 0)); starts <= rows) {
    rows -= starts;
  } else {
    size_t count = 0;
    for (++rows; (rows -= levels[count] == 0 ? 1 : 0) > 0;) ++count;
    levels = levels.first(count);
  }
  repetitions_.append(levels);
  ahead_taken_ += levels.size();
  return levels.size();
}

void LeafReader::take_entries(size_t count) {
  left_in_page_ -= count;
  if (highest_definition_ > 0) {
    const std::span levels(definitions_.extend(count), count);
    definition_reader_.read(levels.data(), count);
    count = count_equal(levels, highest_definition_);
  }
  values_.read(count);
}

DataPtr LeafReader::read_rows(int64_t rows) {
  definitions_.clear();
  repetitions_.clear();
  try {
    // A repeated column's last row ends only where the next begins.
    while (rows > 0 || highest_repetition_ > 0) {
      if (left_in_page_ == 0) {
        if (!next_header()) break;
        open_page();
      }
      size_t count = std::min<size_t>(rows, left_in_page_);
      if (highest_repetition_ == 0) {
        rows -= static_cast<int64_t>(count);
      } else {
        count = take_repetitions(rows);
        if (count == 0) break;
      }
      take_entries(count);
    }
  } catch (const std::exception&) {
    Problem problem = current_error().problem();
    if (!problem.offset) problem.offset = header_.offset;
    throw Error(std::move(problem));
  }
  if (rows > 0) refuse_row_count();
  return values_.finish();
}

void LeafReader::require_end() const {
  if (left_in_page_ > 0 || values_seen_ < chunk_.values) refuse_row_count();
}

DataPtr LeafReader::read(int64_t rows) {
  // Even no rows take with them the end of a row from the page before.
  while (rows_to_skip_) {
    const int64_t left = *rows_to_skip_;
    const int64_t step = std::min<int64_t>(left, kLevelsAtOnce);
    read_rows(step);
    rows_to_skip_ = left > step ? std::optional(left - step) : std::nullopt;
  }
  return read_rows(rows);
}

}  // namespace decant
