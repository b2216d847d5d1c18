#pragma once

// Looking at files; see docs/looking.md. Values are given as JSON text, and paths name the fields
// inside columns as "actor.login" and "items[].price".

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "decant/decant.h"

#pragma GCC visibility push(default)
namespace decant {

/// One side of a column's range.
struct Bound {
  std::string value;
  bool is_exact = true;  ///< If not, no value lies beyond it, and perhaps none on it.
};

/// A column, or a field inside one that has no fields itself. What is missing is not known.
struct ColumnReport {
  std::string path;
  std::string type;
  std::optional<int64_t> bytes;
  std::vector<std::string> encodings;
  std::optional<Bound> min;  ///< Of the values other than NaN.
  std::optional<Bound> max;
  std::optional<int64_t> nulls;
};

/// One of the tables in a file, which `--table` takes by its name.
struct TableReport {
  std::string name;
  std::string kind;  ///< Such as "compound data set".
  std::optional<int64_t> rows;
  std::optional<int64_t> columns;
};

/// Something that only one format has to show, such as the slowest requests of a HAR file.
struct Listing {
  std::string title;
  std::vector<std::string> heading;
  std::vector<std::vector<std::string>> rows;  ///< Of JSON values.
};

/// What the log of a Delta Lake table says at one version.
struct LogReport {
  int64_t version = 0;
  int64_t reader_version = 0;
  int64_t writer_version = 0;
  std::vector<std::string> reader_features;
  std::vector<std::string> writer_features;
  std::vector<std::pair<std::string, std::string>> properties;
  std::optional<int64_t> checkpoint;  ///< The version of the last one.
  int64_t deleted_rows = 0;           ///< Those that the files still hold.
  Listing history;                    ///< The newest commit first.
};

struct Inspection {
  struct Partitioning {
    std::string column;
    int64_t values = 0;
  };
  /// How many row groups, stripes, blocks or batches there are.
  struct Units {
    std::string name;  ///< In the singular.
    int64_t count = 0;
  };

  int64_t files = 0;
  int64_t partitions = 0;
  std::vector<Partitioning> partitioned_by;
  std::optional<int64_t> bytes;
  std::optional<int64_t> rows;
  std::vector<std::string> formats;
  std::vector<std::string> writers;
  std::vector<std::string> codecs;
  std::vector<Units> units;
  bool splits = false;              ///< Whether several readers can share the work.
  std::vector<TableReport> tables;  ///< Of the first file that lists any.
  std::vector<Listing> listings;    ///< Likewise.
  std::optional<LogReport> log;     ///< If the input is one table that has one.
  std::vector<ColumnReport> columns;
  bool has_decoded_sizes = false;  ///< The columns' bytes are their values', not what is stored.
};

/// What the files' metadata says. With `scan`, rows, ranges and nulls come from the values.
Inspection inspect(const Inputs& inputs, bool scan = false, const ReadOptions& read = {},
                   const RunOptions& run = {});

/// From the best to the worst.
enum class Verdict : uint8_t {
  kWhole,
  kInvalid,
  kUnchecked,  ///< It cannot be opened, is encrypted, or needs an option.
};

struct Validity {
  std::string file;
  Verdict verdict = Verdict::kWhole;
  std::string format;              ///< Empty if that could not be told.
  std::optional<Problem> problem;  ///< Unless it is whole.
  int64_t rows = 0;                ///< If it is whole.
  std::string checksums;           ///< What in a whole file has them, such as "pages", if anything.
};

/// Decodes each file on its own, and tells `report` how it went. Returns the worst verdict.
Verdict validate(const Inputs& inputs, const std::function<void(const Validity&)>& report,
                 const ReadOptions& read = {}, const RunOptions& run = {});

struct DiffOptions {
  bool unordered = false;
  std::vector<std::string> key;
  int64_t show = 10;  ///< How many differences to describe. All are counted.
};

/// Something for each of the two tables.
template <class T>
using Both = std::array<T, 2>;

/// Two values of a column; or, without a column, a row that only one side has, as an object.
struct Difference {
  std::optional<int64_t> row;  ///< From 1, where rows are compared in order.
  std::string key;             ///< An object, where rows are matched by key.
  std::optional<std::string> column;
  Both<std::string> values;
};

struct RepeatedKey {
  std::string key;
  Both<int64_t> rows{};
};

struct Comparison {
  struct Column {
    std::string name;
    Both<std::string> types;
    bool are_other_kinds = false;  ///< No value of the one type is a value of the other.
    int64_t changed = 0;
  };

  Both<int64_t> rows{};
  Both<std::vector<std::string>> own_columns;  ///< Those that the other table lacks.
  Both<int64_t> own_rows{};
  int64_t changed_rows = 0;
  int64_t repeated_keys = 0;    ///< They are no difference in themselves.
  std::vector<Column> columns;  ///< Those that both tables have.
  std::vector<Difference> first_differences;
  std::vector<RepeatedKey> first_repeated_keys;

  [[nodiscard]] bool are_same() const {
    return changed_rows + own_rows[0] + own_rows[1] == 0 && own_columns[0].empty() &&
           own_columns[1].empty();
  }
};

/// Compares two tables by column name and value. `read` applies to both.
Comparison diff(const Inputs& a, const Inputs& b, const DiffOptions& options = {},
                const ReadOptions& read = {}, const RunOptions& run = {});

}  // namespace decant
#pragma GCC visibility pop
