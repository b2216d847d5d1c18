#include "formats/orc/facts.h"

#include <arrow/type.h>

#include <algorithm>
#include <cmath>

#include "formats/orc/bloom_filter.h"
#include "formats/orc/proto.h"
#include "formats/orc/statistics.h"
#include "values/number.h"

namespace decant::orc {
namespace {

using Bounds = decltype(RunFacts::bounds);

// Writers' versions, by what they mended.
constexpr uint64_t kRightMaxima = 1;
constexpr uint64_t kTimesInUtc = 6;
constexpr uint64_t kRightShortDecimals = 7;

/// How far other writers' bounds of times may be out, in milliseconds. Before 1970 they round
/// toward it, and they differ in whether they count in their zone or in UTC.
constexpr int64_t kRounding = 1000;
constexpr int64_t kAnyZone = 26 * 3'600'000;

/// The child of this column that is `leaf`, or has it inside.
size_t holder_of(const Column& column, size_t leaf) {
  return std::ranges::upper_bound(column.subtypes, leaf) - column.subtypes.begin() - 1;
}

bool has_value_for_each_row(const File& file, size_t leaf) {
  size_t id = 0;
  while (id < leaf && file.columns[id].kind == Kind::kStruct) {
    id = file.columns[id].subtypes[holder_of(file.columns[id], leaf)];
  }
  return id == leaf;
}

template <class Convert>
Bounds both(const Field& min, const Field& max, Convert convert) {
  if (!min.exists() || !max.exists()) return std::nullopt;
  std::optional<std::string> least = convert(min);
  std::optional<std::string> greatest = convert(max);
  return least && greatest ? Bounds(std::in_place, *least, *greatest) : std::nullopt;
}

class Judge {
 public:
  /// Without `time_error`, times are taken as they are given.
  Judge(const File& file, size_t leaf, const LeafTypes& types, std::optional<int64_t> time_error)
      : file_(file),
        column_(file.columns[leaf]),
        type_(*types.stored),
        time_error_(file.writer == kOwnWriter ? std::nullopt : time_error),
        counts_rows_(has_value_for_each_row(file, leaf)) {}

  [[nodiscard]] RunFacts run(const Field& statistics, int64_t rows) const {
    const Field count = statistics[1];
    const bool has_null = statistics[10].number != 0;
    // Hive's compaction gives a count of 0 where it has none.
    if (!count.exists() || (count.number == 0 && !has_null)) return {};
    RunFacts run;
    if (count.number > 0 && file_.writer_version >= kRightMaxima) run.bounds = bounds(statistics);
    if (counts_rows_ && std::cmp_less_equal(count.number, rows)) {
      run.has_nulls = has_null || std::cmp_less(count.number, rows);
      run.has_values = count.number > 0;
    }
    return run;
  }

 private:
  [[nodiscard]] Bounds bounds(const Field& statistics) const {
    switch (column_.kind) {
      case Kind::kBoolean: return booleans(statistics);
      case Kind::kByte:
      case Kind::kShort:
      case Kind::kInt:
      case Kind::kLong: return integers(statistics[2]);
      case Kind::kFloat:
      case Kind::kDouble: return reals(statistics[3]);
      // A char is left out: writers differ in whether its bounds have its padding.
      case Kind::kString:
      case Kind::kVarchar: return strings(statistics[4]);
      case Kind::kDecimal: return decimals(statistics[6]);
      case Kind::kDate: return integers(statistics[7]);
      case Kind::kTimestamp:
      case Kind::kInstant: return times(statistics[9]);
      default: return std::nullopt;
    }
  }

  static Bounds booleans(const Field& statistics) {
    std::vector<uint64_t> trues;
    statistics[5][1].add_numbers_to(trues);
    if (trues.size() != 1 || trues[0] > statistics[1].number) return std::nullopt;
    return std::pair(bytes_of_number(trues[0] == statistics[1].number),
                     bytes_of_number(trues[0] > 0));
  }

  [[nodiscard]] Bounds integers(const Field& range) const {
    return both(range[1], range[2], [&](const Field& bound) {
      return resized_integer(bytes_of_number(from_zigzag(bound.number)), type_.byte_width(),
                             /*is_signed=*/true);
    });
  }

  /// After a NaN, which the sum shows, other writers leave values out of their bounds.
  [[nodiscard]] Bounds reals(const Field& range) const {
    const auto real = [](const Field& field) {
      return field.bytes.size() == sizeof(double) ? load<double>(field.bytes.data()) : NAN;
    };
    if (file_.writer != kOwnWriter && std::isnan(real(range[3]))) return std::nullopt;
    return both(range[1], range[2], [&](const Field& bound) {
      return column_.kind == Kind::kFloat ? bytes_of_number(static_cast<float>(real(bound)))
                                          : bytes_of_number(real(bound));
    });
  }

  /// liborc compares strings only up to a zero byte. Java mends the bounds that are not UTF-8.
  [[nodiscard]] Bounds strings(const Field& range) const {
    if (type_.id() != arrow::Type::STRING) return std::nullopt;
    return both(range[range[1].exists() ? 1 : 4], range[range[2].exists() ? 2 : 5],
                [&](const Field& bound) {
                  const bool is_doubtful = file_.writer == kCppWriter && bound.bytes.contains('\0');
                  return is_doubtful ? std::nullopt : std::optional(std::string(bound.bytes));
                });
  }

  [[nodiscard]] Bounds decimals(const Field& range) const {
    const auto& type = static_cast<const arrow::DecimalType&>(type_);
    if (file_.writer == kJavaWriter && file_.writer_version < kRightShortDecimals &&
        file_.writer_version >= kTimesInUtc && type.precision() <= 18) {
      return std::nullopt;
    }
    return both(range[1], range[2], [&](const Field& bound) {
      return scan_number(bound.bytes)
          .and_then([&](const Number& number) -> std::optional<Int128> {
            if ((number.form & Number::kSpecial) != 0) return std::nullopt;
            return to_scaled(number, arrow::Decimal128Type::kMaxPrecision, type.scale(),
                             Fit::kExact);
          })
          .transform(bytes_of_number<Int128>);
    });
  }

  /// Milliseconds, and one more than the nanoseconds after them.
  [[nodiscard]] Bounds times(const Field& range) const {
    const bool is_known =
        file_.writer == kOwnWriter || file_.writer == kJavaWriter || file_.writer == kCppWriter;
    if (file_.writer_version < kTimesInUtc || !is_known) return std::nullopt;
    const int64_t step =
        kNanosPerSecond / ticks_per_second(static_cast<const arrow::TimestampType&>(type_).unit());
    return both(range[3], range[4], [&](const Field& bound) {
      const bool is_max = bound.id == 4;
      Int128 millis = from_zigzag(bound.number);
      Int128 nanos = is_max ? kNanosPerMilli - 1 : 0;
      if (time_error_) {
        const int64_t error = *time_error_ + (millis < kAnyZone ? kRounding : 0);
        millis += is_max ? error : -error;
      } else if (const uint64_t given = range[bound.id + 2].number; given - 1 < kNanosPerMilli) {
        nanos = given - 1;
      }
      nanos += millis * kNanosPerMilli;
      return resized_integer(bytes_of_number(nanos / step), sizeof(int64_t), /*is_signed=*/true);
    });
  }

  const File& file_;
  const Column& column_;
  const arrow::DataType& type_;
  std::optional<int64_t> time_error_;
  bool counts_rows_;
};

/// liborc hashed integers its own way until 1.6.12 and 1.7.1, and still hashes a float before it
/// is rounded, and a byte after it is overwritten. Writers spell decimals and times differently.
bool has_sound_bloom_filters(const File& file, const Column& column) {
  if (file.writer == kOwnWriter) return true;
  const std::string_view version = file.software;
  const bool is_old = version.empty() || version.starts_with("1.6.") ||
                      version.starts_with("1.5.") || version.starts_with("1.7.0");
  if (file.writer != kJavaWriter && (file.writer != kCppWriter || is_old)) return false;
  return std::ranges::contains(std::array{Kind::kShort, Kind::kInt, Kind::kLong, Kind::kDouble,
                                          Kind::kString, Kind::kBinary, Kind::kDate},
                               column.kind);
}

uint64_t hash_of(const std::string& bytes, const Column& column) {
  const auto integer = [&] {
    std::string wide = bytes;
    wide.resize(sizeof(Int128), (bytes.back() & 0x80) != 0 ? '\xFF' : '\0');
    return load<Int128>(wide.data());
  };
  switch (column.kind) {
    case Kind::kFloat: return hash_real(load<float>(bytes.data()));
    case Kind::kDouble: return hash_real(load<double>(bytes.data()));
    case Kind::kString:
    case Kind::kBinary: return hash_bytes(bytes);
    case Kind::kDecimal: return hash_bytes(decimal_text(integer(), static_cast<int>(column.scale)));
    case Kind::kTimestamp:
    case Kind::kInstant: {
      const auto unit = static_cast<const arrow::TimestampType&>(*column.type).unit();
      return hash_integer(floor_divide(load<int64_t>(bytes.data()),
                                       std::max<int64_t>(ticks_per_second(unit) / 1000, 1)));
    }
    default: return hash_integer(static_cast<int64_t>(integer()));
  }
}

/// The filters are read when they are first asked.
auto bloom_test(const File& file, const Column& column, Extent extent, const LeafTypes& types) {
  auto filters = std::make_shared<std::optional<std::vector<std::string>>>();
  return [&file, &column, extent, types, filters](int64_t group, const arrow::Array& values) {
    const auto stored = stored_bytes(values, types);
    if (!stored) return true;
    if (!*filters) {
      for_each_entry(file.storage, extent, [&all = filters->emplace()](const Field& filter) {
        all.emplace_back(filter.bytes);
      });
    }
    if (group >= std::ssize(**filters)) return true;
    const Field filter{.bytes = (**filters)[group], .offset = extent.offset};
    return std::ranges::any_of(
        *stored, [&](const auto& bytes) { return may_hold(filter, hash_of(bytes, column)); });
  };
}

}  // namespace

LeafTypes types_of(const File& file, const arrow::Schema& schema, size_t leaf) {
  const Column* column = file.columns.data();
  const size_t place = column->kind == Kind::kStruct ? holder_of(*column, leaf) : 0;
  if (column->kind == Kind::kStruct) column = &file.columns[column->subtypes[place]];
  TypePtr restored = schema.field(static_cast<int>(place))->type();
  for (; column->id != leaf; column = &file.columns[column->subtypes[holder_of(*column, leaf)]]) {
    if (column->kind == Kind::kMap) restored = restored_child(restored, 0, 1);
    restored = restored_child(restored, static_cast<int>(holder_of(*column, leaf)),
                              static_cast<int>(column->subtypes.size()));
  }
  const bool has_date = column->kind == Kind::kDate || column->kind == Kind::kTimestamp ||
                        column->kind == Kind::kInstant;
  return {.stored = column->type,
          .type = restored ? restored : column->type,
          .is_rebased = has_date && file.is_julian};
}

Facts file_facts(const File& file, size_t leaf, const LeafTypes& types) {
  const Field statistics{.bytes = file.columns[leaf].statistics, .offset = file.footer_offset};
  return to_facts({Judge(file, leaf, types, std::nullopt).run(statistics, file.rows)}, types);
}

Facts stripe_facts(const File& file, size_t leaf, const LeafTypes& types) {
  const Judge judge(file, leaf, types, kAnyZone);
  std::vector<RunFacts> runs;
  for_each_entry(file.storage, file.stripe_statistics, [&](const Field& stripe) {
    RunFacts& run = runs.emplace_back();
    size_t id = 0;
    stripe.for_each([&](const Field& column) {
      if (column.id != 1 || id++ != leaf || runs.size() > file.stripes.size()) return;
      run = judge.run(column, file.stripes[runs.size() - 1].rows);
    });
  });
  return runs.size() == file.stripes.size() ? to_facts(runs, types) : Facts();
}

Facts group_facts(const File& file, const StripeFooter& stripe, int64_t rows, size_t leaf,
                  const LeafTypes& types) {
  const Column& column = file.columns[leaf];
  const bool is_utc = stripe.zone == "UTC" || stripe.zone == "GMT" || stripe.zone == "Etc/UTC";
  const Judge judge(file, leaf, types, is_utc ? 0 : kAnyZone);
  std::vector<RunFacts> runs;
  for_each_entry(file.storage, stripe.extent(column, StreamKind::kRowIndex),
                 [&](const Field& entry) {
                   const int64_t left = rows - std::ssize(runs) * file.group_rows;
                   runs.push_back(judge.run(entry[2], std::min(left, file.group_rows)));
                 });
  if (file.group_rows == 0 || std::ssize(runs) != (rows - 1) / file.group_rows + 1) return {};
  Facts facts = to_facts(runs, types);
  if (stripe.has(column, StreamKind::kBloomFilter) && has_sound_bloom_filters(file, column)) {
    facts.may_hold =
        bloom_test(file, column, stripe.extent(column, StreamKind::kBloomFilter), types);
  }
  return facts;
}

}  // namespace decant::orc
