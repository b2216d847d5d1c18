#pragma once

// What goes between the driver and its tasks. None of it grows with the whole input.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/input/sharing.h"
#include "engine/output/file_columns.h"
#include "engine/output/partition_files.h"

namespace decant::cluster {

/// What the driver has made of the output folder, and of the files that it has already.
struct Destination {
  std::string name;
  std::string scratch;
  // These replace the options of the same names.
  std::string to;
  std::string compression;
  std::string serde;
  std::string schema;

  Compression codec;
  std::string extension;
  EarlierColumns earlier;
};

/// The same for all tasks of a round.
struct Job {
  Sharing::Step step = Sharing::Step::kSettled;
  Findings known;
  std::string directory;  ///< The driver's, which paths in the options start from.
  bool keep_offsets = false;
  SchemaPtr demanded;
  std::optional<Destination> destination;  ///< If the tasks write.
  bool has_timed_dates = false;            ///< See `storable_schema`.
  SchemaPtr schema;                        ///< Of the rows that go to Spark, or come from it.
};

/// A share's files.
struct Files {
  struct File {
    std::string path;  ///< Absolute. For a table that has a log, its folder's.
    int64_t size = 0;
  };

  std::vector<File> files;
  const Format* logged_format = nullptr;
  std::string excerpt;  ///< Of that log.
  Listed listed;
};

struct Task {
  std::string files;  ///< Packed.
  Portion portion;
  std::vector<int64_t> stamps;  ///< When each file was last changed, once a task has looked.
};

/// What one attempt wrote.
struct Written {
  uint64_t fingerprint = 0;  ///< Of the types that it read and wrote under.
  bool has_timed_dates = false;
  std::vector<DataFile> files;
};

struct Answer {
  std::optional<Problem> problem;
  bool is_idle = false;  ///< The file cannot be divided, so its first portion has it all.
  std::optional<Portion::Run> run;
  std::vector<int64_t> stamps;
  std::string findings;  ///< Packed. Empty from a task that was told the truth.
  Remarks remarks;
  std::optional<Written> written;
};

/// For the structs above, and Findings.
template <class Message>
std::string packed(const Message& message);
template <class Message>
Message unpacked(std::string_view bytes);

}  // namespace decant::cluster
