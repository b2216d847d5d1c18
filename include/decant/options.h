#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace decant {

/// What is done to the rows between reading and writing; see docs/transforms.md.
struct Transforms {
  std::vector<std::string> explode;
  bool flatten = false;
  std::vector<std::string> renames;  ///< Each is OLD=NEW.
  std::vector<std::string> derives;  ///< Each is NAME=EXPRESSION.
  std::vector<std::string> checks;
  bool distinct = false;
  std::vector<std::string> distinct_on;
  std::string keep;  ///< "first", which is the default, or "last".
  std::vector<std::string> group_by;
  std::vector<std::string> aggregates;  ///< Each is a list, such as "count(*), total=sum(fare)".
  std::vector<std::string> sort_by;     ///< Each is a column, perhaps followed by ":desc".
};

/// Each member is the command-line option of the same name; see docs/commands.md.
struct ReadOptions {
  std::string from;
  std::vector<std::string> select;
  std::string where;
  std::string filename_column;
  Transforms transforms;
  std::optional<int64_t> limit;
  std::vector<std::string> casts;  ///< Each is COLUMN=TYPE.
  std::string schema;              ///< Path of a schema in any language, or a list of Hive columns.
  std::string rejects;

  std::optional<char> delimiter;
  std::optional<bool> header;
  bool quotes = true;
  std::vector<std::string> nulls;
  std::optional<int64_t> skip_rows;
  bool drop_empty_rows = false;
  std::string encoding;
  std::string date_format;
  std::optional<char> decimal;
  std::string records;

  std::string table;
  std::string row;
  std::vector<int64_t> widths;
  std::string layout;   ///< Path of a CSV file that places fixed-width columns.
  std::string catalog;  ///< Path of an Ion file with shared symbol tables.
  bool follow_links = false;
  bool keep_secrets = false;
  std::string message;  ///< Which message of a Protobuf schema, or struct of a Thrift one.
  std::string serde;    ///< "text" or "binary".
  std::string nested_delimiters;
  std::optional<char> escape;
  std::optional<int64_t> version;
};

struct WriteOptions {
  std::string to;
  std::string compression;  ///< NAME or NAME:LEVEL.
  std::optional<int64_t> row_group_size;
  std::optional<int64_t> stripe_size;  ///< In bytes.
  std::vector<std::string> bloom;
  std::string avro_schema;  ///< Path of an .avsc file.
  std::string table;        ///< `--out-table`.
  std::string row;          ///< `--out-row`.
  std::string schema;       ///< `--out-schema`: path of a Protobuf or Thrift schema.
  std::string message;      ///< `--out-message`.
  std::string serde;        ///< `--out-serde`.
  std::string compress_by;  ///< "block" or "record".
  bool append = false;
  bool merge_schema = false;
  std::vector<std::string> partition_by;
  std::optional<int64_t> max_file_size;  ///< In bytes.
  bool verify = false;
  bool in_place = false;

  std::optional<char> delimiter;
  std::string null;
  bool header = true;
  bool escape_formulas = false;
  std::optional<char> escape;  ///< `--out-escape`.
};

/// How many units of one kind, such as row groups, a pass read, and how many a filter spared it.
struct ScanCount {
  std::string unit;
  int64_t read = 0;
  int64_t skipped = 0;
};

/// Callbacks are never called by two threads at once.
struct RunOptions {
  int threads = 0;         ///< 0 uses every core that the process may run on.
  int64_t memory = 0;      ///< In bytes; 0 allows 128 MB for each thread.
  bool overwrite = false;  ///< Whether the output and the rejects file may replace existing files.
  bool overwrite_all = false;  ///< With that: a whole data set, not only the partitions written.
  /// Ends the job early, with an Error whose cause is `operation_canceled`. No output appears.
  std::stop_token stop;
  std::function<void(const std::string&)> on_notice;
  /// At the end: what was read and what was skipped.
  std::function<void(const std::vector<ScanCount>&)> on_explain;
  /// Rows so far and, where the input's size is known, the fraction of the pass that is done.
  std::function<void(int64_t, std::optional<double>)> on_progress;
};

}  // namespace decant
#pragma GCC visibility pop
