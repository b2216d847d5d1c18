#pragma once

// A table that is a folder, and whose log says which of its files count. The format supplies the
// files and their readers; threads, order and filtering stay the engine's.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/file_layout.h"
#include "formats/reader.h"
#include "io/folder.h"

namespace decant {

struct LoggedFile {
  std::string path;
  int64_t size;
  std::optional<int64_t> rows;  ///< Less the deleted ones, where the log says.
};

/// One version of a table. Safe for several threads.
class LoggedTable {
 public:
  virtual ~LoggedTable() = default;

  [[nodiscard]] virtual const std::string& folder() const = 0;
  /// Every file is read as having these columns, those of the partitions included.
  [[nodiscard]] virtual const SchemaPtr& schema() const = 0;
  [[nodiscard]] virtual const std::vector<LoggedFile>& files() const = 0;
  /// The partition columns, with a row for each file.
  [[nodiscard]] virtual const BatchPtr& partitions() const = 0;
  /// For each file, false if the log shows that `filter` keeps none of its rows. The filter is
  /// bound to `schema`, or to a part of it.
  [[nodiscard]] virtual std::vector<bool> may_keep(const Filter& filter,
                                                   const arrow::Schema& schema) const = 0;

  /// Reads the wanted columns of the table's files.
  class Scan {
   public:
    virtual ~Scan() = default;
    [[nodiscard]] virtual const SchemaPtr& batch_schema() const = 0;
    /// `source` has the bytes of `files()[file]`. Safe for several threads.
    virtual std::unique_ptr<Reader> open(size_t file, std::shared_ptr<Source> source,
                                         Tally& tally) = 0;
    /// What the file's own metadata says of the wanted columns, for `inspect`.
    virtual FileLayout describe(size_t file, std::shared_ptr<Source> source) = 0;
  };
  /// The table and `columns` outlive it.
  [[nodiscard]] virtual std::unique_ptr<Scan> scan(const ColumnChoice& columns) const = 0;

  /// What `TableLog::open_excerpt` needs to read only these files, without the log.
  [[nodiscard]] virtual std::string excerpt(std::span<const size_t> files) const = 0;

  /// Reads every commit up to this version that the log still has.
  [[nodiscard]] virtual LogReport describe() const = 0;
};

struct TableLog {
  std::string_view folder;  ///< The log's name, inside the table's folder.
  std::string_view title;   ///< Such as "a Delta Lake table".
  /// At `--version`, or else the latest.
  std::shared_ptr<const LoggedTable> (*open)(const std::string& folder, const ReadOptions&);
  std::shared_ptr<const LoggedTable> (*open_excerpt)(const std::string& folder,
                                                     std::string_view excerpt, const ReadOptions&);
};

/// Opens a file that a log names. If it is not there, the table is at fault and not the system.
template <class Open>
auto unless_missing(const std::string& path, Open open) {
  try {
    return open();
  } catch (const Error&) {
    if (find_entry(path)) throw;
    throw Error(Problem{.reason = "the table's log names this file, and it is missing",
                        .hint = "VACUUM deletes the files of old versions",
                        .file = path});
  }
}

}  // namespace decant
