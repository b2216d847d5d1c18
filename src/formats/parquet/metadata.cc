#include "formats/parquet/metadata.h"

#include <utility>
#include "decant/error.h"
#include "formats/parquet/pages.h"
#include "formats/parquet/thrift_cursor.h"

// Field numbers are those of parquet.thrift.

namespace decant {
namespace {

[[noreturn]] void refuse_encrypted() {
  throw Error("the file is encrypted, and decant does not decrypt");
}

std::string read_footer(Source& source) {
  const int64_t size = source.size().value_or(0);
  const std::string end = size < 12 ? "" : source.read_text(size - 8, 8);
  if (!end.ends_with("PAR1")) {
    if (source.read_text(0, 4) == "PARE") refuse_encrypted();
    throw Error("the file is cut or is not Parquet: it does not end with a Parquet footer");
  }
  const int64_t length = load<uint32_t>(end.data());
  if (length > size - 8) throw Error("the file is damaged: its footer is longer than the file");
  return source.read_text(size - 8 - length, length);
}

int64_t read_count(ThriftCursor& cursor) {
  return std::clamp<int64_t>(cursor.integer(), 0, int64_t{1} << 60);
}

/// The newer bounds come after the older, and replace both.
void read_statistics(ThriftCursor& cursor, ChunkMetadata& chunk) {
  cursor.each_field([&](int id) {
    if (id == 3) chunk.nulls = cursor.integer();
    if (id == 7) chunk.is_max_exact = cursor.flag();
    if (id == 8) chunk.is_min_exact = cursor.flag();
    if (id != 1 && id != 2 && id != 5 && id != 6) return;
    if (std::exchange(chunk.has_old_bounds, id <= 2) != (id <= 2)) chunk.min = chunk.max = {};
    (id == 1 || id == 5 ? chunk.max : chunk.min) = cursor.text();
  });
}

void read_page_count(ThriftCursor& cursor, ChunkMetadata& chunk) {
  int32_t type = -1;
  int32_t encoding = -1;
  int32_t count = 0;
  cursor.each_field([&](int id) { cursor.read_into({&type, &encoding, &count}, id); });
  if (type != kDataPage && type != kDataPageV2) return;
  count = std::clamp(count, 0, INT32_MAX - chunk.pages);
  chunk.pages += count;
  if (has_codes(encoding)) chunk.coded_pages += count;
}

void read_column(ThriftCursor& cursor, ChunkMetadata& chunk) {
  int64_t dictionary = 0;
  cursor.each_field([&](int id) {
    switch (id) {
      case 2: return cursor.each_item([&] { chunk.encodings |= 1U << (cursor.integer() & 31); });
      case 4: chunk.codec = static_cast<int32_t>(cursor.integer()); break;
      case 5: chunk.values = read_count(cursor); break;
      case 6: chunk.size = read_count(cursor); break;
      case 7: chunk.stored.size = read_count(cursor); break;
      case 9: chunk.stored.offset = read_count(cursor); break;
      case 11: dictionary = read_count(cursor); break;
      case 12: return read_statistics(cursor, chunk);
      case 13: return cursor.each_item([&] { read_page_count(cursor, chunk); });
      // Some forks of the format gave these two numbers to other things.
      case 14: chunk.bloom_filter.offset = cursor.has_integer() ? read_count(cursor) : 0; break;
      case 15: chunk.bloom_filter.size = cursor.has_integer() ? read_count(cursor) : 0; break;
      default: break;
    }
  });
  if (dictionary > 0) chunk.stored.offset = std::min(chunk.stored.offset, dictionary);
}

void read_chunk(ThriftCursor& cursor, ChunkMetadata& chunk) {
  cursor.each_field([&](int id) {
    switch (id) {
      case 1: chunk.is_elsewhere = !cursor.text().empty(); break;
      case 3: return read_column(cursor, chunk);
      case 4: chunk.offset_index.offset = read_count(cursor); break;
      case 5: chunk.offset_index.size = read_count(cursor); break;
      case 6: chunk.column_index.offset = read_count(cursor); break;
      case 7: chunk.column_index.size = read_count(cursor); break;
      default: break;
    }
  });
}

[[noreturn]] void refuse_footer() { throw Error("the file is damaged: its footer does not parse"); }

/// libparquet builds the tree by recursion, so its depth is checked here.
size_t count_schema_nodes(ThriftCursor& cursor) {
  constexpr size_t kDeepest = 256;
  size_t nodes = 0;
  int64_t promised = 0;
  std::vector<int32_t> children_left;
  cursor.each_item([&] {
    int32_t children = 0;
    cursor.each_field(
        [&](int id) { cursor.read_into({nullptr, nullptr, nullptr, nullptr, &children}, id); });
    ++nodes;
    promised += std::max(children, 0);
    if (!children_left.empty()) --children_left.back();
    if (children > 0) children_left.push_back(children);
    if (children_left.size() > kDeepest) throw Error("a column nests deeper than 255 levels");
    while (!children_left.empty() && children_left.back() == 0) children_left.pop_back();
  });
  if (std::cmp_greater(promised, nodes)) refuse_footer();
  return nodes;
}

/// `nodes` are the schema's, if that came first.
void read_groups(ThriftCursor& cursor, size_t nodes, std::vector<GroupMetadata>& groups) {
  groups.clear();
  int64_t all_rows = 0;
  cursor.each_item([&] {
    GroupMetadata& group = groups.emplace_back();
    group.chunks.reserve(groups.size() == 1 ? nodes : groups[0].chunks.size());
    cursor.each_field([&](int id) {
      if (id == 3) group.rows = cursor.integer();
      if (id != 1) return;
      cursor.each_item([&] {
        read_chunk(cursor, group.chunks.emplace_back());
        if (nodes > 0 && group.chunks.size() > nodes) refuse_footer();
      });
    });
    if (!cursor.is_sound() || group.chunks.size() != groups[0].chunks.size()) refuse_footer();
    if (group.rows < 0 || group.rows > (int64_t{1} << 60) - all_rows) {
      throw Error("the file is damaged: a row group has fewer than no rows, or too many");
    }
    all_rows += group.rows;
  });
}

}  // namespace

FileMetadata::FileMetadata(Source& source) : bytes(read_footer(source)) {
  ThriftCursor cursor(bytes);
  Bytes empty;
  ThriftStruct copy(empty);
  size_t nodes = 0;
  cursor.each_field([&](int id) {
    if (id == 8) refuse_encrypted();
    if (id > 7) return;
    const ThriftStruct::Type type = cursor.type();
    const size_t start = cursor.position();
    if (id == 2) {
      nodes = count_schema_nodes(cursor);
    } else if (id == 4) {
      read_groups(cursor, nodes, groups);
    } else if (id == 6) {
      writer = cursor.text();
    } else if (id == 7) {
      cursor.each_item([&] {
        has_type_order.push_back(false);
        cursor.each_field([&](int order) { has_type_order.back() = order == 1; });
      });
    } else {
      cursor.skip();
    }
    if (!cursor.is_sound()) refuse_footer();
    if (id == 3) copy.i64(3, 0);
    if (id == 4) copy.list(4, ThriftStruct::kStruct, 0);
    if (id == 3 || id == 4) return;
    copy.encoded(id, type, std::string_view(bytes).substr(start, cursor.position() - start));
  });
  if (!cursor.is_sound()) refuse_footer();
  copy.end();
  without_rows = empty.bytes();
}

}  // namespace decant
