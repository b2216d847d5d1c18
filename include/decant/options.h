#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace decant {

/// Each member is the command-line option of the same name; see docs/commands.md.
struct ReadOptions {
  std::string from;
  std::vector<std::string> select;
  std::optional<int64_t> limit;
  std::vector<std::string> casts;  ///< Each is COLUMN=TYPE.
  std::string schema;              ///< Path of an Avro schema, or of what `schema --json` printed.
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
};

struct WriteOptions {
  std::string to;
  std::string compression;  ///< NAME or NAME:LEVEL.
  std::optional<int64_t> row_group_size;
  std::optional<int64_t> stripe_size;  ///< In bytes.
  std::vector<std::string> bloom;
  std::string avro_schema;  ///< Path of an .avsc file.
  bool append = false;

  std::optional<char> delimiter;
  std::string null;
  bool header = true;
  bool escape_formulas = false;
};

/// Callbacks are never called by two threads at once.
struct RunOptions {
  int threads = 0;         ///< 0 uses every core that the process may run on.
  int64_t memory = 0;      ///< In bytes; 0 allows 128 MB for each thread.
  bool overwrite = false;  ///< Whether the output and the rejects file may replace existing files.
  std::function<void(const std::string&)> on_notice;
  /// Rows so far and, where the input's size is known, the fraction of the pass that is done.
  std::function<void(int64_t, std::optional<double>)> on_progress;
};

}  // namespace decant
