#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/output/encoding.h"
#include "engine/output/held_rows.h"

namespace decant {

struct DataFile {
  std::string partition;
  std::string path;
  int64_t rows = 0;
  int64_t bytes = 0;
  bool is_oversized = false;
};

/// The files of one pass over a table, in a stage. None is held open. Different partitions may be
/// written side by side; each by one thread at a time.
class PartitionFiles {
 public:
  /// The references outlive it.
  struct Plan {
    const FileKind& kind;
    SchemaPtr schema;  ///< Of the files.
    SchemaPtr storable;
    std::string stage;
    std::string name;  ///< Of the folder, for messages.
    /// From a partition, and how many of its files came before: the file's path in the folder.
    std::function<std::string(const std::string&, int64_t)> path_of;
    const RunOptions& run;
  };

  explicit PartitionFiles(Plan plan);
  PartitionFiles(const PartitionFiles&) = delete;
  PartitionFiles& operator=(const PartitionFiles&) = delete;
  ~PartitionFiles();

  /// Makes chunks that each fit in a file. The rows begin with the files' columns.
  void encode(const std::string& partition, const HeldRows& rows, const EncodedSink& sink);
  void append(const Encoded& encoded);
  /// Ends the partition's last file. A partition without rows gets one too.
  void close(const std::string& partition);
  void close_all();
  /// For a table without partitions or a limit on size, whose parts each make a good chunk: writes
  /// one file, or none if there are no rows. Batches are as for `encode`.
  void pour(OrderedWork::NextPart parts);
  /// Counts a file that was written elsewhere as its partition's next, and returns its path here.
  /// None is written or closed afterwards.
  std::string adopt(DataFile file);

  [[nodiscard]] const std::optional<Companion>& companion() const { return companion_; }
  /// These are of the files that are closed. Each partition's are in order.
  [[nodiscard]] const std::vector<DataFile>& written() const { return written_; }
  [[nodiscard]] std::vector<std::string> paths() const;
  [[nodiscard]] int64_t rows() const { return rows_; }
  [[nodiscard]] int64_t bytes() const { return bytes_; }
  /// How many files are over `--max-file-size`, since one row is.
  [[nodiscard]] int64_t oversized() const { return oversized_; }

 private:
  struct File;
  struct Series {
    std::unique_ptr<File> file;
    int64_t count = 0;
  };

  std::vector<std::unique_ptr<Encoded>> encode_rows(const HeldRows& rows, int64_t first,
                                                    int64_t count);
  void require_room(const Encoded& row, const HeldRows& rows, int64_t at) const;
  Series& series_of(const std::string& partition);
  void open_file(const std::string& partition, Series& series);
  void close_file(File& file);
  void count(DataFile file);

  Plan plan_;
  PartSize chunk_size_;
  Target empty_file_{""};
  Encoding encoding_;
  std::optional<Companion> companion_;
  int64_t room_;  // What chunks may add to an empty file.

  std::mutex mutex_;
  std::map<std::string, Series> series_;
  std::vector<DataFile> written_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  int64_t oversized_ = 0;
};

}  // namespace decant
