#include "formats/parquet/leaf_reader.h"

#include <parquet/schema.h>

#include <algorithm>

#include "core/check.h"
#include "formats/parquet/stored_values.h"
#include "formats/weight.h"
#include "values/byte_scan.h"

namespace decant {
namespace {

constexpr size_t kLevelsAtOnce = 4096;
constexpr size_t kMostPassedAtOnce = 65'536;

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

LeafReader::LeafReader(const ChunkPlace& chunk, const parquet::ColumnDescriptor& column,
                       TypePtr type)
    : chunk_(chunk),
      highest_definition_(narrow_level(column.max_definition_level())),
      highest_repetition_(narrow_level(column.max_repetition_level())),
      entry_weight_((highest_repetition_ > 0 ? kSlotWeight : 0) + plain_width(column)),
      values_(column, std::move(type)),
      next_offset_(chunk.offset) {}

/// The chunk's size is not trusted, since old writers left its dictionary's header out.
bool LeafReader::has_more_pages() const {
  return shared_ != nullptr ? next_offset_ <= shared_->pages.back().offset
                            : values_seen_ < chunk_.values;
}

bool LeafReader::next_header() {
  while (has_more_pages()) {
    header_ = chunk_.read_header(next_offset_);
    next_offset_ = header_.end();
    if (!header_.has_rows() || header_.values == 0) continue;
    values_seen_ += header_.values;
    if (shared_ != nullptr && highest_repetition_ == 0) {
      const PageStart& page =
          *std::ranges::lower_bound(shared_->pages, header_.offset, {}, &PageStart::offset);
      if (page.offset != header_.offset || page.rows != header_.values) refuse_row_count();
    }
    return true;
  }
  return false;
}

HybridReader LeafReader::take_levels(std::string_view& body, int32_t encoding, int32_t stated_size,
                                     uint8_t highest, Bytes& storage) {
  const int width = std::bit_width(highest);
  size_t size = stated_size;
  size_t prefix = 0;
  if (header_.type == kDataPage && highest > 0) {
    if (encoding != kRle && encoding != kBitPacked)
      refuse_page("its levels have no known encoding");
    prefix = encoding == kRle ? 4 : 0;
    page_.need(body.data() + prefix);
    size = encoding == kRle ? load<uint32_t>(body.data())
                            : (static_cast<size_t>(header_.values) * width + 7) / 8;
  }
  if (prefix + size > body.size()) refuse_page("its levels are cut");
  const std::string_view levels = body.substr(prefix, size);
  body.remove_prefix(prefix + size);
  page_.need(body.data());
  // Version 2 always has runs, whatever a damaged header says beside it.
  if (header_.type != kDataPage || encoding == kRle || highest == 0) return {levels, width};
  repack_old_levels(levels, header_.values, width, storage);
  return {storage.bytes(), width};
}

/// Returns the values' bytes.
std::string_view LeafReader::open_levels(bool needs_values, bool lazily) {
  ChunkPlace chunk = chunk_;
  if (!needs_values && header_.type == kDataPageV2)
    chunk.codec = Codec::kNone;  // As its levels are.
  Allowance::hold_piece(header_.size, largest_page_);
  page_.read(chunk, header_, lazily);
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
    int64_t held = 0;
    Allowance::hold_piece(header.size, held);
    thread_local Bytes body;
    chunk_.read_body(header, body);
    return values_.read_dictionary(header, body.bytes());
  };
  if (shared_ == nullptr) return values_.set_dictionary(at_byte(chunk_.offset, load));
  const std::scoped_lock lock(shared_->mutex);
  if (!shared_->dictionary) shared_->dictionary = at_byte(chunk_.offset, load);
  values_.set_dictionary(shared_->dictionary);
}

void LeafReader::open_page(bool lazily) {
  if (opened_ != nullptr) opened_->push_back(header_.offset);
  if (has_codes(header_.encoding) && !values_.dictionary()) load_dictionary();
  values_.start_page(header_, open_levels(/*needs_values=*/true, lazily), page_);
}

void LeafReader::list_pages(int64_t rows, PageList& list) {
  int64_t rows_before = 0;
  while (next_header()) {
    PageStart& page = list.pages.emplace_back(header_.offset, rows_before, 0, header_.size);
    if (has_codes(header_.encoding)) {
      list.last_coded_offset = header_.offset;
      list.coded_values = values_seen_;
    }
    if (highest_repetition_ == 0) {
      rows_before += page.rows = header_.values;
      continue;
    }
    // A version 2 header has a count of rows, but Arrow 11 put the count of values there.
    at_byte(header_.offset, [&] {
      open_levels(/*needs_values=*/false, /*lazily=*/true);
      for (; left_in_page_ > 0; left_in_page_ -= ahead_.size()) {
        const size_t count = std::min(left_in_page_, kLevelsAtOnce);
        repetition_reader_.read(ahead_.reset(count), count);
        page.rows += static_cast<int64_t>(count_equal(ahead_, 0));
      }
    });
    rows_before += page.rows;
  }
  if (rows_before != rows) refuse_row_count();
}

void LeafReader::claim_dictionary(int64_t row) {
  if (shared_ != nullptr && shared_->page_of(row).offset <= shared_->last_coded_offset &&
      !shared_->is_claimed.exchange(true)) {
    load_dictionary();
  }
}

/// The page's next levels, up to the start of a row once `rows` is 0.
std::span<const uint8_t> LeafReader::next_repetitions(size_t& rows) {
  if (ahead_taken_ == ahead_.size()) {
    const size_t count = std::min(left_in_page_, kLevelsAtOnce);
    repetition_reader_.read(ahead_.reset(count), count);
    ahead_taken_ = 0;
  }
  std::span<const uint8_t> levels = std::span(ahead_).subspan(ahead_taken_);
  if (const size_t starts = count_equal(levels, 0); starts <= rows) {
    rows -= starts;
  } else {
    size_t count = 0;
    for (++rows; (rows -= levels[count] == 0 ? 1 : 0) > 0;) ++count;
    levels = levels.first(count);
  }
  ahead_taken_ += levels.size();
  return levels;
}

/// From the picks among the next rows to those among their entries.
Picks LeafReader::take_repetitions(Picks& rows, bool takes_all) {
  size_t left = rows.length();
  const std::span<const uint8_t> levels = next_repetitions(left);
  const Picks own = rows.take_front(rows.length() - left);
  Picks entries = takes_all ? Picks::all(levels.size()) : Picks::none(levels.size());
  if (!takes_all && (is_row_picked_ || own.count() > 0)) {
    thread_local Buffer<int32_t> positions;
    positions.clear();
    for (size_t i = 0, row = 0, pick = 0; i < levels.size(); ++i) {
      if (levels[i] == 0) pick += (is_row_picked_ = own[pick] == row++) ? 1 : 0;
      if (is_row_picked_) positions.push(static_cast<int32_t>(i));
    }
    entries = Picks(levels.size(), positions);
  }
  entries.gather(levels.data(), repetitions_);
  return entries;
}

void LeafReader::take_entries(Picks entries) {
  Allowance::spend(entries.count(), entry_weight_);
  left_in_page_ -= entries.length();
  if (left_in_page_ == 0) {  // What follows a page's last pick is not looked at.
    if (entries.count() == 0) return;
    entries = entries.take_front(entries[entries.count() - 1] + 1);
  }
  const size_t length = entries.length();
  if (highest_definition_ == 0) return values_.read(entries);
  if (const std::optional<uint32_t> level = definition_reader_.take_repeats(length)) {
    definitions_.fill(entries.count(), static_cast<uint8_t>(*level));
    return values_.read(level == highest_definition_ ? entries : Picks::none(0));
  }
  if (entries.is_all()) {
    const std::span levels(definitions_.extend(length), length);
    definition_reader_.read(levels.data(), length);
    return values_.read(Picks::all(count_equal(levels, highest_definition_)));
  }
  thread_local Buffer<uint8_t> levels;
  thread_local Buffer<uint64_t> has_value;
  thread_local Buffer<int32_t> ranks;
  thread_local Buffer<int32_t> slots;
  definition_reader_.read(levels.reset(length), length);
  entries.gather(levels.data(), definitions_);
  mark_equal(levels, highest_definition_, has_value.reset(length / 64 + 1));
  values_.read(entries.among(has_value.data(), ranks, slots));
}

void LeafReader::read_rows(Picks rows) {
  const bool takes_all = rows.is_all() && rows.count() > 0;
  const bool is_repeated = highest_repetition_ > 0;
  next_row_ += static_cast<int64_t>(rows.length());
  is_row_picked_ = false;
  // A repeated column's last row ends only where the next begins.
  while (rows.length() > 0 || is_repeated) {
    if (left_in_page_ == 0) {
      if (!next_header()) break;
      if (!is_repeated && std::cmp_less_equal(header_.values, rows[0])) {
        rows.take_front(header_.values);
        continue;
      }
      open_page(/*lazily=*/!takes_all);
    }
    if (is_repeated) {
      const Picks entries = take_repetitions(rows, takes_all);
      if (entries.length() == 0) break;
      take_entries(entries);
    } else if (rows[0] >= left_in_page_) {
      take_entries(rows.take_front(left_in_page_));
    } else {
      take_entries(rows.take_front(std::min({rows.length(), left_in_page_, kMostPassedAtOnce})));
    }
  }
  if (rows.length() > 0) refuse_row_count();
}

void LeafReader::skip_to(int64_t row) {
  if (row == next_row_) return;
  if (shared_ != nullptr && shared_->page_of(row).offset >= next_offset_) {
    next_offset_ = shared_->page_of(row).offset;
    next_row_ = shared_->page_of(row).rows_before;
    left_in_page_ = 0;
    ahead_taken_ = ahead_.size();
  }
  // Even no rows take with them the end of a row from the page before.
  read_rows(Picks::none(row - next_row_));
}

void LeafReader::require_end() const {
  if (left_in_page_ > 0 || has_more_pages()) refuse_row_count();
}

DataPtr LeafReader::read(int64_t first, const Picks& rows) {
  definitions_.clear();
  repetitions_.clear();
  try {
    values_.expect(rows.count());
    skip_to(first);
    read_rows(rows);
  } catch (const std::exception&) {
    Problem problem = current_error().problem();
    if (!problem.offset) problem.offset = header_.offset;
    throw Error(std::move(problem));
  }
  return values_.finish();
}

}  // namespace decant
