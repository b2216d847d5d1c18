#include "formats/orc/metadata.h"

#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/allowance.h"
#include "formats/orc/orc.h"
#include "formats/orc/proto.h"
#include "formats/validate.h"
#include "io/held_source.h"

namespace decant::orc {
namespace {

/// Where a block may be larger, a header could not give the size of one that is stored as it is.
constexpr uint64_t kLargestBlock = uint64_t{1} << 23;

/// Returns where the footer is.
Extent read_postscript(File& file) {
  Source& source = *file.storage.source;
  const int64_t size = source.size().value_or(0);
  const auto length = size == 0 ? 0 : static_cast<uint8_t>(source.read_text(size - 1, 1).at(0));
  const int64_t offset = size - 1 - length;
  const std::string bytes = source.read_text(std::max<int64_t>(offset, 0), length);
  const Field postscript{.bytes = bytes, .offset = offset};
  // The first writers put the magic only at the start.
  if (offset < std::ssize(kMagic) ||
      !(bytes.ends_with(kMagic) ||
        (bytes.starts_with('\x08') && source.read_text(0, 3) == kMagic))) {
    throw Error(
        Problem{.reason = "the file is cut or is not ORC: it does not end with a postscript",
                .offset = std::max<int64_t>(size - 1, 0)});
  }

  std::vector<uint64_t> version;
  postscript.for_each([&](const Field& field) {
    if (field.id == 4) field.add_numbers_to(version);
  });
  file.has_integer_decimals = version == std::vector<uint64_t>{1, 9999};
  if (!version.empty() && version[0] != 0 && !file.has_integer_decimals) {
    throw Error(Problem{
        .reason = fmt::format("decant does not read version {} of ORC", fmt::join(version, ".")),
        .offset = offset});
  }
  if (postscript[2].number > std::to_underlying(CompressionKind::kBrotli)) {
    refuse_damaged("its codec is unknown", offset);
  }
  file.storage.compression = static_cast<CompressionKind>(postscript[2].number);
  file.storage.block_size =
      postscript[3].exists() ? std::min(postscript[3].number, kLargestBlock) : size_t{256} << 10;

  const uint64_t footer_size = postscript[1].number;
  const uint64_t statistics_size = postscript[5].number;
  const uint64_t room = offset - kMagic.size();
  if (footer_size > room || statistics_size > room - footer_size) {
    refuse_damaged("its footer is longer than the file", offset);
  }
  const Extent footer{.offset = offset - static_cast<int64_t>(footer_size),
                      .size = static_cast<int64_t>(footer_size)};
  file.stripe_statistics = {.offset = footer.offset - static_cast<int64_t>(statistics_size),
                            .size = static_cast<int64_t>(statistics_size)};
  file.writer_version = postscript[6].number;
  return footer;
}

void add_stripe(const Field& stripe, int64_t stripes_end, File& file) {
  const int64_t earliest = file.stripes.empty() ? 0 : file.stripes.back().footer.end();
  std::array<int64_t, 4> ends{};  // Of what comes before it, its index, its data and its footer.
  for (int64_t end = 0, i = 0; i < std::ssize(ends); ++i) {
    const uint64_t size = stripe[i + 1].number;
    if (std::cmp_greater(size, stripes_end - end)) {
      refuse_damaged("a stripe lies outside the file", stripe.offset);
    }
    ends[i] = end += static_cast<int64_t>(size);
  }
  if (ends[0] < earliest) refuse_damaged("two stripes overlap", stripe.offset);
  const uint64_t rows = stripe[5].number;
  if (std::cmp_greater(rows, INT64_MAX / 4 - file.rows)) {
    refuse_damaged("a stripe has too many rows", stripe.offset);
  }
  file.stripes.push_back({.offset = ends[0],
                          .footer = {.offset = ends[2], .size = ends[3] - ends[2]},
                          .rows = static_cast<int64_t>(rows),
                          .index_size = ends[1] - ends[0]});
  file.rows += file.stripes.back().rows;
}

Column read_type(const Field& type, size_t id) {
  Column column{.id = id};
  const uint64_t kind = type[1].number;
  if (kind > std::to_underlying(Kind::kGeography)) refuse_damaged("a type is unknown", type.offset);
  column.kind = static_cast<Kind>(kind);
  type.for_each([&](const Field& field) {
    if (field.id == 2) field.add_numbers_to(column.subtypes);
    if (field.id == 3) column.names.emplace_back(field.bytes);
    if (field.id == 5) column.precision = field.number;
    if (field.id == 6) column.scale = field.number;
    if (field.id == 7) column.attributes.emplace(field[1].bytes, field[2].bytes);
  });
  return column;
}

bool has_fitting_subtypes(const Column& column) {
  const size_t count = column.subtypes.size();
  switch (column.kind) {
    case Kind::kList: return count == 1;
    case Kind::kMap: return count == 2;
    case Kind::kStruct: return count == column.names.size();
    case Kind::kUnion: return count > 0;
    default: return count == 0;
  }
}

/// Returns the number of the next column after those inside this one.
size_t check_tree(const File& file, size_t id, size_t depth) {
  require_depth(depth);
  const auto refuse = [&] { refuse_damaged("its types do not form a tree", file.footer_offset); };
  if (id >= file.columns.size() || !has_fitting_subtypes(file.columns[id])) refuse();
  size_t next = id + 1;
  for (const uint64_t subtype : file.columns[id].subtypes) {
    if (subtype != next) refuse();
    next = check_tree(file, next, depth + 1);
  }
  if (id == 0 && next != file.columns.size()) refuse();
  return next;
}

void add_statistics(const Field& statistics, Column& column) {
  column.statistics = statistics.bytes;
  column.has_null = statistics[10].number != 0;
  const uint64_t text_size = statistics[4][3].number | statistics[8][1].number;
  column.bytes = 4 * static_cast<double>(statistics[1].number) + static_cast<double>(text_size) / 2;
  const Field times = statistics[9];
  const int first = times[3].exists() ? 3 : 1;  // Older writers give only local times.
  if (times[first].exists() && times[first + 1].exists()) {
    column.millis.emplace(from_zigzag(times[first].number), from_zigzag(times[first + 1].number));
  }
}

}  // namespace

void require_depth(size_t depth) {
  constexpr size_t kDeepest = 200;
  if (depth > kDeepest)
    throw Error(fmt::format("its types are nested more than {} deep", kDeepest));
}

std::string_view Column::attribute(const std::string& key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? std::string_view() : found->second;
}

File::File(std::shared_ptr<Source> source)
    : storage{.source = with_held_tail(std::move(source))},
      metadata(std::make_shared<arrow::KeyValueMetadata>()) {
  const Extent extent = read_postscript(*this);
  footer_offset = extent.offset;
  InputStream stream(storage, extent);
  const Field footer{.bytes = stream.whole(), .offset = footer_offset};
  if (footer[10][3].exists()) {
    throw Error(Problem{.reason = "the file has encrypted columns, and decant does not decrypt",
                        .offset = footer_offset});
  }

  std::vector<Field> statistics;
  const Allowance allowance(extent.size, "the footer");
  footer.for_each([&](const Field& field) {
    // An entry of two bytes takes this much in a vector that grows, and a type's names take more.
    Allowance::spend(2 * sizeof(Column) +
                     (field.id == 4 ? sizeof(std::string) * field.bytes.size() : 0));
    if (field.id == 3) add_stripe(field, stripe_statistics.offset, *this);
    if (field.id == 4) columns.push_back(read_type(field, columns.size()));
    if (field.id == 5) add_if_text(field[1].bytes, field[2].bytes, *metadata);
    if (field.id == 7) statistics.push_back(field);
  });
  check_tree(*this, 0, 0);
  if (footer[6].exists() && std::cmp_not_equal(footer[6].number, rows)) {
    refuse_damaged("its stripes do not have as many rows as its footer says", footer_offset);
  }
  for (size_t i = 0; statistics.size() == columns.size() && i < columns.size(); ++i) {
    add_statistics(statistics[i], columns[i]);
  }
  group_rows = static_cast<uint32_t>(footer[8].number);
  writer = footer[9].number;
  software = footer[12].bytes;

  // Where the calendar is not given, Java's ORC wrote Julian dates and the others did not.
  const uint64_t calendar = footer[11].number;
  is_julian = calendar == std::to_underlying(Calendar::kJulianGregorian) ||
              (calendar == std::to_underlying(Calendar::kUnknown) && writer == kJavaWriter);
}

StripeFooter::StripeFooter(const File& file, const StripeInformation& stripe)
    : offset(stripe.footer.offset), columns(file.columns.size()) {
  InputStream stream(file.storage, stripe.footer);
  int64_t end = stripe.offset;
  size_t encodings = 0;
  Field{.bytes = stream.whole(), .offset = offset}.for_each([&](const Field& field) {
    std::array<uint64_t, 4> numbers{};
    if (field.id <= 2) {
      field.for_each([&](const Field& inner) {
        if (inner.id < numbers.size()) numbers[inner.id] = inner.number;
      });
    }
    if (field.id == 1) {
      const auto [unused, kind, column, size] = numbers;
      if (std::cmp_greater(size, offset - end) || column >= columns.size()) {
        refuse_damaged("a stream lies outside its stripe", offset);
      }
      const Extent extent{.offset = end, .size = static_cast<int64_t>(size)};
      if (kind < kStreamKinds) columns[column].streams[kind] = extent;
      end = extent.end();
    } else if (field.id == 2 && encodings < columns.size()) {
      if (numbers[1] > std::to_underlying(Encoding::kDictionaryV2)) {
        refuse_damaged("a column's encoding is unknown", offset);
      }
      columns[encodings].encoding = static_cast<Encoding>(numbers[1]);
      columns[encodings++].dictionary_size = numbers[2];
    } else if (field.id == 3) {
      zone = field.bytes;
    }
  });
  if (encodings < columns.size()) refuse_damaged("a column has no encoding", offset);
  if (end != offset) refuse_damaged("a stripe's streams do not fill it", offset);
}

bool StripeFooter::has(const Column& column, StreamKind kind) const {
  return column.id < columns.size() &&
         columns[column.id].streams[std::to_underlying(kind)].has_value();
}

Extent StripeFooter::extent(const Column& column, StreamKind kind) const {
  return columns[column.id].streams[std::to_underlying(kind)].value_or(Extent{.offset = offset});
}

}  // namespace decant::orc
